"""Sparse GP-Sarsa, as Bayesian linear regression.

The thesis's model is r = H Q + noise, with covariance sigma^2 H H^T. For a finished episode H is invertible,
so this is y = Q + independent noise, where y = H^-1 r holds each step's discounted return. With the
dictionary's Gram matrix K = L L^T and phi(x) = L^-1 k(x), Q(x) is phi(x) . w with w ~ N(0, I), and an
episode is a few rank-one updates to the posterior of w.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from itertools import accumulate
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.blas import dtrsv

from dm.policies.returns import returns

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
        self._points, self._starts = _pooled(self._blocks)
        self._prior_variance = p**2 + (kernel == "sum")

    @property
    def dictionary_size(self) -> int:
        return len(self._points)

    def predict(self, x: ArrayLike, acts: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """(F,) -> the mean and variance of Q(x, a), each (actions,); or only for these `acts`."""
        k, means, variances = self._gaussian(self._points, x), [], []
        for act in range(self.actions) if acts is None else acts:
            block = self._blocks[index := act % len(self._blocks)]
            phi = self._phi(block, k[self._starts[index] : self._starts[index + 1]], act)
            means.append(phi.dot(block.mean))
            variances.append(max(self._prior_variance + phi.dot(block.covariance.dot(phi) - phi), 0.0))
        return np.array(means), np.array(variances)

    def learn(self, features: ArrayLike, actions: ArrayLike, rewards: ArrayLike) -> None:
        """Learn from one whole episode: (T, F), (T,), (T,)."""
        points, acts = np.asarray(features, dtype=float), np.asarray(actions, dtype=int)
        earned = np.asarray(rewards, dtype=float)
        if points.ndim != 2 or not acts.shape == earned.shape == points.shape[:1]:
            raise ValueError(f"Expected shapes (T, F), (T,), (T,); got {points.shape}, {acts.shape}, {earned.shape}.")
        if not (np.isfinite(points).all() and np.isfinite(earned).all() and set(acts) <= set(range(self.actions))):
            raise ValueError(f"Features and rewards must be finite, and actions from 0 to {self.actions - 1}.")
        for point, act, y in zip(points, acts, returns(earned.tolist(), self.gamma), strict=True):
            self.observe(point, act, y)

    def observe(self, x: ArrayLike, act: int, y: float) -> float:
        """Learn from one noisy sight of Q(x, act), and give its new mean."""
        point, index = np.asarray(x, dtype=float), act % len(self._blocks)
        block = self._blocks[index]
        phi = self._phi(block, self._gaussian(block.points, point), act)
        residual = self._prior_variance - phi.dot(phi)
        # Below 1e-10 of the prior variance a residual is rounding error, whatever `nu` allows.
        is_new = residual > max(self.nu, 1e-10 * self._prior_variance)
        if is_new and len(block.acts) < self.max_points // len(self._blocks):
            phi = np.append(phi, sqrt(residual))
            block = self._blocks[index] = _grown(block, point, act, phi)
            self._points, self._starts = _pooled(self._blocks)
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
        gp._points, gp._starts = _pooled(gp._blocks)
        return gp

    def _gaussian(self, points: Floats, x: ArrayLike) -> Floats:
        """Equation 4.6: (m, F), (F,) -> (m,)"""
        offsets = points - np.asarray(x) if len(points) else points
        k: Floats = self.p**2 * np.exp(np.vecdot(offsets, offsets) / (-2 * self.sigma_k**2))
        return k

    def _phi(self, block: _Block, gaussian: Floats, act: int) -> Floats:
        k = gaussian + (block.acts == act) if self.kernel == "sum" else gaussian  # equation 4.4
        # solve_triangular spends far longer on its checks.
        return dtrsv(block.chol.T, k, trans=1) if len(k) else k


def _pooled(blocks: Sequence[_Block]) -> tuple[Floats, list[int]]:
    """Every block's points, and where each block starts among them. One call to numpy then serves all acts."""
    filled = [block.points for block in blocks if len(block.acts)]
    return np.concatenate(filled or [_EMPTY.points]), [0, *accumulate(len(block.acts) for block in blocks)]


def _grown(block: _Block, x: Floats, act: int, phi: Floats) -> _Block:
    """The block with one more point, whose weight is still at its prior."""
    chol, covariance = np.pad(block.chol, (0, 1)), np.pad(block.covariance, (0, 1))
    chol[-1], covariance[-1, -1] = phi, 1
    points = np.vstack([block.points.reshape(-1, len(x)), x])
    return _Block(points, np.append(block.acts, act), chol, np.append(block.mean, 0), covariance)
