"""A rate or a mean with its 95% interval, allowing for workers who did several dialogues."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

ALPHA = 0.05

Floats = NDArray[np.float64]


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Sample:
    """Outcomes (n,), each with the number of its worker and, if they are known, of its task."""

    def __init__(self, values: ArrayLike, workers: ArrayLike, tasks: ArrayLike | None = None) -> None:
        self.values: Floats = np.asarray(values, dtype=float)
        self.worker_of = np.asarray(workers, dtype=np.intp)
        self.task_of = None if tasks is None else np.asarray(tasks, dtype=np.intp)
        sizes = np.bincount(self.worker_of)
        self.sizes = sizes[sizes > 0]
        self.totals = np.bincount(self.worker_of, self.values)[sizes > 0]
        self.n, self.workers = len(self.values), len(self.sizes)
        self.mean = float(self.values.mean()) if self.n else math.nan

    @classmethod
    def independent(cls, values: ArrayLike) -> "Sample":
        return cls(values, np.arange(np.size(values)))

    @cached_property
    def typical_size(self) -> float:
        """How many dialogues the worker behind a typical dialogue did."""
        return float(self.sizes @ self.sizes) / self.n

    @cached_property
    def correlation(self) -> float:
        """Within workers, by one-way analysis of variance. If nothing varies, nothing tells: assume the worst."""
        if self.workers in (1, self.n):
            return 1.0
        explained = float(self.totals @ (self.totals / self.sizes))
        between = (explained - self.n * self.mean**2) / (self.workers - 1)
        within = (float(self.values @ self.values) - explained) / (self.n - self.workers)
        total = between + ((self.n - self.typical_size) / (self.workers - 1) - 1) * within
        return min(max((between - within) / total, 0.0), 1.0) if np.ptp(self.values) else 1.0

    @property
    def design_effect(self) -> float:
        """Kish's: how many of these dialogues say as much as one independent dialogue."""
        return 1 + (self.typical_size - 1) * self.correlation

    @property
    def effective_workers(self) -> float:
        """Fewer than there are, when a few did most of the dialogues."""
        return math.sqrt(self.workers * self.n / self.typical_size)

    @property
    def degrees_of_freedom(self) -> float:
        """Only the part of the variance that clustering adds is estimated, so only that part costs freedom."""
        estimated = 1 - 1 / self.design_effect
        return max(self.effective_workers - 1, 1) / math.sqrt(estimated) if estimated else math.inf

    def rate(self) -> Interval:
        """Wilson's interval on the effective sample size. One worker bounds nothing."""
        if self.workers < 2:
            return Interval(self.mean, 0.0, 1.0)
        return wilson(self.mean, self.n / self.design_effect, critical_t(self.degrees_of_freedom))

    def average(self) -> Interval:
        """For turns, seconds and the like: a t interval with the cluster-robust standard error."""
        if self.workers < 2:
            return Interval(self.mean, math.nan, math.nan)
        residuals = self.totals - self.mean * self.sizes
        error = math.sqrt(residuals @ residuals * self.workers / (self.workers - 1)) / self.n
        half = critical_t(self.workers - 1) * error
        return Interval(self.mean, self.mean - half, self.mean + half)


def critical_t(degrees_of_freedom: float, alpha: float = ALPHA) -> float:
    return -float(stdtrit(degrees_of_freedom, alpha / 2))


def wilson(rate: float, n: float, critical: float) -> Interval:
    weight = critical**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    half = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Interval(rate, min(rate, max(centre - half, 0.0)), max(rate, min(centre + half, 1.0)))
