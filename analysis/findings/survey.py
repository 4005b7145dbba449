"""What workers answered after each task."""

import json

import pandas as pd

from analysis.findings.values import Json, mean
from analysis.results.model import CHOSEN, Results


def survey(results: Results) -> list[Json]:
    """For each question with choices: the count of each, and the mean when they are scored 1, 2, 3 and so on."""
    asked = {
        (question["name"], question["label"], tuple(question["choices"])): None
        for settings in results.batches["settings"]
        for question in json.loads(settings)["questions"]
        if question["choices"]
    }
    sql = f"select id, survey from dialogues where survey not null and id in {CHOSEN}"
    given = {key: json.loads(answers) for key, answers in results.rows(sql, results.dialogues)}
    questions = []
    for name, label, choices in asked:
        scores = {choice: score for score, choice in enumerate(choices, start=1)}
        scored = pd.Series({key: scores.get(answers.get(name)) for key, answers in given.items()}, dtype=float)
        conditions = [
            _summary(condition, dialogues[["worker"]].assign(score=scored), len(choices))
            for condition, dialogues in results.by_condition.items()
            if len(dialogues)
        ]
        if scored.notna().any():
            questions.append({"name": name, "label": label, "choices": list(choices), "conditions": conditions})
    return questions


def _summary(condition: str, scored: pd.DataFrame, choices: int) -> Json:
    counts, score = scored["score"].value_counts(), mean(scored, "score")
    if score["low"] is not None:
        score |= {"low": max(score["low"], 1), "high": min(score["high"], choices)}
    return {"condition": condition, "counts": [int(counts.get(n, 0)) for n in range(1, choices + 1)], **score}
