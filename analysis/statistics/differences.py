"""Differences between rates or means: their intervals and tests, for one look or for any number."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from analysis.statistics.estimates import Interval, wilson
from analysis.statistics.samples import Labels, Sample
from analysis.statistics.variances import ALPHA, Variance, clustered_variance, critical_t, one_way_variance

MIXTURE_PRECISION = 3  # in workers. It makes the always-valid interval tightest in studies of 20 to 100
_LARGEST_T, _HALVINGS = 100.0, 50


class Contrast:
    """A weighted sum of the samples' means, paired within whichever workers and tasks they share.

    For means, the interval is a t interval with the cluster-robust variance. For rates it is Newcombe's, from Wilson
    intervals on sample sizes that are divided by the contrast's design effect. Pairing brings that below 1, and
    repeated workers who are not paired bring it above.

    `step` is the distance between two possible results, where the values have been adjusted and no longer show it.
    """

    def __init__(self, samples: Sequence[Sample], weights: Sequence[float], step: float | None = None) -> None:
        self.samples, self.weights, self.step = samples, weights, step
        self.value = sum(weight * sample.mean for sample, weight in zip(samples, weights, strict=True))
        self.workers = _count(np.concatenate([sample.worker_of for sample in samples]))
        self.is_of_rates = all(sample.is_binary for sample in samples)
        self.is_bounded = min(sample.workers for sample in samples) > 1  # one worker bounds nothing

    def interval(self, alpha: float = ALPHA) -> Interval:
        """Give the interval for one look. With one worker in a sample, it is the whole range of a rate, or NaN."""
        if not self.is_bounded:
            return self._unbounded()
        return self._within(critical_t(self.variance.degrees_of_freedom, alpha))

    def always_valid(self, alpha: float = ALPHA) -> Interval:
        """Give an interval that holds at every look at once: Lai's normal mixture for a t statistic, a step a worker.

        It has the differences at which sqrt(r) ((1 + t^2 / v) / (1 + r t^2 / v))^((v + 1) / 2) is under 1 / alpha.
        """
        v, r = self.variance.degrees_of_freedom, MIXTURE_PRECISION / (MIXTURE_PRECISION + self.workers)
        c = (alpha**2 * r) ** (1 / (v + 1))
        return self._within(math.sqrt(v * (1 - c) / (c - r))) if self.is_bounded and c > r else self._unbounded()

    @cached_property
    def p(self) -> float:
        """The level at which the interval just reaches zero, so that the two always agree."""
        if not self.is_bounded:
            return 1.0
        clear, covering = 0.0, _LARGEST_T
        for _ in range(_HALVINGS):  # by bisection, which spares every report the slow import of scipy.optimize
            _, low, high = self._within(middle := (clear + covering) / 2)
            clear, covering = (clear, middle) if low <= 0 <= high else (middle, covering)
        return 2 * float(stdtr(self.variance.degrees_of_freedom, -clear))

    @cached_property
    def variance(self) -> Variance:
        """The variance with workers and tasks as clusters."""
        return clustered_variance(self.samples, self.weights)

    @cached_property
    def design_effect(self) -> float:
        """For rates: the clustered variance, over the variance if every dialogue were independent."""
        each_alone = np.arange(sum(sample.n for sample in self.samples))
        independent = one_way_variance(self.samples, self.weights, each_alone).value
        unpaired = 2 - min(sum(sample.workers for sample in self.samples) / self.workers, 2)
        worst_case_design_effect = 1 + unpaired * (max(sample.by_worker.typical_size for sample in self.samples) - 1)
        return (self.variance.value + self._half_step * worst_case_design_effect) / (independent + self._half_step)

    @cached_property
    def _half_step(self) -> float:
        """The variance that one value of each sample would add, if it were out by half the smallest step in the data.

        It keeps a run of identical results from proving too much.
        """
        steps = np.diff(np.unique(np.concatenate([sample.values for sample in self.samples])))
        half = (self.step or (float(steps.min()) if len(steps) else 1)) / 2
        sizes = [sample.effective_n for sample in self.samples]
        return sum((half * weight / size) ** 2 for size, weight in zip(sizes, self.weights, strict=True))

    def _unbounded(self) -> Interval:
        reach = sum(map(abs, self.weights)) / 2 if self.is_of_rates else math.nan
        return Interval(self.value, -reach, reach)

    def _within(self, critical: float) -> Interval:
        if not self.is_of_rates:
            margin = critical * math.sqrt(max(self.variance.value, self._half_step))
            return Interval(self.value, self.value - margin, self.value + margin)
        below, above = [], []
        for sample, weight in zip(self.samples, self.weights, strict=True):
            rate, low, high = wilson(sample.mean, sample.effective_n / self.design_effect, critical)
            down, up = sorted((weight * (low - rate), weight * (high - rate)))
            below.append(down)
            above.append(up)
        return Interval(self.value, self.value - math.hypot(*below), self.value + math.hypot(*above))


class Difference(Contrast):
    """The mean of `treated` minus that of `control`."""

    def __init__(self, treated: Sample, control: Sample, *, step: float | None = None) -> None:
        super().__init__([treated, control], [1, -1], step)
        self.treated, self.control = treated, control
        self.shared_workers = treated.workers + control.workers - self.workers

    @property
    def paired_tasks(self) -> int:
        """How many tasks the two share, if the interval makes use of them."""
        one, other = self.treated.task_of, self.control.task_of
        if one is None or other is None or not self.is_bounded or not self.variance.uses_tasks:
            return 0
        return _count(one[np.isin(one, other)])


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust a family of p-values by Holm's method."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _count(labels: Labels) -> int:
    return int(np.count_nonzero(np.bincount(labels)))
