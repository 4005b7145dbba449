"""The primary outcome, which opens the report, and further comparisons of success."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.comparisons import Comparison
from analysis.findings.outcomes import OutcomeFindings
from analysis.findings.summary import Findings
from analysis.findings.values import Gap
from analysis.views import drawing
from analysis.views.numbers import NOTHING, OutcomeFormat, difference, p_value
from analysis.views.section import Section
from analysis.views.style import GREY, Plot, series
from analysis.views.table import Number, ReportTable, TableCell
from analysis.views.words.labels import VERDICTS, capitalised, compared_name, condition_label, is_only_success

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTCOME_COLUMNS = ["Condition", "n", "Mean", "Control", "Difference", "p (Holm)", "Verdict"]
HOLM = "Holm's correction runs over the whole table."


def outcome_columns(outcome: OutcomeFindings) -> list[str]:
    """Give the headings of a table of one outcome."""
    header = [("Rate" if outcome.is_rate and name == "Mean" else name) for name in OUTCOME_COLUMNS]
    return header if outcome.comparisons else header[:3]


def outcome_rows(report: Findings, outcome: OutcomeFindings) -> Iterator[list[TableCell]]:
    """Give a row of OUTCOME_COLUMNS for each condition."""
    form = OutcomeFormat(outcome)
    compared = {row.condition: row for row in outcome.comparisons}
    sizes = {condition.name: condition.n for condition in outcome.conditions}
    for condition in outcome.conditions:
        test: list[TableCell] = [NOTHING, form.difference(None), Number(NOTHING, None), NOTHING]
        if row := compared.get(condition.name):
            is_whole = (row.n, row.control_n) == (condition.n, sizes[row.control])
            control = row.control if is_whole else f"{row.control}, in shared batches ({row.n:,} + {row.control_n:,})"
            test = [control, form.difference(row), p_value(row.p_holm), VERDICTS[row.verdict]]
        yield [condition_label(report, condition.name), condition.n, form.mean(condition), *test]


def _primary_table(report: Findings) -> Iterator[ReportTable]:
    outcome = report.outcomes[0]
    caption = "With 95% intervals."
    if outcome.comparisons:
        caption += f" The difference is condition minus control{OutcomeFormat(outcome).in_units}."
    if report.analysed.frozen:
        caption += " A frozen policy has stopped learning."
    header = outcome_columns(outcome)
    rows = [row[: len(header)] for row in outcome_rows(report, outcome) if report.dialogues]
    yield ReportTable("primary", f"Primary outcome: {outcome.label}", caption, header, rows)


def _primary_plot(report: Findings) -> Iterator[Plot]:
    if report.dialogues:
        yield Plot("primary", partial(_draw_primary, report=report), 0.7 + 0.5 * len(report.conditions))


def _draw_primary(figure: "Figure", report: Findings) -> None:
    outcome, form = report.outcomes[0], OutcomeFormat(report.outcomes[0])
    panels = figure.subplots(
        1, 2 if outcome.comparisons else 1, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.07}
    )[0]
    means, differences = panels[0], panels[-1]
    compared = {row.condition: row for row in outcome.comparisons}
    scale = 100 if outcome.is_share else 1
    for at, condition in enumerate(outcome.conditions):
        colour, marker = series(at)
        sides = (means, condition, form.value), (differences, compared.get(condition.name), form.change)
        for axes, found, write in sides:
            if found and found.value is not None:
                value, arms = drawing.error_bars([found])
                axes.errorbar(
                    scale * value, [at], xerr=scale * arms, fmt=marker, color=colour, markersize=7, linewidth=2
                )
                axes.text(scale * found.value, at - 0.17, write(found.value), ha="center", weight="bold")
    controls = {row.control for row in outcome.comparisons}
    for at, condition in enumerate(outcome.conditions):
        if len(controls) > 1 and (row := compared.get(condition.name)):
            place = (scale * row.difference, at + 0.38)
            differences.text(*place, f"minus {drawing.short(row.control)}", ha="center", size=7.5, color="#555555")
    labels = [f"{drawing.short(condition_label(report, c.name))}, n = {c.n:,}" for c in outcome.conditions]
    for axes in panels:
        drawing.label_rows(axes, labels)
    quantity = drawing.short(capitalised(outcome.label), 60)
    means.set_xlabel(f"{quantity} (%)" if outcome.is_share else quantity)
    if outcome.bounds:
        low, high = scale * np.array(outcome.bounds)
        means.set_xlim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    if outcome.comparisons:
        differences.axvline(0, color=GREY, linewidth=1, linestyle="--")
        differences.text(0, -0.55, "no difference", ha="center", va="bottom", size=7.5, color="#555555")
        control = f"“{drawing.short(controls.pop(), 24)}”" if len(controls) == 1 else "control"
        differences.set_xlabel(f"Condition minus {control}{form.in_units}")


def _tables(report: Findings) -> Iterator[ReportTable]:
    primary, form = report.primary, OutcomeFormat(report.outcomes[0])

    def tested(row: Comparison, gap: Number) -> Sequence[TableCell]:
        return [row.n, row.control_n, gap, p_value(row.p), p_value(row.p_holm), VERDICTS[row.verdict]]

    test = ["n", "Control's n", "Difference", "p", "p (Holm)", "Verdict"]
    yield ReportTable(
        "comparisons",
        "Success, stage by stage",
        f"Condition minus control, in points. {HOLM}",
        ["Condition", "Stage", *test],
        [[compared_name(report, row), row.stage, *tested(row, difference(row))] for row in report.comparisons],
        is_repeat=is_only_success(report),
    )
    yield ReportTable(
        "first-task",
        "The primary outcome on first tasks only",
        "Nothing can have carried over into a first task. Expect a similar difference, with a wider interval.",
        ["Condition", *test],
        [[compared_name(report, row), *tested(row, form.difference(row))] for row in primary.first_task],
    )
    yield ReportTable(
        "always-valid",
        "If you looked before the end",
        "These wider intervals hold however often you looked, so use them if the results decided when you stopped.",
        ["Outcome", "Condition", "Difference", "Decided"],
        [
            [
                outcome.label,
                compared_name(report, row),
                OutcomeFormat(outcome).difference(
                    Gap(difference=row.difference, low=row.always_valid.low, high=row.always_valid.high)
                ),
                "yes" if row.always_valid.decided else "not yet",
            ]
            for outcome in report.outcomes
            for row in outcome.comparisons
        ],
    )


PRIMARY = Section("The answer", _primary_table, _primary_plot)
SECTION = Section("Further comparisons", _tables)
