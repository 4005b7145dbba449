"""The one figure that shows whether each simulated user can be trusted."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.simulated_users import BesidePeople
from analysis.findings.summary import Findings
from analysis.findings.values import Gap, Mean
from analysis.results.measures import success_name
from analysis.views import drawing
from analysis.views.numbers import OutcomeFormat
from analysis.views.style import GREY, Plot, series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

PEOPLE = "black", "*"
ACROSS, MOST_PANELS = 5, 10  # of behaviour

Users = Mapping[str, BesidePeople]
Style = tuple[str, str]  # a colour and a marker


def trust_plot(report: Findings, users: Users) -> Plot:
    """Make the figure: gaps, differences and hard tasks above, and a small panel for each behaviour below."""
    rows = max(max(len(one.success), len(one.differences)) for one in users.values())
    heights = 1 + rows * (0.12 + 0.11 * len(users)), ceil(len(_behaviours(users)) / ACROSS) * (0.8 + 0.12 * len(users))
    return Plot("simulated-users", partial(_draw, report=report, users=users, heights=heights), sum(heights) + 0.3)


def _draw(figure: "Figure", report: Findings, users: Users, heights: tuple[float, float]) -> None:
    above, below = figure.subfigures(2, 1, height_ratios=heights, hspace=0.06, squeeze=False)[:, 0]
    drawers = [_draw_gaps]
    if any(one.differences for one in users.values()):
        drawers.append(partial(_draw_differences, form=OutcomeFormat(report.outcomes[0])))
    if any(one.difficulty.correlation is not None for one in users.values()):
        drawers.append(_draw_difficulty)
    for draw, axes in zip(drawers, panels := above.subplots(1, len(drawers), squeeze=False)[0], strict=True):
        draw(axes, users)
    _draw_behaviour(below, users)
    for label, (colour, marker) in zip(["People", *map(drawing.short, users)], _styles(users), strict=True):
        panels[0].plot([], [], marker, color=colour, label=label)
    drawing.legend(figure, panels[0])


def _styles(users: Users) -> list[Style]:
    """People's, and then each user's."""
    return [PEOPLE, *map(series, range(len(users)))]


def _behaviours(users: Users) -> list[str]:
    return list(dict.fromkeys(row.name for one in users.values() for row in one.behaviour))[:MOST_PANELS]


def _dots(
    axes: "Axes", labels: Sequence[str], sides: Sequence[Sequence[Gap | Mean | None]], styles: list[Style], scale: int
) -> None:
    """Draw each side's estimate in each row, with its interval."""
    for number, (found, (colour, marker)) in enumerate(zip(sides, styles, strict=True)):
        values, arms = drawing.error_bars(found)
        places = np.arange(len(labels)) + (number - (len(sides) - 1) / 2) * min(0.25, 0.75 / len(sides))
        size = 8 if (colour, marker) == PEOPLE else 5
        axes.errorbar(scale * values, places, xerr=scale * arms, fmt=marker, color=colour, markersize=size)
    drawing.label_rows(axes, labels)
    axes.locator_params(axis="x", nbins=4)


def _draw_gaps(axes: "Axes", users: Users) -> None:
    gaps = [{row.name: row.gap for row in one.success} for one in users.values()]
    names = list(dict.fromkeys(row.name for one in [_widest(users), *users.values()] for row in one.success))
    names = names[-1:] if len(names) == 2 else names  # a single stage is the whole task
    labels = [success_name(name).removeprefix("the ") for name in names]
    _dots(axes, labels, [[own.get(name) for name in names] for own in gaps], _styles(users)[1:], 100)
    axes.axvline(0, color="black", linewidth=1)
    axes.set(title="Gap in success", xlabel="People minus simulated, in points")


def _draw_differences(axes: "Axes", users: Users, form: OutcomeFormat) -> None:
    found = [{(row.condition, row.control): row for row in one.differences} for one in users.values()]
    theirs = {pair: row.people for own in found for pair, row in own.items()}
    theirs |= {(row.condition, row.control): row.people for row in _widest(users).differences}
    its = [[own[pair].user if pair in own else None for pair in theirs] for own in found]
    labels = [f"{drawing.short(name, 18)}\nminus {drawing.short(control, 12)}" for name, control in theirs]
    _dots(axes, labels, [list(theirs.values()), *its], _styles(users), 100 if form.is_share else 1)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set(title="Difference between conditions", xlabel=f"Primary outcome{form.in_units}")


def _draw_difficulty(axes: "Axes", users: Users) -> None:
    found = [one.difficulty for one in users.values()]
    has_halves = any(one.between_halves is not None for one in found)
    its = [one.user_with_half if has_halves else one.correlation for one in found]
    labels = [drawing.short(name, 14) for name in users]
    if has_halves:
        its, labels = [_widest(users).difficulty.between_halves, *its], ["other half", *labels]
    values = np.array(its, float)
    bars = axes.barh(range(len(values)), values, 0.5, color=[colour for colour, _ in _styles(users)][-len(values) :])
    axes.bar_label(bars, fmt="%.2f", padding=3, size=8)
    drawing.label_rows(axes, labels)
    axes.set_xlim(np.nanmin([0, *values]) - 0.35 * (values < 0).any(), 1.15)
    axes.set(
        title="Which tasks are hard", xlabel=f"Correlation with {'half of the people' if has_halves else 'people'}"
    )


def _draw_behaviour(figure: "SubFigure", users: Users) -> None:
    names = _behaviours(users)
    found = [{row.name: row for row in one.behaviour} for one in users.values()]
    theirs = {row.name: row for one in [*users.values(), _widest(users)] for row in one.behaviour}
    rows = ceil(len(names) / ACROSS)
    for at, name in enumerate(names, start=1):
        axes = figure.add_subplot(rows, ceil(len(names) / rows), at)
        its = [own.get(name) for own in found]
        _dots(axes, [""], [[theirs[name].people], *([one.user if one else None] for one in its)], _styles(users), 1)
        axes.axvline(theirs[name].people.mean or 0, color=GREY, linewidth=0.7, zorder=0)
        axes.set_title(drawing.short(theirs[name].label[0].upper() + theirs[name].label[1:], 24))
        axes.locator_params(axis="x", nbins=3)
        if not any(row.people.mean or row.user.mean for row in its if row) and not theirs[name].is_share:
            axes.set_xlim(-0.05, 1)  # nobody did it
        if theirs[name].is_share:
            axes.xaxis.set_major_formatter(drawing.percentage)


def _widest(users: Users) -> BesidePeople:
    """People are drawn once: on the tasks of the user who shares the most with them."""
    return max(users.values(), key=lambda one: one.tasks)
