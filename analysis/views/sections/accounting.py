"""What became of everyone."""

from collections.abc import Iterator

from analysis.findings.summary import Findings
from analysis.views.numbers import OutcomeFormat
from analysis.views.section import Section
from analysis.views.table import ReportTable
from analysis.views.words.answer import left_out
from analysis.views.words.labels import VERDICTS, compared_name, quoted

HEADINGS = {"withdrawn": "Erased", "never_started": "Never started"}


def _tables(report: Findings) -> Iterator[ReportTable]:
    fates = dict.fromkeys(fate for condition in report.conditions for fate in condition.accounting or ())
    yield ReportTable(
        "accounting",
        "What became of each dialogue",
        "A dialogue counts if it was finished, abandoned (the worker stopped or fell silent) or faulted (a turn failed "
        "on the server). “Erased” means that its worker had their data removed.",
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
        "The primary comparison again. To favour one side, its drop-outs get the best result, the other's the worst.",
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


def _remarks(report: Findings) -> Iterator[str]:
    yield from left_out(report)
    if (checks := report.primary.sensitivity) and not any(row.changes_answer for row in checks):
        yield "Exclusions and drop-outs could not change this answer."


def _cautions(report: Findings) -> Iterator[str]:
    if changed := quoted(row.condition for row in report.primary.sensitivity if row.changes_answer):
        yield f"Exclusions or drop-outs could change the answer for {changed}."


SECTION = Section("Drop-outs and exclusions", _tables, remarks=_remarks, cautions=_cautions)
