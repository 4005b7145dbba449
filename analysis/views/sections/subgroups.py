"""The results split by an answer, for `report --by`."""

from collections.abc import Iterator

from analysis.findings.subgroups import GroupDifference
from analysis.findings.summary import Findings
from analysis.statistics.variances import ALPHA
from analysis.views.numbers import OutcomeFormat, p_clause, p_value
from analysis.views.section import Section
from analysis.views.sections.comparisons import HOLM, OUTCOME_COLUMNS, outcome_columns, outcome_rows
from analysis.views.table import ReportTable


def _tables(report: Findings) -> Iterator[ReportTable]:
    if not (by := report.by):
        return
    primary = report.outcomes[0]
    header = OUTCOME_COLUMNS if primary.comparisons else OUTCOME_COLUMNS[:3]
    caption = f"With 95% intervals. {HOLM}" if primary.comparisons else "With 95% intervals."
    if by.label != by.question:
        caption = f"{by.label.rstrip('.?')}{'?' if by.label.endswith('?') else '.'} {caption}"
    yield ReportTable(
        "by",
        f"By “{by.question}”: {primary.label}",
        caption,
        ["Answer", *outcome_columns(primary)],
        [[group.answer, *row[: len(header)]] for group in by.groups for row in outcome_rows(report, group.outcomes[0])],
    )
    yield ReportTable(
        "by_differences",
        "Whether the groups differ",
        "A result that is clear in one group and not in another does not show that they differ. This test does.",
        ["In", "Answer", "Minus", "Difference", "p (Holm)"],
        [
            [_subject(row), row.answer, row.other_answer, OutcomeFormat(primary).difference(row), p_value(row.p_holm)]
            for row in by.differences
        ],
    )
    yield ReportTable(
        "by_outcomes",
        f"By “{by.question}”: other outcomes",
        caption,
        ["Outcome", "Answer", *header],
        [
            [outcome.label, group.answer, *row[: len(header)]]
            for name in (outcome.name for outcome in report.outcomes[1:])
            for group in by.groups
            for outcome in group.outcomes
            if outcome.name == name
            for row in outcome_rows(report, outcome)
        ],
    )


def _remarks(report: Findings) -> Iterator[str]:
    if not (by := report.by):
        return
    clear = [row for row in by.differences if row.p_holm < ALPHA]
    form = OutcomeFormat(report.outcomes[0])
    for row in clear:
        yield (
            f"By “{by.question}”, {_subject(row)} differs between “{row.answer}” and “{row.other_answer}”, "
            f"by {form.in_words(row, p_clause(row.p_holm, len(by.differences)))}."
        )
    if by.differences and not clear:
        yield f"There is no clear sign that the primary result depends on “{by.question}”."


def _cautions(report: Findings) -> Iterator[str]:
    if (by := report.by) and by.when in ("task", "end"):
        yield f"“{by.question}” was answered after the chat, so the conditions may have decided who is in each group."


def _methods(report: Findings) -> Iterator[str]:
    if report.by:
        yield f"Results were also split by “{report.by.question}”, with Holm's correction over the groups."


def _subject(row: GroupDifference) -> str:
    return f"“{row.condition}” minus “{row.control}”" if row.control else f"“{row.condition}”"


SECTION = Section("Split by an answer", _tables, remarks=_remarks, methods=_methods, cautions=_cautions)
