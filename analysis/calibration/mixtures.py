"""Maximum likelihood for chances that are seen only through their effects, by expectation maximisation."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.sparse import csr_array

Choice = tuple[Hashable, Hashable]  # a distribution's name, and one of its outcomes

SMOOTHING = 2  # the starting chances weigh as much as this many observations
ITERATIONS = 2000


class Explanation(NamedTuple):
    """One way in which an observation could have come about."""

    choices: tuple[Choice, ...]
    weight: float = 1


Observation = tuple[Explanation, ...]


class Fit(NamedTuple):
    chance: float
    error: float  # the standard error
    draws: float  # how often its distribution was drawn from


def fit(start: Mapping[Choice, float], observations: Sequence[Observation]) -> dict[Choice, Fit]:
    patterns = Counter(observations)
    column = {choice: at for at, choice in enumerate(start)}
    explanations = [(at, explanation) for at, pattern in enumerate(patterns) for explanation in pattern]
    uses = _counts([[column[choice] for choice in e.choices] for _, e in explanations], len(column))  # (E, K)
    explains = _counts([[at] for at, _ in explanations], len(patterns)).T  # (N, E)
    log_weight, seen = np.log([e.weight for _, e in explanations]), np.array(list(patterns.values()), float)
    together = np.array([[one == other for other, _ in start] for one, _ in start], float)  # (K, K)
    prior = SMOOTHING * np.array(list(start.values())) + 1e-3

    chances = 1 / together.sum(axis=1)
    for _ in range(ITERATIONS):
        likelihood = np.exp(uses @ np.log(chances) + log_weight) + 1e-300
        share = likelihood / (explains.T @ (explains @ likelihood))
        counts = uses.T @ (share * (explains.T @ seen))
        before, chances = chances, (counts + prior) / (together @ (counts + prior))
        if np.abs(chances - before).max() < 1e-6:
            break

    # Fisher's information, from each observation's score, along the directions that keep every sum at 1.
    scores = (explains @ (uses * share[:, None])).toarray() / chances
    scores -= (scores * chances) @ together
    information = scores.T @ (scores * seen[:, None]) + np.diag(SMOOTHING / chances)
    free = null_space(together)
    variance = np.diag(free @ np.linalg.solve(free.T @ information @ free, free.T))
    draws = together @ counts
    errors = np.maximum(np.sqrt(np.abs(variance)), 1 / (draws + SMOOTHING))  # a chance near 0 is no surer than this
    return dict(zip(start, map(Fit, chances.tolist(), errors.tolist(), draws.tolist()), strict=True))


def _counts(rows: Sequence[Sequence[int]], width: int) -> "csr_array[np.float64]":
    """How often each row lists each column."""
    at = np.repeat(np.arange(len(rows)), [len(row) for row in rows]).astype(int)
    columns = np.array([column for row in rows for column in row], int)
    return csr_array((np.ones(len(at)), (at, columns)), shape=(len(rows), width))
