"""What workers answered after each task."""

from analysis.findings.values import Finding, Mean, estimate
from analysis.results.measuring import choice_column
from analysis.results.model import Results


class ChoiceCounts(Mean):
    """How often a condition's workers made each choice, and the mean of the `n` choices that have a score."""

    condition: str
    counts: list[int]


class QuestionAnswers(Finding):
    """The answers to one question that has choices."""

    name: str
    label: str
    choices: list[str]
    scores: list[float | None]  # null for a choice that is off the scale
    conditions: list[ChoiceCounts]


def survey(results: Results) -> list[QuestionAnswers]:
    """Count the choices for each question that anyone answered, and take their mean score."""
    return [
        QuestionAnswers(
            name=question.measure.name,
            label=question.label,
            choices=list(question.choices),
            scores=[question.scores.get(choice) for choice in question.choices],
            conditions=[
                ChoiceCounts(
                    **dict(estimate(own, question.measure)),
                    condition=name,
                    counts=[(own[choice_column(question)] == choice).sum() for choice in question.choices],
                )
                for name, own in results.by_condition.items()
                if len(own)
            ],
        )
        for question in results.questions
        if results.dialogues[choice_column(question)].notna().any()
    ]
