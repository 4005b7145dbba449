"""Made-up outcomes with a known truth, to find out what the intervals and tests really do."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import ndtri, owens_t

from analysis.progress import tracked
from analysis.statistics.differences import Difference
from analysis.statistics.estimates import Floats, Sample
from analysis.statistics.power import Design
from dm.errors import InputError

NO_TASK = -1
LARGEST_CHECKED = 100_000  # dialogues in a study

Schedule = NDArray[np.int_]  # (workers, tasks): the number of the condition in which each is done, or NO_TASK


def schedule(workers: int, tasks: int, conditions: int = 2, between: bool = False) -> Schedule:
    """Latin squares, as in a study; or with `between`, one condition for each worker."""
    seats, positions = np.indices((workers, tasks))
    return np.asarray((seats if between else seats + positions) % conditions)


def draw(
    plan: Schedule, rates: Sequence[float], correlation: float, rng: Generator, task_share: float = 0
) -> list[Sample]:
    """A sample for each condition. A dialogue succeeds when its worker's skill and its luck are enough.

    `task_share` is how much of the luck is the task's, which a block of workers shares.
    """
    seats, positions = np.divmod(np.arange(plan.size).reshape(plan.shape), plan.shape[1])
    tasks = seats // len(rates) * plan.shape[1] + positions
    luck = _blend(np.take(rng.normal(size=plan.size), tasks), rng.normal(size=plan.shape), task_share)
    skill_share = _latent(correlation, (min(rates) + max(rates)) / 2)
    shortfall = _blend(rng.normal(size=(len(plan), 1)), luck, skill_share)
    return [
        Sample(shortfall[plan == number] < ndtri(rate), seats[plan == number], tasks[plan == number])
        for number, rate in enumerate(rates)
    ]


def simulated_power(design: Design, recruited: int, rng: Generator, studies: int = 2000) -> float:
    """The share of made-up studies in which the report's own test finds the difference."""
    rates = [design.baseline + design.difference, *[design.baseline] * (design.conditions - 1)]
    if recruited * design.tasks > LARGEST_CHECKED:
        raise InputError(f"--check simulates studies of up to {LARGEST_CHECKED:,} dialogues. Leave it out.")
    found = 0
    for _ in tracked(range(studies), studies, "Simulating studies"):
        plan = schedule(recruited, design.tasks, design.conditions, design.between)
        plan[rng.random(recruited) < design.dropout] = NO_TASK
        treated, control, *_ = draw(plan, rates, design.correlation, rng)
        _, low, high = Difference(treated, control).interval(design.alpha)
        found += low > 0 if design.difference > 0 else high < 0
    return found / studies


def _blend(shared: Floats, own: Floats, share: float) -> Floats:
    return np.asarray(np.sqrt(share) * shared + np.sqrt(1 - share) * own)


@lru_cache(maxsize=256)
def _latent(correlation: float, rate: float) -> float:
    """The correlation between two normal variables that gives this one between the successes cut from them."""
    latent = np.linspace(0, 1, 101)
    discordant = 2 * owens_t(ndtri(rate), np.sqrt((1 - latent) / (1 + latent)))  # P(one succeeds, the other fails)
    return float(np.interp(correlation, 1 - discordant / (rate * (1 - rate)), latent))
