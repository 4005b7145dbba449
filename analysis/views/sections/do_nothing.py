"""What an agent that does nothing would score."""

from collections.abc import Iterator

from analysis.findings.summary import Findings
from analysis.views.numbers import counted, plain
from analysis.views.section import Section
from analysis.views.table import ReportTable


def _tables(report: Findings) -> Iterator[ReportTable]:
    if found := report.do_nothing:
        stages = list(enumerate(found.stages, start=1)) if len(found.stages) > 1 else []
        yield ReportTable(
            "do-nothing",
            "An agent that does nothing",
            "It calls no tool and says nothing, so it passes a stage that expects no change and no fact. "
            "A condition's success shows skill only as far as it is above this.",
            ["Of all the domain's tasks", "Of the tasks as they were dealt", *(f"Stage {n}" for n, _ in stages)],
            [[plain(share, ".1%") for share in (found.success, found.as_dealt, *(share for _, share in stages))]],
        )


def _remarks(report: Findings) -> Iterator[str]:
    if (found := report.do_nothing) and found.passed:
        yield (
            f"An agent that does nothing passes {len(found.passed):,} of the domain's {counted(found.tasks, 'task')} "
            f"({found.success:.0%}), and would score {plain(found.as_dealt, '.0%')} on those that workers were given."
        )


def _methods(report: Findings) -> Iterator[str]:
    if found := report.do_nothing:
        yield f"An agent that does nothing passes {found.success:.0%} of the domain's {counted(found.tasks, 'task')}."


SECTION = Section("An agent that does nothing", _tables, remarks=_remarks, methods=_methods)
