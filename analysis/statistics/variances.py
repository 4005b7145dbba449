"""The cluster-robust variance of a weighted sum of means, such as one mean or the difference between two."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from analysis.statistics.samples import Labels, Sample, crossed, repeat_enough

ALPHA = 0.05


class Variance(NamedTuple):
    """An estimate's variance, with the degrees of freedom that it is known to."""

    value: float
    degrees_of_freedom: float
    skewness: float = 0.0  # of the estimate
    uses_tasks: bool = False

    @property
    def margin(self) -> float:
        """Half the width of a 95% t interval."""
        return critical_t(self.degrees_of_freedom) * math.sqrt(self.value)


def critical_t(degrees_of_freedom: float, alpha: float = ALPHA) -> float:
    """Give the quantile of Student's t for a two-sided interval."""
    return -float(stdtrit(degrees_of_freedom, alpha / 2))


def clustered_variance(samples: Sequence[Sample], weights: Sequence[float]) -> Variance:
    """Estimate the variance with workers as clusters, and tasks too if they are repeated.

    The two-way variance is Cameron, Gelbach and Miller's. A small study can make it far too low by chance, so one
    below the workers' own gets Satterthwaite's degrees of freedom, and is used only if it is still the more precise.
    """
    workers = np.concatenate([sample.worker_of for sample in samples])
    by_worker = one_way_variance(samples, weights, workers)
    known = [sample.task_of for sample in samples if sample.task_of is not None]
    if len(known) < len(samples) or not repeat_enough(tasks := np.concatenate(known)):
        return by_worker
    cells = crossed(workers, tasks)
    by_task, by_cell = (one_way_variance(samples, weights, labels) for labels in (tasks, cells))
    if cells.max() + 1 == np.count_nonzero(np.bincount(workers)):  # each worker did one task, so tasks hold workers
        return by_task._replace(uses_tasks=True)
    value = by_worker.value + by_task.value - by_cell.value
    # A task that each sample has only once can pair them, but cannot make either mean less certain.
    if value > by_worker.value and any(np.bincount(own).max() > 1 for own in known):
        return Variance(value, min(by_worker.degrees_of_freedom, by_task.degrees_of_freedom), by_worker.skewness, True)
    if not 0 < value < by_worker.value:
        return by_worker
    uncertainty = sum(part.value**2 / part.degrees_of_freedom for part in (by_worker, by_task, by_cell))
    two_way = Variance(value, value**2 / uncertainty, by_worker.skewness, uses_tasks=True)
    return two_way if two_way.degrees_of_freedom > 1 and two_way.margin < by_worker.margin else by_worker


def one_way_variance(samples: Sequence[Sample], weights: Sequence[float], labels: Labels) -> Variance:
    """Estimate the variance by Bell and McCaffrey's bias-reduced formula (CR2), with their degrees of freedom.

    `labels` has the cluster of each value of each sample in turn. With one value of each of two samples in every
    cluster this is the paired t test's variance, and with one value in every cluster it is Welch's.
    """
    count, ends = labels.max() + 1, np.cumsum([sample.n for sample in samples])
    influence, (shares, alone) = np.zeros(count), np.zeros((2, len(samples), count))
    for at, (sample, weight) in enumerate(zip(samples, weights, strict=True)):
        own = labels[ends[at] - sample.n : ends[at]]
        shares[at] = np.bincount(own, sample.weights, count) / sample.total_weight
        alone[at] = np.bincount(own, (weight * sample.weights / sample.total_weight) ** 2, count)
        residuals = np.bincount(own, sample.weights * (sample.values - sample.mean), count)
        influence += weight * residuals / sample.total_weight / np.sqrt(np.maximum(1 - shares[at], 1e-9))
    value = float(influence @ influence)
    # If the values were independent, the influences would have the covariance diag(d) - v'v.
    spread = alone / np.maximum(1 - shares, 1e-9)  # (samples, clusters)
    d, v = spread.sum(axis=0), np.sqrt(spread * shares)
    trace = d.sum() - (v**2).sum()
    square = d @ d - 2 * (v**2 @ d).sum() + ((v @ v.T) ** 2).sum()
    skewness = float((influence**3).sum()) / value**1.5 if value > 1e-100 else 0.0
    return Variance(value, max(float(trace**2 / square), 1.0) if square > 0 else 1.0, skewness)
