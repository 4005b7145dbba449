"""A figure's numbers: means over the repeats, with 95% intervals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.experiments.papers import METRICS
from analysis.experiments.plans import Figure
from analysis.experiments.running import Store
from analysis.statistics.estimates import Sample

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
    for series in figure.series:
        run, results = series.run, [store.load(run) for run in series.runs]
        phases = [result.test if figure.kind == "bars" else result.train for result in results]
        values = np.array(phases)[:, :, METRICS.index(figure.metric)]  # (repeats, dialogues)
        count = 1 if figure.kind == "bars" else max(min(POINTS_ON_A_CURVE, run.train // 2), 1)
        for window in np.array_split(np.arange(values.shape[1]), count):
            # Each trained run has a policy of its own, so its dialogues resemble each other as a worker's do.
            seen, runs = values[:, window].ravel(), np.repeat(np.arange(series.repeats), len(window))
            sample = Sample(seen, runs) if run.train and series.repeats > 1 else Sample.independent(seen)
            dialogues = run.train if figure.kind == "bars" else int(window[-1]) + 1
            about = figure.name, series.label, figure.metric, run.error_rate, dialogues, series.repeats
            yield Point(*about, *(sample.rate() if figure.metric == "success" else sample.average()))
