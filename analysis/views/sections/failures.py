"""Why stages failed."""

from collections.abc import Iterator

from analysis.findings.diagnosis import CAUSES
from analysis.findings.values import Json
from analysis.views.numbers import rate
from analysis.views.table import Table
from analysis.views.words.labels import stage_label


def tables(report: Json) -> Iterator[Table]:
    stages = [(condition["name"], stage) for condition in report["conditions"] for stage in condition["stages"]]
    causes = [cause for cause in CAUSES if any(stage.get("causes", {}).get(cause) for _, stage in stages)]
    yield Table(
        "causes",
        "Likely causes",
        "Failed stages, by a cause that rules infer from the log. Read some transcripts before you rely on them.",
        ["Condition", "Stage", *(CAUSES[cause] for cause in causes)],
        [[name, stage_label(s), *(s["causes"][cause] for cause in causes)] for name, s in stages if causes and s["n"]],
    )
    yield Table(
        "evidence",
        "An example of each",
        "With the evidence for the cause.",
        ["Likely cause", "Dialogue", "Stage", "Evidence"],
        [[CAUSES[e["cause"]], e["dialogue"], e["stage"], e["evidence"]] for e in report["failure_examples"]],
    )
    yield Table(
        "not-understood",
        "The commonest turns that were not understood",
        "The SLU found nothing in them, or a name that it does not know.",
        ["Typed", "Turns", "Workers"],
        [[row["text"], row["turns"], row["workers"]] for row in report["not_understood"]],
    )
    yield Table(
        "verdicts",
        "Where judge, typed answer and opinion disagree",
        "Only the judge's verdict is success. The last four columns count the stages in which another differs from it.",
        [
            *("Condition", "Stage", "Said “I have it”", "Answer right"),
            *("Failed, said “I have it”", "Passed, gave up", "Failed, answer right", "Passed, answer wrong"),
        ],
        [
            [name, stage_label(s), rate(s["opinion"]), rate(s["answer_right"]), *s["disagreements"].values()]
            for name, s in stages
            if s["opinion"]["n"] or s["answer_right"]["n"]
        ],
    )
