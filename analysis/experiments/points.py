"""A figure's numbers: means over the repeats, with 95% intervals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from analysis.experiments.papers import METRICS
from analysis.experiments.plans import Figure
from analysis.experiments.running import Store
from dm.policies.gp import Floats

POINTS_ON_A_CURVE = 40


class Point(NamedTuple):
    figure: str
    series: str
    metric: str
    error_rate: float
    dialogues: int  # trained on by then. A point of a curve is the mean since the point before
    repeats: int
    mean: float
    low: float
    high: float


def points_of(figure: Figure, store: Store) -> Iterator[Point]:
    column = METRICS.index(figure.metric)
    for series in figure.series:
        run, results = series.run, [store.load(run) for run in series.runs]
        if figure.kind == "bars":
            windows = [(run.train, np.array([result.test[:, column] for result in results]))]
        else:
            values, width = (
                np.array([result.train[:, column] for result in results]),
                -(-run.train // POINTS_ON_A_CURVE),
            )
            windows = [(min(at + width, run.train), values[:, at : at + width]) for at in range(0, run.train, width)]
        for dialogues, window in windows:
            mean, reach = float(window.mean()), _reach(window, runs_differ=run.train > 0)
            low, high = np.clip(
                [mean - reach, mean + reach], *((0, 1) if figure.metric == "success" else (-np.inf, np.inf))
            )
            yield Point(
                figure.name, series.label, figure.metric, run.error_rate, dialogues, series.repeats, mean, low, high
            )


def _reach(values: Floats, runs_differ: bool) -> float:
    """(repeats, dialogues) -> half the interval. Each trained run has its own policy, so then the run is the unit."""
    units = values.mean(axis=1) if runs_differ and len(values) > 1 else values.ravel()
    if len(units) < 2:
        return np.inf
    return float(stdtrit(len(units) - 1, 0.975) * units.std(ddof=1) / np.sqrt(len(units)))
