"""Fit the Bayesian tracker's view of an N-best list to the noise: python -m benchmarks.channel"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from dm import Item
from dm.chance import stream
from dm.pipeline.trackers.bayes import list_features
from simulator import Scenario
from simulator.noise.channel import Channel

ERROR_RATES = (0.15, 0.3, 0.5)
LISTS = 30_000  # at each rate

Sample = list[tuple[tuple[float, float, float], int]]  # a list's features, and where the truth was


def log_odds(sample: Sample) -> list[list[float]]:
    """Multinomial logistic regression, against outcome 0."""
    features, outcomes = map(np.array, zip(*sample, strict=True))

    def loss(weights: NDArray[np.float64]) -> float:
        scores = np.pad(features @ weights.reshape(-1, 3).T, ((0, 0), (1, 0)))
        return float(-log_softmax(scores, axis=1)[np.arange(len(outcomes)), outcomes].mean())

    return list(minimize(loss, np.zeros(3 * outcomes.max())).x.reshape(-1, 3).round(2).tolist())


def heard(truth: Item) -> list[tuple[list[Item], tuple[float, float, float]]]:
    simulation, rng = Scenario().load(), stream(1000, "channel")
    lists = []
    for error_rate in ERROR_RATES:
        channel = Channel(simulation.domain, error_rate, simulation.metadata.noise)
        for _ in range(LISTS):
            (first, top), *rest = sorted(channel.hear([truth], rng).nbest, key=lambda hypothesis: -hypothesis.score)
            lists.append(([first, *(item for item, _ in rest)], list_features(top, sum(score for _, score in rest))))
    return lists


if __name__ == "__main__":
    value, yes = Item("inform", "departure_time", "08:00"), Item("affirm")
    values = [(len(items), (x, 1 if items[0] == value else 2 * (value in items))) for items, x in heard(value)]
    print("TOP_OF_ONE", log_odds([row for length, row in values if length == 1]))
    print("TOP_OF_SEVERAL, LOWER", log_odds([row for length, row in values if length > 1]))
    print("YES_OR_NO", log_odds([(x, int(items[0] == yes)) for items, x in heard(yes)]))
