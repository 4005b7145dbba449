"""Sparse GP-Sarsa, as Bayesian linear regression.

The thesis's model is r = H Q + noise, with covariance sigma^2 H H^T. For a finished episode H is invertible,
so this is y = Q + independent noise, where y = H^-1 r holds each step's discounted return. With the
dictionary's Gram matrix K = L L^T and phi(x) = L^-1 k(x), Q(x) is phi(x) . w with w ~ N(0, I), and an
episode is a few rank-one updates to the posterior of w.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.blas import dtrsv

Floats = NDArray[np.float64]

SETTINGS = ("actions", "gamma", "sigma", "nu", "p", "sigma_k", "kernel", "max_points")


class _Block(NamedTuple):
    """A dictionary of m points and the posterior over their weights. Updates make a new block."""

    points: Floats  # (m, F)
    acts: NDArray[np.int64]  # (m,)
    chol: Floats  # (m, m): L
    mean: Floats  # (m,)
    covariance: Floats  # (m, m)


_EMPTY = _Block(np.empty((0, 0)), np.empty(0, np.int64), np.empty((0, 0)), np.empty(0), np.empty((0, 0)))


class GPSarsa:
    """A posterior over Q(x, a), for features x and `actions` discrete acts.

    The kernel is p^2 exp(-|x - y|^2 / (2 sigma_k^2)), times (or, with "sum", plus) the delta kernel on acts.
    A point joins the dictionary when its residual variance is above `nu`, up to `max_points` (shared equally
    between acts under the product kernel). Past that, learning goes on through the points that are there.
    """

    def __init__(
        self,
        actions: int,
        gamma: float = 0.9,
        sigma: float = 5.916,
        nu: float = 0.015,
        p: float = 4,
        sigma_k: float = 5,
        kernel: str = "product",
        max_points: int = 2000,
    ) -> None:
        if kernel not in ("product", "sum"):
            raise ValueError(f"kernel is {kernel!r}; it must be 'product' or 'sum'.")
        if min(actions, sigma, p, sigma_k) <= 0 or nu < 0 or not 0 <= gamma <= 1:
            raise ValueError("actions, sigma, p and sigma_k must be above 0, nu at least 0, and gamma from 0 to 1.")
        self.actions, self.gamma, self.sigma, self.nu = actions, gamma, sigma, nu
        self.p, self.sigma_k, self.kernel, self.max_points = p, sigma_k, kernel, max_points
        # Under the product kernel acts are independent, so each has a small block of its own.
        self._blocks = [_EMPTY] * (actions if kernel == "product" else 1)
        self._prior_variance = p**2 + (kernel == "sum")

    @property
    def dictionary_size(self) -> int:
        return sum(len(block.acts) for block in self._blocks)

    def predict(self, x: ArrayLike, acts: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """(F,) -> the mean and variance of Q(x, a), each (actions,); or only for these `acts`."""
        point, moments = np.asarray(x, dtype=float), []
        for act in range(self.actions) if acts is None else acts:
            block = self._blocks[act % len(self._blocks)]
            phi = self._phi(block, point, act)
            variance = self._prior_variance + phi.dot(block.covariance.dot(phi) - phi)
            moments.append((phi.dot(block.mean), max(variance, 0)))
        means, variances = np.array(moments, dtype=float).T
        return means, variances

    def learn(self, features: ArrayLike, actions: ArrayLike, rewards: ArrayLike) -> None:
        """Learn from one whole episode: (T, F), (T,), (T,)."""
        points, acts = np.asarray(features, dtype=float), np.asarray(actions, dtype=int)
        returns = np.array(rewards, dtype=float)
        if points.ndim != 2 or not acts.shape == returns.shape == points.shape[:1]:
            raise ValueError(f"Expected shapes (T, F), (T,), (T,); got {points.shape}, {acts.shape}, {returns.shape}.")
        if not (np.isfinite(points).all() and np.isfinite(returns).all() and set(acts) <= set(range(self.actions))):
            raise ValueError(f"Features and rewards must be finite, and actions from 0 to {self.actions - 1}.")
        for t in reversed(range(len(returns) - 1)):
            returns[t] += self.gamma * returns[t + 1]
        for point, act, y in zip(points, acts, returns, strict=True):
            self.observe(point, act, y)

    def observe(self, x: ArrayLike, act: int, y: float) -> float:
        """Learn from one noisy sight of Q(x, act), and give its new mean."""
        point, index = np.asarray(x, dtype=float), act % len(self._blocks)
        block = self._blocks[index]
        phi = self._phi(block, point, act)
        residual = self._prior_variance - phi.dot(phi)
        # Below 1e-10 of the prior variance a residual is rounding error, whatever `nu` allows.
        is_new = residual > max(self.nu, 1e-10 * self._prior_variance)
        if is_new and len(block.acts) < self.max_points // len(self._blocks):
            phi = np.append(phi, sqrt(residual))
            block = _grown(block, point, act, phi)
        spread = block.covariance.dot(phi)
        variance = float(phi.dot(spread)) + self.sigma**2
        mean = block.mean + spread * ((y - phi.dot(block.mean)) / variance)
        spread /= sqrt(variance)
        self._blocks[index] = _Block(
            block.points, block.acts, block.chol, mean, block.covariance - spread[:, None] * spread
        )
        return float(phi.dot(mean))

    def copy(self) -> "GPSarsa":
        """A learner that goes its own way from here. It is cheap: blocks are shared until they change."""
        twin = copy(self)
        twin._blocks = list(self._blocks)
        return twin

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        arrays = {f"{prefix}{name}": np.array(getattr(self, name)) for name in SETTINGS}
        for index, block in enumerate(self._blocks):
            arrays |= {f"{prefix}{index}.{name}": array for name, array in block._asdict().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "GPSarsa":
        gp = cls(**{name: arrays[f"{prefix}{name}"].item() for name in SETTINGS})
        gp._blocks = [
            _Block(*(arrays[f"{prefix}{index}.{name}"] for name in _Block._fields)) for index in range(len(gp._blocks))
        ]
        return gp

    def _phi(self, block: _Block, x: Floats, act: int) -> Floats:
        if not len(block.acts):
            return block.mean
        offsets = block.points - x
        k = self.p**2 * np.exp(np.vecdot(offsets, offsets) / (-2 * self.sigma_k**2))  # equation 4.6
        if self.kernel == "sum":
            k += block.acts == act  # equation 4.4
        phi: Floats = dtrsv(block.chol.T, k, trans=1)  # solve_triangular spends far longer on its checks
        return phi


def _grown(block: _Block, x: Floats, act: int, phi: Floats) -> _Block:
    """The block with one more point, whose weight is still at its prior."""
    chol, covariance = np.pad(block.chol, (0, 1)), np.pad(block.covariance, (0, 1))
    chol[-1], covariance[-1, -1] = phi, 1
    points = np.vstack([block.points.reshape(-1, len(x)), x])
    return _Block(points, np.append(block.acts, act), chol, np.append(block.mean, 0), covariance)
