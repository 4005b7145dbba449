"""The survey's questions as outcomes."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from analysis.results.measures import EFFORT, WHOLE_TASK, Measure
from analysis.results.scales import preference_choices, scores


class ScoredQuestion(NamedTuple):
    """A question with choices, as some batches asked it."""

    name: str
    label: str
    choices: tuple[str, ...]
    scores: Mapping[str, float]  # of the choices that are on its scale
    batches: list[str]
    measure: Measure
    when: str  # before, turn, task or end
    is_preference: bool
    is_outcome: bool  # unlike an attention check, or a question that comes before any chat

    @property
    def choice_column(self) -> str:
        """The column that holds each dialogue's choice; or, if it was asked on each reply, a list of them."""
        return f"choice:{self.measure.name}"

    @property
    def is_asked_once(self) -> bool:
        """Whether a worker answers it once, and not for each dialogue."""
        return self.when in ("before", "end")


def scored_questions(batches: pd.DataFrame) -> list[ScoredQuestion]:
    """List the batches' questions that have choices. One that was reworded is another outcome, with a number added."""
    asked: dict[str, list[str]] = {}
    for batch, settings in batches["settings"].items():
        for question in json.loads(settings)["questions"]:
            if question["choices"] or question.get("type"):
                asked.setdefault(json.dumps(_wording(question)), []).append(str(batch))
    uses, questions = Counter([WHOLE_TASK, *(measure.name for measure in EFFORT)]), []
    for wording, own in asked.items():
        name, label, choices, points, when, is_preference, is_check = json.loads(wording)
        uses[name] += 1
        bounds = min(points.values(), default=0), max(points.values(), default=0)
        measure = Measure.named(name if uses[name] == 1 else f"{name} ({uses[name]})", bounds)
        if is_preference:
            choices = preference_choices(batches["tasks"][own].max())
            share = f"preference share ({measure.label})"
            measure = replace(measure, label=share, bounds=(0, 1), good_direction=1, step=1)  # a vote
        is_outcome = is_preference or (len(points) > 1 and when != "before" and not is_check)
        questions.append(
            ScoredQuestion(name, label, tuple(choices), points, own, measure, when, is_preference, is_outcome)
        )
    return questions


def _wording(question: Mapping[str, Any]) -> tuple[object, ...]:
    """All that makes two batches' questions the same one. Earlier releases stored only the first three."""
    name = question["name"]
    label = question["label"]
    choices = question["choices"]
    kind = question.get("when", "task"), bool(question.get("type")), bool(question.get("right_answer"))
    return name, label, choices, question.get("scores") or scores(choices), *kind
