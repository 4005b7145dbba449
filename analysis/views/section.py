"""A section of the report: one topic's tables, plots and sentences."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from analysis.findings.summary import Findings
from analysis.views.style import Plot
from analysis.views.table import ReportTable


@dataclass(frozen=True)
class Section:
    """How one topic's findings are shown. Each function yields nothing if the report has no data for it."""

    title: str  # sections with one title are shown as one
    tables: Callable[[Findings], Iterable[ReportTable]]  # one with no rows is left out
    plots: Callable[[Findings], Iterable[Plot]] = lambda _: ()  # each is shown above the table of its name
    remarks: Callable[[Findings], Iterable[str]] = lambda _: ()  # what it found, shown under its title
    methods: Callable[[Findings], Iterable[str]] = lambda _: ()  # sentences for the end of the methods
    cautions: Callable[[Findings], Iterable[str]] = lambda _: ()  # reasons to doubt the answer, shown beside it
