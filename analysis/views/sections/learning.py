"""What was learnt, and when."""

from collections.abc import Iterator

from analysis.findings.values import Json
from analysis.views.numbers import rate
from analysis.views.table import Table
from analysis.views.words.labels import from_logs, outcomes


def tables(report: Json) -> Iterator[Table]:
    phases = [(c, phase, part) for c in report["conditions"] for phase, part in c["phases"].items()]
    yield Table(
        "phases",
        "Learning and frozen phases",
        "A policy that is learning is a moving target, so those rates are descriptive.",
        ["Condition", "Phase", "Dialogues", *(label for *_, part in phases[:1] for label, _ in outcomes(part))],
        [[c["name"], phase, part["dialogues"], *(rate(s) for _, s in outcomes(part))] for c, phase, part in phases],
    )
    yield Table(
        "episodes",
        "Episodes",
        "One is skipped after a fault of ours, or when the worker named none of the card's values.",
        ["Condition", "Learnt", "Skipped"],
        [[c["name"], c["episodes_learnt"], c["episodes_skipped"]] for c in from_logs(report) if c["learn"]],
    )
