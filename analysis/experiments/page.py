"""An experiment's figures, as one HTML file that needs nothing else."""

from collections.abc import Sequence
from functools import partial

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from analysis.experiments.plans import Chart, Experiment
from analysis.experiments.points import Point
from analysis.views.page import TEMPLATES
from analysis.views.style import SERIES, Plot, series

AXIS_LABELS = {"success": "Success", "reward": "Reward a dialogue", "turns": "Turns a dialogue"}
_HATCHES = ("", "//", "..", "xx")  # once the colours run out


def as_html(plan: Experiment, points: Sequence[Point]) -> str:
    """Draw each chart, with a table of its last points, on one page."""
    sections = []
    for chart in plan.charts:
        own = [point for point in points if point.figure == chart.name]
        plot = Plot(chart.name, partial(_draw, chart=chart, points=own), 3.2, "Simulated users")
        last = {(point.series, point.error_rate): point for point in own}
        sections.append((chart, plot.as_svg(), list(last.values())))
    template = TEMPLATES.get_template("experiment.html")
    return template.render(title=plan.title, sections=sections, labels=AXIS_LABELS)


def _draw(canvas: matplotlib.figure.Figure, chart: Chart, points: list[Point]) -> None:
    axes = canvas.subplots()
    by_series: dict[str, list[Point]] = {}
    for point in points:
        by_series.setdefault(point.series, []).append(point)
    (_bars if chart.kind == "bars" else _curves)(axes, by_series)
    axes.set_ylabel(AXIS_LABELS[chart.metric])
    if chart.metric == "success":
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _curves(axes: Axes, by_series: dict[str, list[Point]]) -> None:
    for number, (label, points) in enumerate(by_series.items()):
        colour, marker = series(number)
        x, mean, low, high = np.array([(p.dialogues, p.mean, p.low, p.high) for p in points]).T
        every = (number % 4, 4) if len(points) > 10 else 1
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
        axes.plot(x, mean, color=colour, marker=marker, markevery=every, markersize=4, label=label)
    axes.set(xlabel="Training dialogues", xlim=(0, None))


def _bars(axes: Axes, by_series: dict[str, list[Point]]) -> None:
    width = 0.8 / len(by_series)
    for number, (label, points) in enumerate(by_series.items()):
        mean, low, high = np.array([(p.mean, p.low, p.high) for p in points]).T
        places = np.arange(len(points)) + width * (number + 0.5) - 0.4
        hatch = _HATCHES[number // len(SERIES) % len(_HATCHES)]
        axes.bar(places, mean, width, yerr=[mean - low, high - mean], color=series(number)[0], hatch=hatch, label=label)
    axes.set_xticks(range(len(points)), [f"{100 * point.error_rate:g}% errors" for point in points])
