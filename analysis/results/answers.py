"""Adding workers' answers to results: each dialogue's choices, and their scores."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from analysis.log import outcomes
from analysis.results.model import Results
from analysis.results.questions import ScoredQuestion
from analysis.results.scales import NO_PREFERENCE, chat_name
from analysis.statistics.preferences import order_corrected


def with_answers(results: Results) -> Results:
    """Add two columns for each question: the choices, and the score. A worker's own answer goes to each dialogue."""
    everyone, questions = results.everyone.copy(), results.questions
    offered = {choice for question in questions for choice in question.choices}
    answers = dict(results.each(partial(outcomes.survey_choices, offered=offered), everyone))
    for question in questions:
        asked = everyone[everyone["batch"].isin(question.batches)]
        if question.when == "turn":
            choices = pd.Series(dict(results.each(outcomes.reply_ratings, asked)), dtype=object)
            scores = choices.explode().map(question.scores).astype(float).groupby(level=0).mean()
        else:
            choices = pd.Series([answers[key].get(question.name) for key in asked.index], asked.index, dtype=object)
            scores = choices.map(question.scores).astype(float)
        everyone[question.choice_column], everyone[question.measure.column] = choices, scores
    return _without_shared_ratings(with_preferences(replace(results, everyone=everyone)))


def with_preferences(results: Results) -> Results:
    """Score each chat by its worker's preference, so that a condition's mean is its share of the votes.

    The analysed dialogues' scores are corrected for order, among the batches that have the same design.
    """
    if not (asked := [question for question in results.questions if question.is_preference]):
        return results
    everyone = results.everyone.copy()
    analysed = results.analysed.dialogues.index
    notes = list(results.notes)
    designs: dict[tuple[int, frozenset[str]], list[str]] = {}
    for batch, tasks, settings in results.batches[["tasks", "settings"]].itertuples():
        conditions = frozenset(condition["name"] for condition in json.loads(settings)["conditions"])
        designs.setdefault((tasks, conditions), []).append(batch)
    for question in asked:
        scores, unordered = pd.Series(np.nan, everyone.index), 0
        for (tasks, conditions), batches in designs.items():
            chats = everyone[everyone["batch"].isin(batches) & everyone[question.choice_column].notna()]
            scores[chats.index] = _votes(chats, question, tasks) * max(tasks / len(conditions), 1)
            if len(chats := chats[chats.index.isin(analysed)]):
                labels = (
                    pd.factorize(chats["condition"])[0],
                    chats["position"].to_numpy(int),
                    pd.factorize(chats["worker"])[0],
                )
                scores[chats.index] = corrected = order_corrected(np.asarray(scores[chats.index], np.float64), *labels)
                unordered += np.isnan(corrected).sum()
        everyone[question.measure.column] = scores
        if unordered:
            notes.append(
                f"“{question.measure.name}” leaves out {unordered:,} chats, since some condition never came in their "
                "place in the order. More workers will bring them in."
            )
    return replace(results, everyone=everyone, notes=tuple(notes))


def is_preferred(chats: pd.DataFrame, question: ScoredQuestion) -> "pd.Series[bool]":
    """Say of each dialogue whether it is the one that its worker chose."""
    return chats[question.choice_column] == chats["position"].map(chat_name)


def _votes(chats: pd.DataFrame, question: ScoredQuestion, tasks: int) -> "pd.Series[float]":
    """A worker with no preference splits their vote evenly."""
    return is_preferred(chats, question).astype(float).mask(chats[question.choice_column] == NO_PREFERENCE, 1 / tasks)


def _without_shared_ratings(results: Results) -> Results:
    """One rating of several conditions cannot tell them apart. It stays an outcome only if it is the primary one."""
    measures, notes = list(results.measures), list(results.notes)
    for question in results.questions:
        if question.when == "end" and question.is_outcome and not question.is_preference:
            rated = results.dialogues.dropna(subset=question.measure.column)
            if (rated.groupby(["worker", "batch"])["condition"].nunique() <= 1).all():
                continue
            if question.measure.column != results.primary:
                measures.remove(question.measure)
            else:
                notes.append(
                    f"Workers answered “{question.measure.name}” once, after meeting several conditions, so it hides "
                    'their differences. Ask it with when = "task", or give each worker one task.'
                )
    return replace(results, measures=measures, notes=tuple(notes))
