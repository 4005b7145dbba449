"""The survey's questions as outcomes."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from analysis.results.measures import EFFORT, WHOLE_TASK, Measure
from analysis.results.scales import scores


class ScoredQuestion(NamedTuple):
    """A question with choices, as some batches asked it."""

    name: str
    label: str
    choices: tuple[str, ...]
    scores: Mapping[str, float]  # of the choices that are on its scale
    batches: list[str]
    measure: Measure


def scored_questions(batches: pd.DataFrame) -> list[ScoredQuestion]:
    """List the batches' questions that have choices. One that was reworded is another outcome, with a number added."""
    asked: dict[tuple[str, str, tuple[str, ...], str], list[str]] = {}
    for batch, settings in batches["settings"].items():
        for question in json.loads(settings)["questions"]:
            if choices := tuple(question["choices"]):
                scale = json.dumps(question.get("scores") or scores(choices))
                asked.setdefault((question["name"], question["label"], choices, scale), []).append(str(batch))
    uses, questions = Counter([WHOLE_TASK, *(measure.name for measure in EFFORT)]), []
    for (name, label, choices, scale), own in asked.items():
        uses[name] += 1
        points: dict[str, float] = json.loads(scale)
        bounds = min(points.values(), default=0), max(points.values(), default=0)
        measure = Measure.named(name if uses[name] == 1 else f"{name} ({uses[name]})", bounds)
        questions.append(ScoredQuestion(name, label, choices, points, own, measure))
    return questions
