"""Every outcome, given the same treatment: success, turns, reward, minutes, each rating, and a CSV's columns."""

from collections.abc import Sequence

from analysis.findings.comparisons import Comparison, Pair, compare
from analysis.findings.interactions import Interaction, interactions, parallel_pairs
from analysis.findings.values import Finding, Mean, estimate
from analysis.results.measures import Measure
from analysis.results.model import Results


class ConditionMean(Mean):
    """A condition's mean on one outcome."""

    name: str


class OutcomeFindings(Finding):
    """One outcome over the analysed dialogues: each condition's mean, and the comparisons."""

    name: str
    label: str
    is_rate: bool
    is_share: bool  # a rate, or a preference's share of the votes: either is shown as a percentage
    bounds: tuple[float, float] | None
    conditions: list[ConditionMean]
    comparisons: list[Comparison]
    interactions: list[Interaction]


def outcomes(results: Results, paired: Sequence[Pair]) -> list[OutcomeFindings]:
    """Analyse the primary outcome, and then the others that have any values, which Holm's method corrects together."""
    primary, dialogues = results.primary_measure, results.analysed.dialogues
    others = [one for one in results.outcomes if one != primary and dialogues[one.column].notna().any()]
    return analyse(results, paired, [primary]) + analyse(results, paired, others)


def condition_means(results: Results, measure: Measure) -> list[ConditionMean]:
    """Estimate each condition's mean on an outcome, over its analysed dialogues."""
    return [
        ConditionMean(**dict(estimate(dialogues, measure)), name=name)
        for name, dialogues in results.analysed.by_condition.items()
    ]


def analyse(results: Results, paired: Sequence[Pair], family: Sequence[Measure]) -> list[OutcomeFindings]:
    """Analyse a family of outcomes."""
    preferences = [question.measure for question in results.questions if question.is_preference]
    tested = compare(results, paired, family), interactions(parallel_pairs(results, paired), family)
    return [
        OutcomeFindings(
            name=measure.name,
            label=measure.label,
            is_rate=measure.is_rate,
            is_share=measure.is_rate or measure in preferences,
            bounds=measure.bounds,
            conditions=condition_means(results, measure),
            comparisons=comparisons,
            interactions=crossings,
        )
        for measure, comparisons, crossings in zip(family, *tested, strict=True)
    ]
