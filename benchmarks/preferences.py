"""The coverage of a preference's intervals, in simulated studies where order sways workers and drop-outs unbalance it.

python -m benchmarks.preferences [STUDIES]
"""

import sys
from itertools import permutations
from typing import NamedTuple

import numpy as np

from analysis.statistics.differences import Difference
from analysis.statistics.estimates import mean_interval
from analysis.statistics.preferences import order_corrected
from analysis.statistics.samples import Sample


class Design(NamedTuple):
    """A study's size, and how its workers choose: by a Luce model, with these log-odds."""

    workers: int
    conditions: int = 2
    tasks: int = 2
    effect: float = 0.0  # of the second condition
    recency: float = 1.0  # of the last chat against the first
    imbalance: float = 3.0  # how many times as likely a finisher is to have met the second condition last
    ties: float = 0.1


DESIGNS = [
    Design(workers, conditions, tasks, effect, imbalance=imbalance)
    for workers in (20, 60, 200)
    for conditions, tasks in ((2, 2), (2, 4), (3, 3))
    for effect, imbalance in ((0, 1), (0, 3), (1, 1), (1, 3))
]


def coverage(design: Design, studies: int, rng: np.random.Generator) -> tuple[float, float, float]:
    """Give how often the intervals hold the true share and difference, and the same for an uncorrected difference."""
    workers, count, tasks = design[:3]
    orders = np.array([order * (tasks // count) for order in permutations(range(count))])
    odds = np.exp(design.effect * (orders == 1) + design.recency * np.linspace(0, 1, tasks))
    chances = odds / odds.sum(axis=1, keepdims=True)
    expected = (design.ties / tasks + (1 - design.ties) * chances) * tasks / count
    control, share = (expected[orders == condition].mean() for condition in (0, 1))
    finishing = np.where(orders[:, -1] == 1, design.imbalance, 1)
    worker, position = np.divmod(np.arange(workers * tasks), tasks)
    held = []
    for _ in range(studies):
        met = rng.choice(len(orders), workers, p=finishing / finishing.sum())
        votes = np.where(rng.random((workers, 1)) < design.ties, 1 / tasks, rng.multinomial(1, chances[met]))
        raw, condition = votes.ravel() * tasks / count, orders[met].ravel()
        if np.isnan(corrected := order_corrected(raw, condition, position, worker)).all():
            continue
        ours, theirs, raw_ours, raw_theirs = (
            Sample(values[rows := (condition == one) & ~np.isnan(values)], worker[rows])
            for values in (corrected, raw)
            for one in (1, 0)
        )
        found = (
            mean_interval(ours, (0, 1)),
            *(Difference(*two, step=1).interval() for two in ((ours, theirs), (raw_ours, raw_theirs))),
        )
        truths = share, share - control, share - control
        held.append([one.low <= truth <= one.high for one, truth in zip(found, truths, strict=True)])
    of_share, of_difference, uncorrected = np.mean(held, axis=0)
    return of_share, of_difference, uncorrected


if __name__ == "__main__":
    studies, rng = int(sys.argv[1]) if sys.argv[1:] else 1000, np.random.default_rng(1)
    print("workers conditions tasks effect imbalance | share difference uncorrected")
    for design in DESIGNS:
        print(*design[:4], design.imbalance, "|", *(f"{held:.1%}" for held in coverage(design, studies, rng)))
