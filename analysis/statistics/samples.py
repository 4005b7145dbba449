"""Outcomes in clusters: several from each worker, and perhaps several on each task."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

FEWEST_TASKS = 10  # to cluster on. Fewer give too rough a variance, so the results are about those tasks alone

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]


class Clusters:
    """Values (n,) grouped by their labels (n,), which are small numbers from 0 up."""

    def __init__(self, values: Floats, labels: Labels) -> None:
        sizes = np.bincount(labels)
        self.values = values
        self.sizes = sizes[sizes > 0]
        self.totals = np.bincount(labels, values)[sizes > 0]
        self.n, self.count = len(values), len(self.sizes)

    @cached_property
    def typical_size(self) -> float:
        """The size of the cluster that a typical value is in."""
        return float(self.sizes @ self.sizes) / self.n

    @cached_property
    def correlation(self) -> float:
        """The correlation within clusters, by one-way analysis of variance. If nothing shows it, it is taken for 1."""
        if self.count in (1, self.n) or not np.ptp(self.values):
            return 1.0
        explained = float(self.totals @ (self.totals / self.sizes))
        between = (explained - float(self.totals.sum()) ** 2 / self.n) / (self.count - 1)
        within = (float(self.values @ self.values) - explained) / (self.n - self.count)
        total = between + ((self.n - self.typical_size) / (self.count - 1) - 1) * within
        return min(max((between - within) / total, 0.0), 1.0)

    @property
    def inflation(self) -> float:
        """What these clusters add to the design effect: Kish's (m - 1) r."""
        return (self.typical_size - 1) * self.correlation

    @property
    def effective_count(self) -> float:
        """The number of clusters, less an allowance for a few holding most of the values."""
        return math.sqrt(self.count * self.n / self.typical_size)


class Sample:
    """Outcomes (n,), each with the number of its worker and, if they are known, of its task.

    With `weights` the mean is a weighted one, and `effective_n` is Kish's number of equal values that say as much.
    """

    def __init__(
        self, values: ArrayLike, workers: ArrayLike, tasks: ArrayLike | None = None, weights: ArrayLike | None = None
    ) -> None:
        self.values: Floats = np.asarray(values, dtype=float)
        self.worker_of: Labels = np.asarray(workers, dtype=np.intp)
        self.task_of = None if tasks is None else np.asarray(tasks, dtype=np.intp)
        self.by_worker = Clusters(self.values, self.worker_of)
        self.n, self.workers = len(self.values), self.by_worker.count
        self.weights: Floats = np.ones(self.n) if weights is None else np.asarray(weights, dtype=float)
        self.total_weight = float(self.weights.sum())
        self.mean = float((self.weights * self.values).sum()) / self.total_weight if self.n else math.nan
        self.effective_n = self.total_weight**2 / float((self.weights**2).sum()) if self.n else 0.0

    @classmethod
    def independent(cls, values: ArrayLike) -> "Sample":
        """Make a sample in which each value has a worker of its own."""
        return cls(values, np.arange(np.size(values)))

    @cached_property
    def is_binary(self) -> bool:
        """Whether every value is 1 or 0."""
        return bool(((self.values == 0) | (self.values == 1)).all())


def repeat_enough(tasks: Labels) -> bool:
    """Say whether some of these tasks were done more than once, and there are enough of them to cluster on."""
    return bool(FEWEST_TASKS <= np.count_nonzero(np.bincount(tasks)) < len(tasks))


def matching_weights(cells: Labels, target: Labels) -> Floats:
    """Weight values (n,) so that each cell counts for as much as it does in `target`, which has the same cells."""
    return np.asarray(np.bincount(target)[cells] / np.bincount(cells)[cells])


def crossed(workers: Labels, tasks: Labels) -> Labels:
    """Label each different pair of a worker and a task."""
    return np.unique(workers * (tasks.max() + 1) + tasks, return_inverse=True)[1]
