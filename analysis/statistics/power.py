"""How many workers a difference needs."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.special import nctdtr

from analysis.statistics.variances import ALPHA, critical_t
from dm.errors import InputError

FEWEST_WORKERS, MOST_WORKERS = 10, 10**7  # below the first, the intervals have not been shown to hold
RATE_CAUTION = 2  # workers


@dataclass(frozen=True)
class PlannedStudy:
    """A study in which one condition differs from the control, and what is assumed of its workers."""

    baseline: float = 0.7  # the control's success, or its mean
    difference: float = 0.1
    correlation: float = 0.3  # between two outcomes of one worker
    tasks: int = 4  # for each worker
    conditions: int = 2
    dropout: float = 0.1  # the share of the work that is recruited and gives no result
    between: bool = False  # whether each worker stays in one condition
    sd: float | None = None  # the standard deviation of an outcome that is not a rate
    learn: int = 0  # dialogues that a learner needs before it freezes. Every condition's are left out until then
    unanswered: float = 0.0  # the share of dialogues with no value for the outcome, as after "Prefer not to say"

    def __post_init__(self) -> None:
        if not self.difference:
            raise InputError("No study can find a difference of 0. Give the smallest one that matters.")
        if self.sd is not None:
            return
        if not 0 <= self.baseline <= 1:
            raise InputError(f"A baseline of {self.baseline:g} is not a success rate. Give a fraction, such as 0.7.")
        if not 0 <= (rate := self.baseline + self.difference) <= 1:
            raise InputError(
                f"A baseline of {self.baseline:g} plus a difference of {self.difference:g} is "
                f"{'over 1' if rate > 1 else 'under 0'}, which is no other success rate. "
                "Give a smaller difference, as a fraction: 0.1 for ten points."
            )

    @property
    def alpha(self) -> float:
        """What Holm's correction asks of the smallest p-value."""
        return ALPHA / (self.conditions - 1)

    @property
    def lost(self) -> float:
        """The share of the work that gives no value. At worst, those who decline do so every time."""
        return 1 - (1 - self.dropout) * (1 - self.unanswered)

    @property
    def learning_workers(self) -> int:
        """How many workers it takes until a learner freezes."""
        return math.ceil(self.learn * self.conditions / self.tasks / (1 - self.dropout))

    def power(self, recruited: int) -> float:
        """Give the chance that the report finds the difference, with this many workers."""
        workers = (recruited - self.learning_workers) * (1 - self.lost)
        degrees_of_freedom = max(workers * min(2 * self._share_met, 1) - 1, 1)
        # With fewer workers for a rate, since its test is cautious in small studies.
        shift = abs(self.difference) * math.sqrt(max(workers - (0 if self.sd else RATE_CAUTION), 0) / self._variance)
        missed = float(nctdtr(degrees_of_freedom, shift, critical_t(degrees_of_freedom, self.alpha)))
        return 1.0 if math.isnan(missed) else 1 - missed  # it underflows for an enormous study

    def workers_for(self, power: float) -> int:
        """Say how many to recruit for this power, in whole blocks of one worker for each condition."""
        fewest = FEWEST_WORKERS + self.learning_workers
        sizes = range(math.ceil(fewest / self.conditions) * self.conditions, MOST_WORKERS, self.conditions)
        if (at := bisect_left(sizes, power, key=self.power)) == len(sizes):
            raise InputError(f"A difference of {self.difference:g} needs over {MOST_WORKERS:,} workers. Raise it.")
        return sizes[at]

    @property
    def _share_met(self) -> float:
        return (1 if self.between else min(self.tasks, self.conditions)) / self.conditions

    @property
    def _variance(self) -> float:
        """Of the difference, times the number of workers. A worker does n_a and n_b tasks in the two conditions."""
        tasks, conditions, rho = self.tasks, self.conditions, self.correlation
        each, extra = divmod(tasks, conditions)
        mean = tasks / conditions  # E[n_a]
        square = tasks * mean if self.between else each**2 + extra * (2 * each + 1) / conditions  # E[n_a^2]
        product = (tasks * mean - square) / (conditions - 1)  # E[n_a n_b]
        if self.sd:
            a, b, covariance = self.sd**2, self.sd**2, rho * self.sd**2
        else:
            lower, higher = sorted((self.baseline, self.baseline + self.difference))
            a, b = (max(rate * (1 - rate), 0.01) for rate in (lower, higher))
            covariance = min(rho * math.sqrt(a * b), lower * (1 - higher))  # unequal rates cannot agree any better
        return max((a + b) * ((1 - rho) * mean + rho * square) - 2 * covariance * product, 1e-3 * a) / mean**2
