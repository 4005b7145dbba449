"""Sparse GP-Sarsa, as Bayesian linear regression.

The thesis's model is r = H Q + noise, with covariance sigma^2 H H^T. For a finished episode H is invertible,
so this is y = Q + independent noise, where y = H^-1 r holds each step's discounted return. With the
dictionary's Gram matrix K = L L^T and phi(x) = L^-1 k(x), Q(x) is phi(x) . w with w ~ N(0, I), and an
episode is a few rank-one updates to the posterior of w.
"""

from collections.abc import Sequence
from copy import copy
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from dm.files.archives import Arrays, floats
from dm.pipeline.policies.returns import returns

Floats = NDArray[np.float64]


class _Block(NamedTuple):
    """A dictionary of m points and the posterior over their weights. Updates make a new block."""

    points: Floats  # (m, F)
    acts: NDArray[np.int64]  # (m,)
    chol: Floats  # (m, m): L
    mean: Floats  # (m,)
    covariance: Floats  # (m, m)


_EMPTY = _Block(np.empty((0, 0)), np.empty(0, np.int64), np.empty((0, 0)), np.empty(0), np.empty((0, 0)))


class GPSarsa:
    """Sparse GP-Sarsa: a posterior over Q(x, a), for features x and discrete acts a.

    The kernel is p^2 exp(-|x - y|^2 / (2 sigma_k^2)), times (or, with "sum", plus) the delta kernel on acts.

    Args:
        actions: How many acts there are.
        gamma: The discount.
        sigma: The standard deviation of the noise in a return.
        nu: The residual variance above which a point joins the dictionary.
        p: The Gaussian kernel's scale.
        sigma_k: Its width.
        kernel: "product" or "sum".
        max_points: The dictionary's cap, shared equally between acts under the product kernel. Past it, learning
            goes on through the points that are there.

    Example:
        q = GPSarsa(actions=2)
        q.learn(features=[[0.1], [0.9]], actions=[0, 1], rewards=[-1, 19])
        means, variances = q.predict([0.9])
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
        if not (all(value > 0 for value in (actions, sigma, p, sigma_k)) and nu >= 0 and 0 <= gamma <= 1):
            raise ValueError("actions, sigma, p and sigma_k must be above 0, nu at least 0, and gamma from 0 to 1.")
        if max_points < actions:
            raise ValueError(f"max_points is {max_points}; it must allow a point for each of the {actions} actions.")
        self.actions = actions
        self.gamma = gamma
        self.sigma = sigma
        self.nu = nu
        self.p = p
        self.sigma_k = sigma_k
        self.kernel = kernel
        self.max_points = max_points
        # Under the product kernel acts are independent, so each has a small block of its own.
        self._blocks = [_EMPTY] * (actions if kernel == "product" else 1)
        self._points, self._starts = _pooled(self._blocks)
        self._prior_variance = p**2 + (kernel == "sum")

    @property
    def dictionary_size(self) -> int:
        """How many points the dictionary holds."""
        return len(self._points)

    def predict(self, x: ArrayLike, acts: Sequence[int] | None = None) -> tuple[Floats, Floats]:
        """Give the mean and variance of Q(x, a): (F,) -> (actions,), (actions,); or only for these `acts`."""
        k = self._gaussian(self._points, self._point(x))
        means = []
        variances = []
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
        point, index = self._point(x), act % len(self._blocks)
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
        """Copy the posterior. It is cheap: blocks are shared until they change."""
        twin = copy(self)
        twin._blocks = list(self._blocks)
        return twin

    def to_arrays(self, prefix: str) -> Arrays:
        """Give what it has learnt, without its settings, as arrays whose names begin with `prefix`."""
        return {
            f"{prefix}{index}.{name}": array
            for index, block in enumerate(self._blocks)
            for name, array in block._asdict().items()
        }

    def with_arrays(self, arrays: Arrays, prefix: str, features: int) -> "GPSarsa":
        """Make a copy that has learnt what `to_arrays` gave."""
        gp = self.copy()
        gp._blocks = [_read_block(arrays, f"{prefix}{index}.", features) for index in range(len(self._blocks))]
        gp._points, gp._starts = _pooled(gp._blocks)
        return gp

    def _point(self, x: ArrayLike) -> Floats:
        point = np.asarray(x, dtype=float)
        if len(self._points) and point.shape != self._points.shape[1:]:
            raise ValueError(f"Expected features of shape {self._points.shape[1:]}, as before; got {point.shape}.")
        return point

    def _gaussian(self, points: Floats, x: Floats) -> Floats:
        """Equation 4.6: (m, F), (F,) -> (m,)"""
        offsets = points - x if len(points) else points
        k: Floats = self.p**2 * np.exp(np.vecdot(offsets, offsets) / (-2 * self.sigma_k**2))
        return k

    def _phi(self, block: _Block, gaussian: Floats, act: int) -> Floats:
        k = gaussian + (block.acts == act) if self.kernel == "sum" else gaussian  # equation 4.4
        # solve_triangular spends far longer on its checks.
        return scipy.linalg.blas.dtrsv(block.chol.T, k, trans=1) if len(k) else k


def _read_block(arrays: Arrays, prefix: str, features: int) -> _Block:
    if not (m := len(acts := arrays[f"{prefix}acts"].astype(np.int64, casting="safe").ravel())):
        return _EMPTY
    shapes = {"points": (m, features), "chol": (m, m), "mean": (m,), "covariance": (m, m)}
    block = _Block(acts=acts, **{name: floats(arrays, f"{prefix}{name}", *shape) for name, shape in shapes.items()})
    if not (block.chol.diagonal() > 0).all():
        raise ValueError(f"{prefix}chol is not a Cholesky factor")
    return block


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
