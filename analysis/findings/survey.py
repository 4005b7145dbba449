"""What workers answered on each reply and after each task."""

import pandas as pd

from analysis.findings.values import Finding, Mean, estimate
from analysis.results.model import Results
from analysis.results.questions import ScoredQuestion


class ChoiceCounts(Mean):
    """How often a condition's workers made each choice, and the mean of the `n` choices that have a score."""

    condition: str
    counts: list[int]


class QuestionAnswers(Finding):
    """The answers to one question that has choices."""

    name: str
    label: str
    when: str  # turn or task. The mean of a dialogue's taps is its score
    choices: list[str]
    scores: list[float | None]  # null for a choice that is off the scale
    conditions: list[ChoiceCounts]


def count_choices(rows: pd.DataFrame, question: ScoredQuestion) -> list[int]:
    """Count how often each of a question's choices was made."""
    return rows[question.choice_column].explode().value_counts().reindex(question.choices, fill_value=0).tolist()


def survey(results: Results) -> list[QuestionAnswers]:
    """Count the choices for each question that anyone answered, and take their mean score."""
    return [
        QuestionAnswers(
            name=question.measure.name,
            label=question.label,
            when=question.when,
            choices=list(question.choices),
            scores=[question.scores.get(choice) for choice in question.choices],
            conditions=[
                ChoiceCounts(
                    **dict(estimate(own, question.measure)),
                    condition=name,
                    counts=count_choices(own, question),
                )
                for name, own in results.by_condition.items()
                if len(own)
            ],
        )
        for question in results.questions
        if not question.is_asked_once and results.dialogues[question.choice_column].notna().any()
    ]
