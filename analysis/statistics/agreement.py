"""How well a simulated user predicts which tasks are hard, and how well one half of the people predicts the other."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.statistics.estimates import Interval
from analysis.statistics.samples import Floats, Labels, Sample
from analysis.statistics.variances import critical_t

SPLITS = 100
FEWEST_TO_CORRELATE = 5  # tasks


class SplitHalves(NamedTuple):
    """Mean correlations over random splits of the workers. Both are with the same half, on the same tasks."""

    user_with_half: float
    between_halves: float


def task_correlation(people: Sample, user: Sample) -> Interval:
    """Correlate the two sides' means on each task, with Fisher's interval. It is NaN if either side never varies."""
    theirs, its = _task_means(people), _task_means(user)
    if math.isnan(r := _correlation(theirs, its)):
        return Interval(r, r, r)
    z = math.atanh(np.clip(r, -1 + 1e-9, 1 - 1e-9))
    margin = critical_t(math.inf) / math.sqrt(_known(theirs).sum() - 3)
    return Interval(r, min(math.tanh(z - margin), r), max(math.tanh(z + margin), r))


def split_halves(people: Sample, user: Sample, rng: Generator) -> SplitHalves:
    """Predict half of the workers' means on each task: from the simulated user's, and from the other half's.

    Half of the people are a noisier target than all of them, so the user is held to that same target.
    """
    its, workers = _task_means(user), np.unique(people.worker_of, return_inverse=True)[1]
    found = []
    for _ in range(SPLITS):
        in_first = (rng.permutation(people.workers) % 2)[workers]
        one, other = _task_means(people, in_first), _task_means(people, 1 - in_first)
        both = _known(one) & _known(other)
        with_halves = [_correlation(half[both], its[both]) for half in (one, other)]
        found.append([sum(with_halves) / 2, _correlation(one[both], other[both])])
    return SplitHalves(*(own[_known(own)].mean() if _known(own).any() else math.nan for own in np.array(found).T))


def _task_means(sample: Sample, included: Labels | int = 1) -> Floats:
    """The mean on each task, by its number; NaN for one that has no value."""
    assert sample.task_of is not None
    weights = sample.weights * included
    totals = np.bincount(sample.task_of, weights * sample.values)
    sizes = np.bincount(sample.task_of, weights)
    return np.asarray(totals / np.where(sizes > 0, sizes, np.nan))


def _correlation(one: Floats, other: Floats) -> float:
    both = _known(one) & _known(other)
    one, other = one[both], other[both]
    if len(one) < FEWEST_TO_CORRELATE or min(np.ptp(one), np.ptp(other)) < 1e-9:
        return math.nan
    return float(np.corrcoef(one, other)[0, 1])


def _known(values: Floats) -> "np.typing.NDArray[np.bool_]":
    return ~np.isnan(values)
