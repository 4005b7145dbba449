"""A batch's budget: the most that its workers can earn. Top-ups, bonuses and fees are outside it.

The whole reward is reserved for a worker when they join, and nobody earns more than that. So admitting only those
whose reward is left keeps a batch within its budget, whatever its workers do.
"""

import logging
import math
from pathlib import Path
from typing import NamedTuple

from analysis.log.batches import Batch, earned_in, visit_counts
from analysis.log.database import Log
from dm.errors import command_line
from webchat.pay.money import shown, units

DROP_OUT_ALLOWANCE = 0.25

logger = logging.getLogger(__name__)


class Budget(NamedTuple):
    """A batch's budget, and how much of it is used. Sums are in cents."""

    batch: Batch
    total: int
    earned: int
    reserved: int  # for those at work
    free_places: int

    @property
    def left(self) -> int:
        """What is neither earned nor reserved."""
        return self.total - self.earned - self.reserved

    @property
    def has_stopped_recruiting(self) -> bool:
        """Whether the batch has a free place that it cannot pay for."""
        return self.free_places > 0 and not self.covers(1)

    def covers(self, workers: int) -> bool:
        """Whether this many more workers could each earn the whole reward."""
        return workers * self.batch["reward"] <= self.left

    def warning(self, study: Path | str = "DIR") -> str | None:
        """Say what to do, if the budget will not fill the batch. The commands in it name the folder `study`."""
        name = self.batch["name"]
        reward = self.batch["reward"]
        currency = self.batch["currency"]
        if self.batch["status"] == "closed" or self.covers(self.free_places):
            return None
        enough = self.earned + self.reserved + default_budget(self.free_places, reward)
        state = "has stopped recruiting" if self.has_stopped_recruiting else "will stop recruiting early"
        review, raise_it, resume = (
            f"`{command_line('batch', *words, '--study', study)}`"
            for words in (["review", name], ["budget", name, units(enough)], ["resume", name])
        )
        then = f", and then {resume}" if self.batch["status"] == "paused" else ""
        return (
            f"Batch {name} {state}: {shown(max(self.left, 0), currency)} is left of its budget of "
            f"{shown(self.total, currency)}, for {self.free_places} free place(s) at {shown(reward, currency)}. "
            f"Look at {review}. To go on: {raise_it}{then}."
        )


def default_budget(places: int, reward: int) -> int:
    """The reward for every place, plus an allowance for drop-outs of at least one more reward."""
    return places * reward + max(math.ceil(places * reward * DROP_OUT_ALLOWANCE), reward)


def budget_of(log: Log, batch: Batch) -> Budget:
    """Work out where a batch's budget stands. The default one follows the places and the reward; a stated one stays.

    Args:
        log: The study's log.
        batch: The batch.

    Returns:
        The total, what is earned and reserved, and the places still to fill.

    Example:
        cents_left = budget_of(batches.log, batches.get("main")).left
    """
    counts, total = visit_counts(log, batch["name"]), batch["budget"]
    if total is None:
        total = default_budget(batch["places"], batch["reward"]) + batch["earlier_drop_out_pay"]
    free_places = max(0, batch["places"] - counts.working - counts.done)
    return Budget(batch, total, earned_in(log, batch["name"]), counts.working * batch["reward"], free_places)


def warn_if_stopped(log: Log, batch: Batch) -> None:
    """Say in the server's output if a batch can no longer pay a newcomer."""
    if batch["reward"] and (budget := budget_of(log, batch)).has_stopped_recruiting and (warning := budget.warning()):
        logger.warning("%s", warning)
