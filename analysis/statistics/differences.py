"""The difference between two success rates: its interval and test, for one look or for any number."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from analysis.statistics.estimates import ALPHA, Floats, Interval, Sample, critical_t, wilson

TIGHTEST_AT = 100  # workers: the size of study for which the always-valid interval gives away least
_LARGEST_T, _HALVINGS = 100.0, 50
_FEWEST_TASKS = 10  # to cluster on: fewer give too rough a variance
_LEAST_LEFT_BY_TASKS = 0.6  # of the variance, since a small sample can make pairing by task look too good


class Difference:
    """`treated` less `control`, paired within whichever workers and tasks the two share.

    The interval is Newcombe's, from two Wilson intervals, on sample sizes that are divided by the design effect
    of the difference. Pairing brings that below 1, and repeated workers who are not paired bring it above.
    """

    def __init__(self, treated: Sample, control: Sample) -> None:
        self.treated, self.control = treated, control
        self.value = treated.mean - control.mean
        self.shared_workers = _shared(treated.worker_of, control.worker_of)
        shared_tasks = _shared(treated.task_of, control.task_of)
        self.paired_tasks = shared_tasks if shared_tasks >= _FEWEST_TASKS else 0
        self.workers = treated.workers + control.workers - self.shared_workers

    def interval(self, alpha: float = ALPHA) -> Interval:
        return (
            self._within(critical_t(self.degrees_of_freedom, alpha))
            if self._is_bounded
            else Interval(self.value, -1.0, 1.0)
        )

    def always_valid(self, alpha: float = ALPHA) -> Interval:
        """An interval that holds at every look at once: Robbins's normal mixture boundary, a step for each worker."""
        information = self.workers / TIGHTEST_AT * -2 * math.log(ALPHA)
        z = math.sqrt((1 + 1 / information) * math.log((1 + information) / alpha**2))
        return self.interval(2 * float(ndtr(-z)))

    @cached_property
    def p(self) -> float:
        """The level at which the interval just reaches zero, so that the two always agree."""
        if not self._is_bounded:
            return 1.0
        clear, covering = 0.0, _LARGEST_T
        for _ in range(_HALVINGS):  # by bisection, which spares every report the slow import of scipy.optimize
            _, low, high = self._within(middle := (clear + covering) / 2)
            clear, covering = (clear, middle) if low <= 0 <= high else (middle, covering)
        return 2 * float(stdtr(self.degrees_of_freedom, -clear))

    @cached_property
    def design_effect(self) -> float:
        """The variance with workers and tasks as clusters, over the variance if every dialogue were independent."""
        a, b = self.treated, self.control
        influence = np.concatenate([_influence(a), -_influence(b)])
        independent = float(influence @ influence)
        variance = _clustered(influence, a.worker_of, b.worker_of)
        if a.task_of is not None and b.task_of is not None and self.paired_tasks:
            two_way = (
                variance + _clustered(influence, a.task_of, b.task_of) - independent
            )  # Cameron, Gelbach and Miller
            variance = max(two_way, _LEAST_LEFT_BY_TASKS * variance)
        # Half an imagined dialogue that goes the other way keeps a run of identical results from proving too much.
        imagined = (1 / a.n**2 + 1 / b.n**2) / 4
        unpaired = 1 - self.shared_workers / self.workers
        worst_case_design_effect = 1 + unpaired * (max(a.typical_size, b.typical_size) - 1)
        return (variance + imagined * worst_case_design_effect) / (independent + imagined)

    @cached_property
    def degrees_of_freedom(self) -> float:
        """That of Welch's test when no worker is shared, and of the paired t test when all are."""
        a, b = self.treated, self.control
        apart = 4 / (1 / max(a.effective_workers - 1, 1) + 1 / max(b.effective_workers - 1, 1))
        return apart * self.workers / (a.workers + b.workers)

    @property
    def _is_bounded(self) -> bool:
        return min(self.treated.workers, self.control.workers) > 1

    def _within(self, critical: float) -> Interval:
        a, b = (wilson(side.mean, side.n / self.design_effect, critical) for side in (self.treated, self.control))
        below, above = math.hypot(a.value - a.low, b.high - b.value), math.hypot(a.high - a.value, b.value - b.low)
        return Interval(self.value, self.value - below, self.value + above)


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _shared(one: NDArray[np.intp] | None, other: NDArray[np.intp] | None) -> int:
    return 0 if one is None or other is None else int(np.count_nonzero(np.bincount(one[np.isin(one, other)])))


def _influence(sample: Sample) -> Floats:
    """Each outcome's pull on the mean."""
    return (sample.values - sample.mean) / sample.n


def _clustered(influence: Floats, *clusters: NDArray[np.intp]) -> float:
    totals = np.bincount(np.concatenate(clusters), influence)
    return float(totals @ totals)
