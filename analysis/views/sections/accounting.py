"""What became of everyone."""

from collections.abc import Iterator

from analysis.findings.accounting import FATES
from analysis.findings.summary import Findings
from analysis.views.numbers import difference
from analysis.views.section import Section
from analysis.views.table import ReportTable
from analysis.views.words.labels import VERDICTS, compared_name


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "accounting",
        "What became of each dialogue",
        "The rates are of those that were finished, abandoned or faulted (a turn failed on our side).",
        ["Condition", *(fate.replace("_", " ").capitalize() for fate in FATES)],
        [[c.name, *c.accounting.values()] for c in report.conditions if c.accounting],
    )
    yield ReportTable(
        "sensitivity",
        "Could exclusions or drop-outs change the answer?",
        "The primary comparison again. A drop-out favours one side by succeeding there and failing on the other.",
        ["Condition", "If", "Difference", "Verdict", "Changed"],
        [
            [
                compared_name(row),
                row.scenario,
                difference(row),
                VERDICTS[row.verdict],
                "yes" if row.changes_answer else "no",
            ]
            for row in report.primary.sensitivity
        ],
    )


SECTION = Section("Everyone accounted for", _tables)
