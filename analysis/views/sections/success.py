"""Success at each stage."""

from collections.abc import Iterator

from analysis.findings.values import Json
from analysis.views.numbers import rate
from analysis.views.table import Table
from analysis.views.words.answer import unjudged
from analysis.views.words.labels import outcomes, stage_label


def tables(report: Json) -> Iterator[Table]:
    stages = [
        (condition, stage)
        for condition in report["conditions"]
        if condition["dialogues"]
        for stage in condition["stages"]
    ]
    yield Table(
        "success",
        "Success at each stage",
        "With 95% intervals that allow for workers who did several dialogues. A stage never reached is a failure."
        + "".join(f" {sentence}" for sentence in unjudged(report)),
        ["Condition", "Dialogues", "Workers", *(label for c in report["conditions"][:1] for label, _ in outcomes(c))],
        [
            [_described(c), c["dialogues"], c["workers"], *(rate(found) for _, found in outcomes(c))]
            for c in report["conditions"]
            if report["dialogues"]
        ],
    )
    yield Table(
        "funnel",
        "The stage funnel",
        "Dialogues that reached each stage, and that passed it and every stage before it.",
        ["Condition", "Stage", "Reached", "Passed so far", "Success, given the stage before"],
        [[c["name"], stage_label(s), s["reached"], s["passed_so_far"], rate(s["given_previous"])] for c, s in stages],
    )
    yield Table(
        "thesis-table",
        "As in the thesis's Table 4.12",
        "A policy that learnt and then froze is shown as frozen.",
        ["Condition", "Stage", "Success rate", "Description"],
        [
            [
                c["name"] + " (frozen)" * ("frozen" in c["phases"]),
                s["stage"],
                rate(shown),
                s.get("description") or s["name"],
            ]
            for c in report["conditions"]
            for s, shown in zip(c["stages"], c["phases"].get("frozen", c)["stages"], strict=True)
            if c["dialogues"]
        ],
    )


def _described(condition: Json) -> str:
    return str(condition["name"] + " (learning: descriptive)" * ("learning" in condition["phases"]))
