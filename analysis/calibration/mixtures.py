"""Maximum likelihood for chances that are seen only through their effects, by expectation maximisation."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space
from scipy.sparse import csr_array
from scipy.special import logsumexp

from dm.chance import stream
from dm.pipeline.policies.gp import Floats

Choice = tuple[Hashable, Hashable]  # a distribution's name, and one of its outcomes

SMOOTHING = 2  # the starting chances weigh as much as this many observations
ITERATIONS = 2000
MOST_CLASSES = 3
CLASS_ITERATIONS, CLASS_STARTS = 200, 3


class Explanation(NamedTuple):
    """One way in which an observation could have come about."""

    choices: tuple[Choice, ...]
    weight: float = 1


Observation = tuple[Explanation, ...]


class Fit(NamedTuple):
    """The estimate of one chance."""

    chance: float
    error: float  # the standard error
    draws: float  # how often its distribution was drawn from


class LatentClass(NamedTuple):
    """One kind of person in a mixture."""

    share: float
    chances: dict[Choice, float]


class _Model:
    """N distinct observations with E explanations in all, each a product of some of K chances."""

    def __init__(self, start: Mapping[Choice, float], patterns: Collection[Observation]) -> None:
        column = {choice: at for at, choice in enumerate(start)}
        explanations = [(at, explanation) for at, pattern in enumerate(patterns) for explanation in pattern]
        self.uses = _counts([[column[choice] for choice in e.choices] for _, e in explanations], len(column))  # (E, K)
        self.explains = _counts([[at] for at, _ in explanations], len(patterns))  # (E, N)
        self.log_weight = np.log([[e.weight] for _, e in explanations])
        self.together = np.array([[one == other for other, _ in start] for one, _ in start], float)  # (K, K)
        self.prior = SMOOTHING * np.array([[chance] for chance in start.values()]) + 1e-3

    def expect(self, chances: Floats) -> tuple[Floats, Floats]:
        """For C sets of chances, (K, C): each observation's likelihood, and each explanation's share of that."""
        likelihood = np.exp(self.uses @ np.log(chances) + self.log_weight) + 1e-300
        whole = np.asarray(self.explains.T @ likelihood)
        return whole, likelihood / np.asarray(self.explains @ whole)

    def maximise(self, share: Floats, seen: Floats) -> tuple[Floats, Floats]:
        """From how often each observation was seen, (N, C): the count of each choice, and the chances that suit."""
        counts = np.asarray(self.uses.T @ (share * (self.explains @ seen)))
        return counts, (counts + self.prior) / (self.together @ (counts + self.prior))


def fit(start: Mapping[Choice, float], observations: Sequence[Observation]) -> dict[Choice, Fit]:
    """Estimate every chance, smoothed towards its value in `start`."""
    patterns = Counter(observations)
    model = _Model(start, patterns)
    seen = np.array([[count] for count in patterns.values()], float)
    together = model.together
    fitted = 1 / together.sum(axis=1, keepdims=True)
    for _ in range(ITERATIONS):
        before, share = fitted, model.expect(fitted)[1]
        counts, fitted = model.maximise(share, seen)
        if np.abs(fitted - before).max() < 1e-6:
            break

    # Fisher's information, from each observation's score, along the directions that keep every sum at 1.
    chances, draws = fitted[:, 0], together @ counts[:, 0]
    scores = csr_array(model.explains.T @ (model.uses * share)).toarray() / chances
    scores -= (scores * chances) @ together
    information = scores.T @ (scores * seen) + np.diag(SMOOTHING / chances)
    free = null_space(together)
    variance = np.diag(free @ np.linalg.solve(free.T @ information @ free, free.T))
    errors = np.maximum(np.sqrt(np.abs(variance)), 1 / (draws + SMOOTHING))  # a chance near 0 is no surer than this
    return dict(zip(start, map(Fit, chances.tolist(), errors.tolist(), draws.tolist()), strict=True))


def fit_classes(
    pooled: Mapping[Choice, float], people: Sequence[Sequence[Observation]], varying: Collection[Hashable]
) -> list[LatentClass]:
    """Split people into classes that differ in the `varying` distributions, largest first.

    The number of classes is the one with the best Bayesian information criterion, and is often 1.
    """
    numbers: dict[Observation, int] = {}
    rows = [[numbers.setdefault(observation, len(numbers)) for observation in person] for person in people]
    model, seen = _Model(pooled, numbers), _counts(rows, len(numbers))
    common = np.array([[chance] for chance in pooled.values()])
    varies = np.array([[n in varying] for n, _ in pooled])
    parameters = varies.sum() - len(varying) + 1  # of each class

    def attempt(classes: int, start: int) -> tuple[float, Floats, Floats]:
        chances = common.repeat(classes, axis=1)
        membership = stream(start, "classes").dirichlet([0.3] * classes, len(people))
        share, score = model.expect(chances)[1], -np.inf
        for _ in range(CLASS_ITERATIONS):
            chances = np.where(varies, model.maximise(share, np.asarray(seen.T @ membership))[1], common)
            likelihood, share = model.expect(chances)
            joint = seen @ np.log(likelihood) + np.log(membership.mean(axis=0) + 1e-9)
            each = logsumexp(joint, axis=1, keepdims=True)
            membership = np.exp(joint - each)
            before = score
            score = each.sum()
            if abs(score - before) < 1e-4 * len(people):
                break
        return score - classes * parameters * np.log(len(people)) / 2, membership.mean(axis=0), chances

    best = attempt(1, 0)
    for classes in range(2, MOST_CLASSES + 1):
        larger = max((attempt(classes, start) for start in range(CLASS_STARTS)), key=lambda found: found[0])
        if larger[0] <= best[0]:
            break
        best = larger
    _, shares, chances = best
    order = np.argsort(-shares)
    return [LatentClass(float(shares[at]), dict(zip(pooled, chances[:, at].tolist(), strict=True))) for at in order]


def _counts(rows: Sequence[Sequence[int]], width: int) -> "csr_array[np.float64]":
    """How often each row lists each column."""
    at = np.repeat(np.arange(len(rows)), [len(row) for row in rows]).astype(int)
    columns = np.array([column for row in rows for column in row], int)
    return csr_array((np.ones(len(at)), (at, columns)), shape=(len(rows), width))
