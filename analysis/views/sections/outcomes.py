"""The outcomes other than the primary one."""

from collections.abc import Iterator

from analysis.findings.summary import Findings
from analysis.views.numbers import OutcomeFormat, counted
from analysis.views.section import Section
from analysis.views.sections.comparisons import HOLM, OUTCOME_COLUMNS, outcome_rows
from analysis.views.table import ReportTable
from analysis.views.words.labels import listed

MOST_MENTIONED = 5  # differences, in sentences


def _tables(report: Findings) -> Iterator[ReportTable]:
    others = report.outcomes[1:]
    caption, header = "For each dialogue, with 95% intervals.", OUTCOME_COLUMNS[:3]
    if any(outcome.comparisons for outcome in others):
        caption, header = f"{caption} The difference is condition minus control. {HOLM}", OUTCOME_COLUMNS
    yield ReportTable(
        "outcomes",
        "Other outcomes",
        caption,
        ["Outcome", *header],
        [[outcome.label, *row[: len(header)]] for outcome in others for row in outcome_rows(report, outcome)],
    )


def _remarks(report: Findings) -> Iterator[str]:
    clear = [
        (outcome, row)
        for outcome in report.outcomes[1:]
        for row in outcome.comparisons
        if row.verdict not in ("unclear", "descriptive")
    ]
    mentioned: dict[tuple[str, str], list[str]] = {}
    for outcome, row in sorted(clear, key=lambda found: found[1].p)[:MOST_MENTIONED]:
        write = OutcomeFormat(outcome).value
        means = f"{outcome.label} ({write(row.mean)} against {write(row.control_mean)})"
        mentioned.setdefault((row.condition, row.control), []).append(means)
    for (condition, control), values in mentioned.items():
        yield f"“{condition}” clearly differs from “{control}” in {listed(values)}."
    if len(clear) > MOST_MENTIONED:
        yield f"The table of other outcomes has {counted(len(clear) - MOST_MENTIONED, 'more clear difference')}."


SECTION = Section("Other outcomes", _tables, remarks=_remarks)
