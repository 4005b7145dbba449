"""Each condition against the control."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.comparisons import Comparison, PrimaryComparison
from analysis.findings.summary import Findings
from analysis.findings.values import Gap
from analysis.views import drawing
from analysis.views.numbers import difference, p_value
from analysis.views.section import Section
from analysis.views.style import GREY, Plot, series
from analysis.views.table import ReportTable, TableCell
from analysis.views.words.labels import VERDICTS, compared_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEST = ["Difference", "p", "p (Holm)", "Verdict"]


def _tables(report: Findings) -> Iterator[ReportTable]:
    primary = report.primary
    if not primary.comparisons:
        return
    less = f"Each condition less the control, “{primary.comparisons[0].control}”, in percentage points."

    def on_primary(name: str, title: str, caption: str, rows: list[PrimaryComparison]) -> ReportTable:
        cells: list[list[TableCell]] = [[compared_name(row), row.n, row.control_n, *_test(row)] for row in rows]
        return ReportTable(name, title, caption, ["Condition", "n", "Control's n", *_TEST], cells)

    yield on_primary("primary", f"Primary outcome: success at {primary.name}", less, primary.comparisons)
    by_stage: list[list[TableCell]] = [[compared_name(row), row.stage, *_test(row)] for row in report.comparisons]
    yield ReportTable("comparisons", "Stage by stage", less, ["Condition", "Stage", *_TEST], by_stage)
    caption = "Nothing can have carried over into a first task. Expect a like difference, with a wider interval."
    yield on_primary("first-task", "First tasks only", caption, primary.first_task)
    yield ReportTable(
        "always-valid",
        "If you looked before the end",
        "These wider intervals hold however often you looked, so use them if the results decided when you stopped.",
        ["Condition", "Difference", "Decided"],
        [
            [
                compared_name(row),
                difference(Gap(difference=row.difference, low=row.always_valid.low, high=row.always_valid.high)),
                "yes" if row.always_valid.decided else "not yet",
            ]
            for row in primary.comparisons
        ],
    )


def _test(row: Comparison) -> list[TableCell]:
    return [difference(row), p_value(row.p), p_value(row.p_holm), VERDICTS[row.verdict]]


def _plots(report: Findings) -> Iterator[Plot]:
    if report.comparisons:
        rows = len(report.comparisons) + len(report.primary.comparisons)
        yield Plot("primary", partial(_draw_differences, report=report), 0.9 + 0.24 * rows)


def _draw_differences(figure: "Figure", report: Findings) -> None:
    axes, primary = figure.subplots(), report.primary
    labels: list[str] = []
    for main in primary.comparisons:
        stages = [row for row in report.comparisons if row.condition == main.condition]
        stages = [row for row in stages if f"stage {row.stage}" != primary.name and len(stages) > 1]
        colour, marker = series([condition.name for condition in report.conditions].index(main.condition))
        for rows, is_primary in (([main], True), (stages, False)):
            values, arms = drawing.error_bars(rows)
            axes.errorbar(
                100 * values,
                len(labels) + np.arange(len(rows)),
                xerr=100 * arms,
                fmt=marker,
                color=colour,
                mfc=colour if is_primary else "white",
                linewidth=2.2 if is_primary else 1,
            )
            labels += (
                [f"{drawing.short(main.condition)}: {primary.name}"]
                if is_primary
                else [f"stage {row.stage}" for row in stages]
            )
    axes.axvline(0, color=GREY, linewidth=1)
    drawing.label_rows(axes, labels)
    axes.set_xlabel(f"Difference in success from “{drawing.short(main.control)}”, in points, with 95% intervals")


SECTION = Section("Comparisons", _tables, _plots)
