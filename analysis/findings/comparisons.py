"""Each condition against the control."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from analysis.findings.values import Finding, Gap, gap, rate
from analysis.log.database import Log
from analysis.results.from_logs import read_logs
from analysis.results.model import CHANGED, FROZEN, LEARNING, Results, sample, stage_column
from analysis.results.selection import Selection
from analysis.statistics.differences import Difference, holm
from analysis.statistics.estimates import ALPHA


class Pair(NamedTuple):
    """The dialogues that a comparison rests on."""

    condition: str
    treated: pd.DataFrame
    control: pd.DataFrame
    concurrent: bool  # whether the two ever ran in one batch
    frozen_only: bool  # whether a learning phase, and the other's dialogues from that time, were left out
    descriptive: bool  # whether one of the two has only a learning phase


class Comparison(Gap):
    """A condition minus its control, with the test and the dialogues that it rests on."""

    condition: str
    control: str
    p: float
    p_holm: float
    verdict: Literal["better", "worse", "unclear", "descriptive"]
    n: int
    success: float
    control_n: int
    control_success: float
    paired_workers: int
    paired_tasks: int
    concurrent: bool
    frozen_only: bool
    descriptive: bool


class StageComparison(Comparison):
    """A comparison of success at one stage."""

    stage: int


class AlwaysValid(Finding):
    """An interval that holds however often it is looked at, and whether it has `decided` the comparison."""

    low: float
    high: float
    decided: bool


class PrimaryComparison(Comparison):
    """A comparison on the primary outcome."""

    always_valid: AlwaysValid


def by_stage(results: Results) -> list[StageComparison]:
    """Compare success at each stage, with Holm's correction over every condition and stage."""
    tests = [(pair, stage) for pair in pairs(results, results.dialogues) for stage in results.stage_names]
    rows = _compared(results, [(pair, _difference(pair, stage_column(stage))) for pair, stage in tests])
    return [StageComparison(**dict(row), stage=stage) for row, (_, stage) in zip(rows, tests, strict=True)]


def on_primary(results: Results, dialogues: pd.DataFrame) -> list[PrimaryComparison]:
    """Compare the primary outcome, with Holm's correction over the conditions."""
    tests, rows = [(pair, _difference(pair, results.primary)) for pair in pairs(results, dialogues)], []
    for row, (pair, difference) in zip(_compared(results, tests), tests, strict=True):
        _, low, high = difference.always_valid(ALPHA / (len(results.conditions) - 1))
        always_valid = AlwaysValid(low=low, high=high, decided=not (pair.descriptive or low <= 0 <= high))
        rows.append(PrimaryComparison(**dict(row), always_valid=always_valid))
    return rows


def standings(log: Log) -> dict[str, Any]:
    """Give the primary outcome so far. Each comparison's `always_valid` interval survives repeated looks."""
    results = Selection().narrow(read_logs([log], ["The log"]))
    rates = {name: rate(own, results.primary) for name, own in results.by_condition.items()}
    return {
        "outcome": results.primary_name,
        "conditions": [{"name": name, **dict(found)} for name, found in rates.items()],
        "comparisons": [row.model_dump() for row in on_primary(results, results.dialogues)],
    }


def pairs(results: Results, dialogues: pd.DataFrame) -> Iterator[Pair]:
    """Crowds drift, so a condition meets the control in its own batches and, once frozen, its own time."""
    for name in list(results.conditions)[1:]:
        names = (name, results.control)
        assigned = results.everyone[results.everyone["condition"].isin(names)]
        both = _under_one_policy(dialogues[dialogues["condition"].isin(names)], assigned)
        if not _has_each(both, names):
            continue
        kinds = assigned.groupby("batch")["condition"].nunique()
        if concurrent := _has_each(together := both[both["batch"].isin(kinds.index[kinds == 2])], names):
            both = together
        learning = assigned[assigned["phase"] == LEARNING]
        froze_at = both["batch"].map(learning.groupby("batch")["started_at"].max())
        frozen = (
            both[froze_at.isna() | (both["started_at"] > froze_at.fillna("").astype(str))] if len(learning) else both
        )
        if is_settled := _has_each(frozen, names):
            both = frozen
        treated, control = (both[both["condition"] == side] for side in names)
        yield Pair(name, treated, control, concurrent, is_settled and len(learning) > 0, not is_settled)


def _under_one_policy(both: pd.DataFrame, assigned: pd.DataFrame) -> pd.DataFrame:
    """Leave out what met a frozen policy that `forget` changed, with the other side's dialogues from that time."""
    both = both[both["phase"] != CHANGED]
    for _, own in assigned[assigned["phase"].isin([FROZEN, CHANGED])].groupby("condition"):
        kept, changed = (own["started_at"][own["phase"] == phase] for phase in (FROZEN, CHANGED))
        if len(kept) and len(earlier := changed[changed < kept.min()]):
            both = both[both["started_at"] > earlier.max()]
        if len(kept) and len(later := changed[changed > kept.max()]):
            both = both[both["started_at"] < later.min()]
    return both


def _has_each(dialogues: pd.DataFrame, conditions: Sequence[str]) -> bool:
    return dialogues["condition"].nunique() == len(conditions)


def _difference(pair: Pair, column: str) -> Difference:
    return Difference(sample(pair.treated, column), sample(pair.control, column))


def _compared(results: Results, tests: Sequence[tuple[Pair, Difference]]) -> Iterator[Comparison]:
    for (pair, difference), p in zip(tests, holm([difference.p for _, difference in tests]), strict=True):
        is_clear, is_higher = p < ALPHA, difference.value > 0
        yield Comparison(
            **dict(gap(difference.interval())),
            condition=pair.condition,
            control=results.control,
            p=difference.p,
            p_holm=p,
            verdict="descriptive"
            if pair.descriptive
            else ("better" if is_higher else "worse")
            if is_clear
            else "unclear",
            n=difference.treated.n,
            success=difference.treated.mean,
            control_n=difference.control.n,
            control_success=difference.control.mean,
            paired_workers=difference.shared_workers,
            paired_tasks=difference.paired_tasks,
            concurrent=pair.concurrent,
            frozen_only=pair.frozen_only,
            descriptive=pair.descriptive,
        )
