"""A figure's numbers: means over the repeats, with 95% intervals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.experiments.papers import METRICS
from analysis.experiments.plans import Chart
from analysis.experiments.running import RunStore
from analysis.statistics.estimates import Interval, rate_interval, t_interval
from analysis.statistics.samples import Floats, Sample

POINTS_ON_A_CURVE = 40


class Point(NamedTuple):
    """One point of a chart, and one row of the CSV."""

    figure: str
    series: str
    metric: str
    error_rate: float
    dialogues: int  # trained on by then. A point of a curve is the mean since the point before
    repeats: int
    mean: float
    low: float
    high: float


def points_of(chart: Chart, store: RunStore) -> Iterator[Point]:
    """Compute a chart's points from its finished runs."""
    for series in chart.series:
        run, results = series.run, [store.load(run) for run in series.runs]
        phases = [result.train if chart.kind == "curves" else result.test for result in results]
        values = np.array(phases)[:, :, METRICS.index(chart.metric)]  # (repeats, dialogues)
        count = max(min(POINTS_ON_A_CURVE, run.train // 2), 1) if chart.kind == "curves" else 1
        for window in np.array_split(np.arange(values.shape[1]), count):
            dialogues = int(window[-1]) + 1 if chart.kind == "curves" else run.train
            about = chart.name, series.label, chart.metric, run.error_rate, dialogues, series.repeats
            yield Point(*about, *_estimate(values[:, window], chart.metric == "success", is_trained=run.train > 0))


def _estimate(values: Floats, is_rate: bool, is_trained: bool) -> Interval:
    """Of (repeats, dialogues). Each trained run has a policy of its own, so the spread between runs counts too."""
    pooled = Sample.independent(values.ravel())
    mean, low, high = rate_interval(pooled) if is_rate else t_interval(pooled)
    if is_trained and len(values) > 1:
        between = t_interval(Sample.independent(values.mean(axis=1)))
        low, high = min(low, between.low), max(high, between.high)
    return Interval(mean, max(low, 0), min(high, 1)) if is_rate else Interval(mean, low, high)
