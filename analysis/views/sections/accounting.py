"""What became of everyone."""

from collections.abc import Iterator

from analysis.findings.accounting import FATES
from analysis.findings.values import Json
from analysis.views.numbers import difference
from analysis.views.table import Table
from analysis.views.words.labels import VERDICTS, compared_name


def tables(report: Json) -> Iterator[Table]:
    yield Table(
        "accounting",
        "What became of each dialogue",
        "The rates are of those that were finished, abandoned or faulted (a turn failed on our side).",
        ["Condition", *(fate.replace("_", " ").capitalize() for fate in FATES)],
        [[c["name"], *c["accounting"].values()] for c in report["conditions"] if "accounting" in c],
    )
    yield Table(
        "sensitivity",
        "Could exclusions or drop-outs change the answer?",
        "The primary comparison again. A drop-out favours one side by succeeding there and failing on the other.",
        ["Condition", "If", "Difference", "Verdict", "Changed"],
        [
            [
                compared_name(row),
                row["scenario"],
                difference(row),
                VERDICTS[row["verdict"]],
                "yes" if row["changes_answer"] else "no",
            ]
            for row in report["primary"]["sensitivity"]
        ],
    )
