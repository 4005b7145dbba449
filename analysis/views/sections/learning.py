"""What was learnt, and when."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from analysis.findings.summary import Findings
from analysis.views import drawing
from analysis.views.numbers import rate
from analysis.views.section import Section
from analysis.views.style import Plot, series
from analysis.views.table import ReportTable
from analysis.views.words.labels import stage_rates

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tables(report: Findings) -> Iterator[ReportTable]:
    phases = [(c, phase, part) for c in report.conditions for phase, part in c.phases.items()]
    yield ReportTable(
        "phases",
        "Learning and frozen phases",
        "A policy that is learning is a moving target, so those rates are descriptive.",
        ["Condition", "Phase", "Dialogues", *(label for *_, part in phases[:1] for label, _ in stage_rates(part))],
        [[c.name, phase, part.dialogues, *(rate(s) for _, s in stage_rates(part))] for c, phase, part in phases],
        pools_all=True,
    )
    yield ReportTable(
        "episodes",
        "Episodes",
        "An episode is what one goal teaches the policy. One is skipped after a fault on the server, or when "
        "the worker named none of the card's values.",
        ["Condition", "Learnt", "Skipped"],
        [[c.name, c.episodes_learnt or 0, c.episodes_skipped or 0] for c in report.conditions if c.phases and c.curve],
    )


def _plots(report: Findings) -> Iterator[Plot]:
    if any(c.phases and c.curve and len(c.curve.points) > 1 for c in report.conditions):
        yield Plot("phases", partial(_draw_learning, report=report), 3)


def _draw_learning(figure: "Figure", report: Findings) -> None:
    panels = {"success": f"Success at {report.success_at}", "reward": "Reward", "turns": "User turns"}
    for axes, (key, title) in zip(figure.subplots(1, 3, squeeze=False)[0], panels.items(), strict=True):
        for number, condition in enumerate(report.conditions):
            if not condition.curve or len(condition.curve.points) < 2:
                continue
            colour, marker = series(number)
            points, label = condition.curve.points, drawing.short(condition.name)
            places = [point.dialogue for point in points]
            values, (below, above) = drawing.error_bars([getattr(point, key) for point in points])
            label += f" (the last {condition.curve.window:,})"
            axes.plot(places, values, color=colour, marker=marker, markevery=0.25, markersize=4, label=label)
            axes.fill_between(places, values - below, values + above, color=colour, alpha=0.13, linewidth=0)
            if {"learning", "frozen"} <= (phases := condition.phases).keys():
                axes.axvline(phases["learning"].dialogues, color=colour, linestyle=":", label="frozen from here")
        axes.set(title=title, xlabel="Dialogues so far")
        axes.locator_params("x", nbins=4, integer=True)
        axes.locator_params("y", nbins=5)
        axes.grid(axis="y")
    drawing.percent_axis(figure.axes[0], "")
    drawing.legend(figure, figure.axes[0])


SECTION = Section("Learning", _tables, _plots)
