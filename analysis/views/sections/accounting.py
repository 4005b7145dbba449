"""What became of everyone."""

from collections.abc import Iterator

from analysis.findings.summary import Findings
from analysis.views.numbers import OutcomeFormat
from analysis.views.section import Section
from analysis.views.table import ReportTable
from analysis.views.words.labels import VERDICTS, compared_name

HEADINGS = {"withdrawn": "Erased", "never_started": "Never started"}


def _tables(report: Findings) -> Iterator[ReportTable]:
    fates = dict.fromkeys(fate for condition in report.conditions for fate in condition.accounting or ())
    yield ReportTable(
        "accounting",
        "What became of each dialogue",
        "Those count that were finished, abandoned (the worker stopped or fell silent) or faulted (a turn failed "
        "on our side). An erased one's worker had their data removed.",
        ["Condition", *(HEADINGS.get(fate, fate.capitalize()) for fate in fates), "Analysed"],
        [
            [c.name, *(c.accounting.get(fate, 0) for fate in fates), c.analysed.dialogues]
            for c in report.conditions
            if c.accounting
        ],
    )
    yield ReportTable(
        "sensitivity",
        "Could exclusions or drop-outs change the answer?",
        "The primary comparison again. A drop-out favours a side with the best result there, and the worst opposite.",
        ["Condition", "If", "Difference", "Verdict", "Changed"],
        [
            [
                compared_name(report, row),
                row.scenario,
                OutcomeFormat(report.outcomes[0]).difference(row),
                VERDICTS[row.verdict],
                "yes" if row.changes_answer else "no",
            ]
            for row in report.primary.sensitivity
        ],
    )


SECTION = Section("Everyone accounted for", _tables)
