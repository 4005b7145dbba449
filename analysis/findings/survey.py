"""What workers answered after each task."""

import json

import pandas as pd

from analysis.findings.values import Finding, Mean, mean
from analysis.log import outcomes
from analysis.results.model import Results


class ChoiceCounts(Mean):
    """How often a condition's workers made each choice, and their mean score."""

    condition: str
    counts: list[int]


class QuestionAnswers(Finding):
    """The answers to one question that has choices."""

    name: str
    label: str
    choices: list[str]
    conditions: list[ChoiceCounts]


def survey(results: Results) -> list[QuestionAnswers]:
    """Count the choices for each question, and take their mean when they are scored 1, 2, 3 and so on."""
    asked = {
        (question["name"], question["label"], tuple(question["choices"])): None
        for settings in results.batches.get("settings", [])
        for question in json.loads(settings)["questions"]
        if question["choices"]
    }
    given = dict(results.each(outcomes.surveys, results.dialogues))
    questions = []
    for name, label, choices in asked:
        scores = {choice: score for score, choice in enumerate(choices, start=1)}
        scored = pd.Series({key: scores.get(answers.get(name)) for key, answers in given.items()}, dtype=float)
        conditions = [
            _counts(condition, dialogues[["worker"]].assign(score=scored), len(choices))
            for condition, dialogues in results.by_condition.items()
            if len(dialogues)
        ]
        if scored.notna().any():
            questions.append(QuestionAnswers(name=name, label=label, choices=list(choices), conditions=conditions))
    return questions


def _counts(condition: str, scored: pd.DataFrame, choices: int) -> ChoiceCounts:
    counts, score = scored["score"].value_counts(), mean(scored, "score")
    if score.low is not None and score.high is not None:
        score = score.model_copy(update={"low": max(score.low, 1), "high": min(score.high, choices)})
    return ChoiceCounts(**dict(score), condition=condition, counts=[counts.get(n, 0) for n in range(1, choices + 1)])
