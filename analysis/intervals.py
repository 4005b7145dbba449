"""95% intervals and tests for success rates, allowing for workers who do several dialogues."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import ndtri, stdtr, stdtrit

QUANTILE = 0.975
_LARGEST_T = 1e3


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Sample:
    """Successes and failures, each with the worker that it came from."""

    def __init__(self, outcomes: Iterable[tuple[str, bool]]) -> None:
        by_worker: dict[str, list[bool]] = {}
        for worker, success in outcomes:
            by_worker.setdefault(worker, []).append(success)
        self.workers = len(by_worker)
        self.n = sum(map(len, by_worker.values()))
        self.rate = sum(map(sum, by_worker.values())) / self.n if self.n else math.nan
        # Each worker's pull on the rate. Their squares sum to its cluster-robust variance.
        self.influence = {worker: (sum(own) - self.rate * len(own)) / self.n for worker, own in by_worker.items()}
        self.spread = sum(pull**2 for pull in self.influence.values())
        self._n_if_workers_never_vary = self.n**2 / sum(len(own) ** 2 for own in by_worker.values()) if self.n else 0

    @property
    def effective_n(self) -> float:
        """How many independent dialogues would say as much. At 0% or 100% nothing tells, so assume the least."""
        if self.rate in (0, 1):
            return self._n_if_workers_never_vary
        variance = self.spread * self.workers / (self.workers - 1)
        return self.n if variance == 0 else min(self.n, self.rate * (1 - self.rate) / variance)

    def estimate(self) -> Estimate:
        """Wilson's interval on the effective sample size, with a t quantile. One worker bounds nothing."""
        if self.workers < 2:
            return Estimate(self.rate, 0.0, 1.0)
        return wilson(self.rate, self.effective_n, float(stdtrit(self.workers - 1, QUANTILE)))


def wilson(rate: float, n: float, critical: float = float(ndtri(QUANTILE))) -> Estimate:
    weight = critical**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    half = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Estimate(rate, min(rate, max(centre - half, 0.0)), max(rate, min(centre + half, 1.0)))


def compare(treated: Sample, control: Sample) -> tuple[Estimate, float]:
    """The difference in rates, and its p-value.

    The interval combines the two Wilson intervals by Newcombe's method, with the correlation that shared
    workers bring. The p-value is the level at which that interval just reaches zero, so the two always agree.
    """
    difference = treated.rate - control.rate
    freedom = min(treated.workers, control.workers) - 1
    if freedom < 1:
        return Estimate(difference, -1.0, 1.0), 1.0
    correlation = _correlation(treated, control)

    def reach(one: float, other: float) -> float:
        return math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    def interval(critical: float) -> Estimate:
        a, b = (wilson(sample.rate, sample.effective_n, critical) for sample in (treated, control))
        below, above = reach(a.value - a.low, b.high - b.value), reach(a.high - a.value, b.value - b.low)
        return Estimate(difference, max(difference - below, -1.0), min(difference + above, 1.0))

    def clearance(critical: float) -> float:
        _, low, high = interval(critical)
        return max(low, -high)

    t = 0.0 if difference == 0 else _LARGEST_T if clearance(_LARGEST_T) > 0 else brentq(clearance, 0, _LARGEST_T)
    return interval(float(stdtrit(freedom, QUANTILE))), 2 * float(stdtr(freedom, -t))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _correlation(one: Sample, other: Sample) -> float:
    """Shrunk towards zero, since a handful of workers can agree perfectly by chance."""
    shared = [worker for worker in one.influence if worker in other.influence]
    if not shared or not one.spread or not other.spread:
        return 0.0
    covariance = sum(one.influence[worker] * other.influence[worker] for worker in shared)
    return covariance / math.sqrt(one.spread * other.spread) * (len(shared) - 1) / (len(shared) + 2)
