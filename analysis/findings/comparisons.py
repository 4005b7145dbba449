"""Each condition against the control."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from analysis.findings.values import Json, interval, rate
from analysis.log.database import Log
from analysis.results.from_logs import read_logs
from analysis.results.model import LEARNING, Results, sample, stage_column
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


def by_stage(results: Results) -> list[Json]:
    """Holm's correction runs over every condition and stage."""
    rows = [
        _row(results, pair, _difference(pair, stage_column(stage))) | {"stage": stage}
        for pair in pairs(results, results.dialogues)
        for stage in results.stage_names
    ]
    return _corrected(rows)


def on_primary(results: Results, dialogues: pd.DataFrame) -> list[Json]:
    """Holm's correction runs over the conditions."""
    rows = []
    for pair in pairs(results, dialogues):
        difference = _difference(pair, results.primary)
        _, low, high = difference.always_valid(ALPHA / (len(results.conditions) - 1))
        decided = not (pair.descriptive or low <= 0 <= high)
        rows.append(_row(results, pair, difference) | {"always_valid": {"low": low, "high": high, "decided": decided}})
    return _corrected(rows)


def standings(log: Log) -> Json:
    """The primary outcome so far, for a monitor. Each comparison's `always_valid` interval survives repeated looks."""
    results = Selection().narrow(read_logs([log], ["The log"]))
    return {
        "outcome": results.primary_name,
        "conditions": [{"name": name, **rate(own, results.primary)} for name, own in results.by_condition.items()],
        "comparisons": on_primary(results, results.dialogues),
    }


def pairs(results: Results, dialogues: pd.DataFrame) -> Iterator[Pair]:
    """Crowds drift, so a condition meets the control in its own batches and, once frozen, its own time."""
    for name in list(results.conditions)[1:]:
        names = (name, results.control)
        both = dialogues[dialogues["condition"].isin(names)]
        if not _has_each(both, names):
            continue
        assigned = results.everyone[results.everyone["condition"].isin(names)]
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


def _has_each(dialogues: pd.DataFrame, conditions: Sequence[str]) -> bool:
    return dialogues["condition"].nunique() == len(conditions)


def _difference(pair: Pair, column: str) -> Difference:
    return Difference(sample(pair.treated, column), sample(pair.control, column))


def _row(results: Results, pair: Pair, difference: Difference) -> Json:
    return {
        "condition": pair.condition,
        "control": results.control,
        **interval(difference.interval(), "difference"),
        "p": difference.p,
        "n": difference.treated.n,
        "success": difference.treated.mean,
        "control_n": difference.control.n,
        "control_success": difference.control.mean,
        "paired_workers": difference.shared_workers,
        "paired_tasks": difference.paired_tasks,
        "concurrent": pair.concurrent,
        "frozen_only": pair.frozen_only,
        "descriptive": pair.descriptive,
    }


def _corrected(rows: list[Json]) -> list[Json]:
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        verdict = "unclear" if p >= ALPHA else "better" if row["difference"] > 0 else "worse"
        row |= {"p_holm": p, "verdict": "descriptive" if row["descriptive"] else verdict}
    return rows
