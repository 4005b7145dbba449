"""Made-up outcomes with a known truth, to find out what the intervals and tests really do."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.polynomial import Polynomial
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, owens_t

from analysis.progress import tracked
from analysis.statistics.differences import Difference
from analysis.statistics.power import PlannedStudy
from analysis.statistics.samples import Floats, Sample
from dm.errors import InputError

NO_TASK = -1
LARGEST_CHECKED = 100_000  # dialogues in a study

Schedule = NDArray[np.int_]  # (workers, tasks): the number of the condition in which each is done, or NO_TASK


def schedule(workers: int, tasks: int, conditions: int = 2, between: bool = False) -> Schedule:
    """Deal the conditions in Latin squares, as in a study; or with `between`, one condition for each worker."""
    seats, positions = np.indices((workers, tasks))
    return np.asarray((seats if between else seats + positions) % conditions)


def draw(
    plan: Schedule, rates: Sequence[float], correlation: float, rng: Generator, task_share: float = 0
) -> list[Sample]:
    """Draw a sample of successes for each condition. A dialogue succeeds when skill and luck are enough.

    `task_share` is how much of the luck is the task's, which a block of workers shares.
    """
    outcomes = [partial(np.greater, ndtri(rate)) for rate in rates]
    return draw_values(plan, outcomes, _latent(correlation, (min(rates) + max(rates)) / 2), rng, task_share)


def draw_values(
    plan: Schedule,
    outcomes: Sequence[Callable[[Floats], ArrayLike]],
    skill_share: float,
    rng: Generator,
    task_share: float = 0,
) -> list[Sample]:
    """Draw a sample for each condition, whose outcome is a function of a standard normal blend of skill and luck."""
    seats, positions = np.divmod(np.arange(plan.size).reshape(plan.shape), plan.shape[1])
    tasks = seats // len(outcomes) * plan.shape[1] + positions
    luck = _blend(np.take(rng.normal(size=plan.size), tasks), rng.normal(size=plan.shape), task_share)
    blend = _blend(rng.normal(size=(len(plan), 1)), luck, skill_share)
    return [
        Sample(outcome(blend[plan == number]), seats[plan == number], tasks[plan == number])
        for number, outcome in enumerate(outcomes)
    ]


def draw_study(design: PlannedStudy, recruited: int, rng: Generator) -> tuple[Sample, Sample]:
    """Draw the analysed outcomes of the condition that differs, and of the control. Those of a mean are normal."""
    plan = schedule(recruited - design.learning_workers, design.tasks, design.conditions, design.between)
    plan[rng.random(len(plan)) < design.lost] = NO_TASK
    means = [design.baseline + design.difference, *[design.baseline] * (design.conditions - 1)]
    if design.sd:
        normals = [Polynomial([mean, design.sd]) for mean in means]
        treated, control, *_ = draw_values(plan, normals, design.correlation, rng)
    else:
        treated, control, *_ = draw(plan, means, design.correlation, rng)
    return treated, control


def simulated_power(design: PlannedStudy, recruited: int, rng: Generator, studies: int = 2000) -> float:
    """Give the share of made-up studies in which the report's own test finds the difference."""
    if recruited * design.tasks > LARGEST_CHECKED:
        raise InputError(f"--check simulates studies of up to {LARGEST_CHECKED:,} dialogues. Leave it out.")
    found = 0
    for _ in tracked(range(studies), studies, "Simulating studies"):
        _, low, high = Difference(*draw_study(design, recruited, rng)).interval(design.alpha)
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
