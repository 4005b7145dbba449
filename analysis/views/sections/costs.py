"""The survey, and what a success cost."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.summary import Findings
from analysis.findings.survey import ChoiceCounts, QuestionAnswers
from analysis.views import drawing
from analysis.views.numbers import mean, plain
from analysis.views.section import Section
from analysis.views.style import Plot
from analysis.views.table import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "survey",
        "The survey",
        "The choices are scored 1, 2, 3 and so on, in the order in which they were shown."
        + " Simulated workers choose at random." * report.simulated,
        ["Question", "Condition", "Answers", "Mean score", "Out of"],
        [
            [question.label, row.condition, row.n, mean(row), len(question.choices)]
            for question in report.survey
            for row in question.conditions
        ],
    )
    costs = {
        condition.name: condition.costs for condition in report.conditions if condition.costs and condition.dialogues
    }
    unit = next((own.currency for own in costs.values()), None)
    money = [f"Cost ({unit})", f"Cost a success ({unit})"] if unit else []
    yield ReportTable(
        "costs",
        "Time and cost for each success",
        f"At {report.primary.name}. A success also bears what went on failed and excluded dialogues. "
        + ("Costs include fees." if unit else "There is no cost, since the batches state no pay in one currency."),
        ["Condition", "Successes", "Minutes a dialogue", "Minutes a success", *money],
        [
            [
                name,
                own.successes,
                mean(own.minutes),
                plain(own.minutes_per_success, ".1f"),
                *(plain(cost, ",.2f") for cost in (own.cost, own.cost_per_success) if unit),
            ]
            for name, own in costs.items()
        ],
    )


def _plots(report: Findings) -> Iterator[Plot]:
    if report.survey:
        height = sum(0.75 + 0.26 * len(question.conditions) for question in report.survey)
        yield Plot("survey", partial(_draw_survey, report=report), height)


def _draw_survey(figure: "Figure", report: Findings) -> None:
    """Questions with the same choices share a panel."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    heading = ChoiceCounts(
        condition="", counts=[], n=0, mean=None, low=None, high=None
    )  # an empty row, to write the question in
    scales: dict[tuple[str, ...], list[QuestionAnswers]] = {}
    for question in report.survey:
        scales.setdefault(tuple(question.choices), []).append(question)
    panels = figure.subplots(len(scales), squeeze=False, height_ratios=[len(own) + 0.5 for own in scales.values()])
    for axes, (choices, questions) in zip(panels[:, 0], scales.items(), strict=True):
        rows = [row for question in questions for row in [heading, *question.conditions]]
        shades = colormaps["PuOr"](np.linspace(0.2, 0.85, len(choices)))
        parts = [
            (drawing.short(choice), to_hex(shades[at]), [row.n and row.counts[at] / row.n for row in rows])
            for at, choice in enumerate(choices)
        ]
        drawing.stacked_bars(axes, [row.condition for row in rows], parts)
        for at, question in enumerate(questions):
            axes.text(0, at * len(rows) / len(questions) + 0.35, drawing.short(question.label, 110), weight="bold")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(len(choices), 5))
        axes.grid(False)
        axes.spines.left.set_visible(False)


SECTION = Section("Survey, time and cost", _tables, _plots)
