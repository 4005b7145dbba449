"""Each condition against its control."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from analysis.findings.values import Finding, Gap, Maybe, gap
from analysis.results.analysis_set import LEARNING, shared_batches
from analysis.results.measures import Measure
from analysis.results.model import Results, sample, stage_column
from analysis.statistics.differences import Difference, holm
from analysis.statistics.estimates import Interval
from analysis.statistics.power import FEWEST_WORKERS
from analysis.statistics.variances import ALPHA

Verdict = Literal["better", "worse", "higher", "lower", "unclear", "descriptive"]


class Pair(NamedTuple):
    """Two conditions, and the dialogues that their comparison rests on."""

    condition: str
    control: str
    treated: pd.DataFrame
    controls: pd.DataFrame
    concurrent: bool  # whether the two ever ran in one batch
    frozen_only: bool  # whether a learning phase of one of them was left out
    descriptive: bool  # whether one of the two has only a learning phase


class AlwaysValid(Finding):
    """An interval that holds however often it is looked at, and whether it has `decided` the comparison."""

    low: Maybe
    high: Maybe
    decided: bool


class Comparison(Gap):
    """A condition minus its control on one outcome, with the test and the dialogues that it rests on."""

    condition: str
    control: str
    p: float
    p_holm: float
    verdict: Verdict
    always_valid: AlwaysValid
    n: int
    workers: int
    mean: float
    success: float | None  # the mean again, if the outcome is a rate
    control_n: int
    control_workers: int
    control_mean: float
    control_success: float | None
    paired_workers: int
    paired_tasks: int
    concurrent: bool
    frozen_only: bool
    descriptive: bool


class StageComparison(Comparison):
    """A comparison of success at one stage."""

    stage: int


def pairs(results: Results, dialogues: pd.DataFrame) -> Iterator[Pair]:
    """Pair each condition with its control, over those of these dialogues that are in the analysis."""
    assigned, dialogues = results.analysed.everyone, dialogues[dialogues["left_out"] == ""]
    for names in results.controls.items():
        both = dialogues[dialogues["condition"].isin(names)]
        together = both[both["batch"].isin(shared_batches(assigned[assigned["condition"].isin(names)]))]
        if concurrent := together["condition"].nunique() == 2:
            both = together
        treated, controls = (both[both["condition"] == name] for name in names)
        if len(treated) and len(controls):
            is_frozen = bool(results.frozen & set(names))
            is_learning = bool((both["phase"] == LEARNING).any())
            yield Pair(*names, treated, controls, concurrent, is_frozen, is_learning)


def compare(results: Results, paired: Sequence[Pair], family: Sequence[Measure]) -> list[list[Comparison]]:
    """Compare each pair on each outcome of a family, with Holm's correction over them all. Gives a list an outcome."""
    tests = [
        (at, pair, Difference(treated, control, step=measure.step))
        for at, measure in enumerate(family)
        for pair in paired
        if (treated := sample(pair.treated, measure.column)).n and (control := sample(pair.controls, measure.column)).n
    ]
    found: list[list[Comparison]] = [[] for _ in family]
    for (at, pair, difference), p_holm in zip(tests, holm([test.p for *_, test in tests]), strict=True):
        alpha = ALPHA / len(results.controls) / len(family)
        found[at].append(_comparison(family[at], pair, difference, p_holm, alpha))
    return found


def on_primary(results: Results, paired: Sequence[Pair]) -> list[Comparison]:
    """Compare each pair on the primary outcome."""
    return compare(results, paired, [results.primary_measure])[0]


def by_stage(results: Results, paired: Sequence[Pair]) -> list[StageComparison]:
    """Compare success at each stage, with Holm's correction over every condition and stage."""
    found = compare(results, paired, [Measure.of_success(stage_column(stage)) for stage in results.stage_names])
    return [
        StageComparison(**dict(row), stage=stage)
        for pair in paired
        for stage, rows in zip(results.stage_names, found, strict=True)
        for row in rows  # a stage that only some tasks have may not have been dealt to both
        if row.condition == pair.condition
    ]


def _comparison(measure: Measure, pair: Pair, difference: Difference, p_holm: float, alpha: float) -> Comparison:
    treated, control = difference.treated, difference.control
    _, low, high = _on_the_scale(difference.always_valid(alpha), measure)
    can_decide = not pair.descriptive and min(treated.workers, control.workers) >= FEWEST_WORKERS
    return Comparison(
        **dict(gap(_on_the_scale(difference.interval(), measure))),
        condition=pair.condition,
        control=pair.control,
        p=difference.p,
        p_holm=p_holm,
        verdict="descriptive" if pair.descriptive else _verdict(measure, difference.value, p_holm),
        always_valid=AlwaysValid(low=low, high=high, decided=can_decide and (low > 0 or high < 0)),
        n=treated.n,
        workers=treated.workers,
        mean=treated.mean,
        success=treated.mean if measure.is_rate else None,
        control_n=control.n,
        control_workers=control.workers,
        control_mean=control.mean,
        control_success=control.mean if measure.is_rate else None,
        paired_workers=difference.shared_workers,
        paired_tasks=difference.paired_tasks,
        concurrent=pair.concurrent,
        frozen_only=pair.frozen_only,
        descriptive=pair.descriptive,
    )


def _on_the_scale(interval: Interval, measure: Measure) -> Interval:
    """No difference can be wider than its scale."""
    width = measure.bounds[1] - measure.bounds[0] if measure.bounds else math.inf
    return Interval(interval.value, max(interval.low, -width), min(interval.high, width))


def _verdict(measure: Measure, difference: float, p: float) -> Verdict:
    if p >= ALPHA:
        return "unclear"
    if measure.good_direction:
        return "better" if difference * measure.good_direction > 0 else "worse"
    return "higher" if difference > 0 else "lower"
