"""A rate or a mean with its 95% interval, allowing for workers and tasks that come up more than once."""

import math
from typing import NamedTuple

import numpy as np

from analysis.statistics.samples import Clusters, Sample, crossed, repeat_enough
from analysis.statistics.variances import clustered_variance, critical_t


class Interval(NamedTuple):
    """An estimate, with the ends of its confidence interval."""

    value: float
    low: float
    high: float


def rate_interval(sample: Sample) -> Interval:
    """Give Wilson's interval on the effective sample size. One worker bounds nothing."""
    if sample.workers < 2:
        return Interval(sample.mean, 0.0, 1.0)
    design_effect, degrees_of_freedom = _design_effect(sample)
    return wilson(sample.mean, sample.effective_n / design_effect, critical_t(degrees_of_freedom))


def t_interval(sample: Sample) -> Interval:
    """Give the t interval with the cluster-robust standard error."""
    margin = clustered_variance([sample], [1]).margin if sample.workers > 1 else math.nan
    return Interval(sample.mean, sample.mean - margin, sample.mean + margin)


def mean_interval(sample: Sample, bounds: tuple[float, float] | None = None) -> Interval:
    """Give an interval that allows for skew: for turns, minutes and the like, or for ratings between these `bounds`."""
    if sample.workers < 2:
        return Interval(sample.mean, math.nan, math.nan)
    variance = clustered_variance([sample], [1])
    critical = critical_t(variance.degrees_of_freedom)
    # Identical values get the error of one that is out by a half, as in a difference.
    error = math.sqrt(variance.value) if np.ptp(sample.values) else 0.5 / sample.n
    # Johnson's correction moves both ends towards the long tail. Only the end on that side is moved here.
    shift = variance.skewness * (2 * critical**2 + 1) / 6
    mean = sample.mean
    below = (critical + max(-shift, 0)) * error
    above = (critical + max(shift, 0)) * error
    if bounds and (width := bounds[1] - bounds[0]):
        # Korn and Graubard's effective sample size, for the mean as a share of the scale.
        share = min(max((mean - bounds[0]) / width, 0.0), 1.0)
        size = share * (1 - share) * width**2 / variance.value if np.ptp(sample.values) and variance.value else 0
        low, high = (bounds[0] + width * end for end in wilson(share, size or sample.workers, critical)[1:])
        low = min(low, mean - below) if shift < 0 else low
        high = max(high, mean + above) if shift > 0 else high
        return Interval(mean, min(max(low, bounds[0]), mean), max(min(high, bounds[1]), mean))
    if mean > 0 and sample.values.min() >= 0:  # like a count, whose spread grows with its mean
        reach = above / mean  # on the log scale, which is followed no further than 1
        return Interval(mean, max(mean - below, 0), mean * (math.exp(reach) if reach < 1 else math.e * reach))
    return Interval(mean, mean - below, mean + above)


def wilson(rate: float, n: float, critical: float) -> Interval:
    """Give Wilson's score interval for a rate over `n` independent trials."""
    weight = critical**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    half = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return Interval(rate, min(rate, max(centre - half, 0.0)), max(rate, min(centre + half, 1.0)))


def _design_effect(sample: Sample) -> tuple[float, float]:
    """Give how many of these dialogues say as much as one independent one, and the degrees of freedom of that."""
    kinds, overlap = [sample.by_worker], 0.0
    if sample.task_of is not None and repeat_enough(sample.task_of):
        kinds.append(Clusters(sample.values, sample.task_of))
        overlap = Clusters(sample.values, crossed(sample.worker_of, sample.task_of)).inflation
    largest = max(kinds, key=lambda clusters: clusters.inflation)
    design_effect = 1 + max(sum(clusters.inflation for clusters in kinds) - overlap, largest.inflation)
    # Only the part of the variance that clustering adds is estimated, so only that part costs degrees of freedom.
    estimated = 1 - 1 / design_effect
    return design_effect, max(largest.effective_count - 1, 1) / math.sqrt(estimated) if estimated else math.inf
