"""Which condition workers preferred. The tests of its differences are among the outcomes."""

from analysis.findings.values import Finding, Mean, estimate
from analysis.results.answers import is_preferred
from analysis.results.model import Results
from analysis.results.scales import NO_PREFERENCE


class ConditionVotes(Mean):
    """The workers who preferred a chat with one condition, and its share of the votes once order is allowed for."""

    name: str
    votes: int


class Preference(Finding):
    """The answers to one preference, mapped back to the conditions."""

    name: str
    label: str
    workers: int
    no_preference: int
    conditions: list[ConditionVotes]


def preferences(results: Results) -> list[Preference]:
    """Count each condition's votes, for each preference that anyone gave."""
    visits = results.dialogues.drop_duplicates(["worker", "batch"])
    return [
        Preference(
            name=question.measure.name,
            label=question.label,
            workers=answered,
            no_preference=(visits[question.choice_column] == NO_PREFERENCE).sum(),
            conditions=[
                ConditionVotes(
                    **dict(estimate(own, question.measure)), name=name, votes=is_preferred(own, question).sum()
                )
                for name, own in results.by_condition.items()
                if len(own)
            ],
        )
        for question in results.questions
        if question.is_preference and (answered := visits[question.choice_column].count())
    ]
