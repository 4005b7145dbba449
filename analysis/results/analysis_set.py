"""Choosing, once, the dialogues that the answer, the comparisons and the monitor rest on."""

from collections.abc import Mapping

import pandas as pd

LEARNING, FROZEN = "learning", "frozen"
CHANGED = "changed"  # frozen, but at a policy that differs from most dialogues', since a worker was unlearnt
ANOTHER_BATCH = "another_batch"


def left_out(everyone: pd.DataFrame, controls: Mapping[str, str]) -> "pd.Series[str]":
    """Say why each dialogue is outside the analysis: LEARNING, CHANGED, ANOTHER_BATCH, or nothing if it is inside.

    Crowds drift, so conditions are compared only where and when they ran side by side. If a learner has frozen, what
    began in a batch before its last learning dialogue is left out, in every condition. So is a batch in which a
    condition ran with none that it is compared with. Neither rule is applied if a condition would be left with nothing.
    The time in which a frozen learner had a CHANGED policy is always left out.
    """
    counts = everyone["counted"] & ~everyone["excluded"]
    condition = everyone["condition"]
    batch = everyone["batch"]
    learning = everyone[everyone["phase"] == LEARNING]
    in_time = pd.Series(True, everyone.index)
    for _, own in learning.groupby("condition", sort=False):
        froze_at = batch.map(own.groupby("batch")["started_at"].max()).fillna("").astype(str)
        later = in_time & ((froze_at == "") | (everyone["started_at"] > froze_at))
        if condition[counts & later].nunique() == condition[counts].nunique():
            in_time = later

    compared, inside = pd.Series(False, everyone.index), pd.Series(False, everyone.index)
    for pair in controls.items():
        both = in_time & condition.isin(pair)
        together = both & batch.isin(shared_batches(everyone[both]))
        if condition[counts & both].nunique() == 2:
            compared |= both
            inside |= together if condition[counts & together].nunique() == 2 else both
    reasons = pd.Series("", everyone.index).mask(compared & ~inside, ANOTHER_BATCH)
    return reasons.mask(~_under_one_policy(everyone), CHANGED).mask(~in_time, LEARNING)


def shared_batches(both: pd.DataFrame) -> "pd.Index[str]":
    """List the batches that have dialogues of each of two conditions."""
    kinds = both.groupby("batch")["condition"].nunique()
    return kinds.index[kinds == 2]


def _under_one_policy(everyone: pd.DataFrame) -> "pd.Series[bool]":
    """Mark all but what met a frozen policy that `forget` changed, and the other dialogues from that time."""
    kept, began = everyone["phase"] != CHANGED, everyone["started_at"]
    for _, own in everyone[everyone["phase"].isin([FROZEN, CHANGED])].groupby("condition"):
        usual, changed = (own["started_at"][own["phase"] == phase] for phase in (FROZEN, CHANGED))
        if len(usual) and len(earlier := changed[changed < usual.min()]):
            kept &= began > earlier.max()
        if len(usual) and len(later := changed[changed > usual.max()]):
            kept &= began < later.min()
    return kept
