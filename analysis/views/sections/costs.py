"""The survey, and what a success cost."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.summary import Findings
from analysis.findings.survey import ChoiceCounts, QuestionAnswers
from analysis.results.measures import MINUTES
from analysis.views import drawing
from analysis.views.numbers import mean, plain
from analysis.views.section import Section
from analysis.views.style import GREY, Plot
from analysis.views.table import ReportTable
from analysis.views.words.labels import at_random

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "survey",
        "The survey",
        "A choice that declines to answer is counted, but has no score." + at_random(report),
        ["Question", "Condition", "Answers", "Scored", "Mean score", "Scale"],
        [
            [question.label, row.condition, sum(row.counts), row.n, mean(row, 2), _scale(question)]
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
        f"At {report.success_at}. Each success includes a share of the failed and excluded dialogues. "
        + ("Simulated workers type at once, so minutes say nothing. " if MINUTES.name in report.meaningless else "")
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
        pools_all=True,
    )


def _scale(question: QuestionAnswers) -> str:
    """Its two ends, each with its words unless they only repeat the score."""
    scored = sorted(
        (score, choice) for score, choice in zip(question.scores, question.choices, strict=True) if score is not None
    )
    ends = scored[:1] + scored[1:][-1:]
    return " to ".join(choice if choice.startswith(f"{score:g}") else f"{score:g} ({choice})" for score, choice in ends)


def _plots(report: Findings) -> Iterator[Plot]:
    if report.survey:
        height = sum(0.75 + 0.26 * len(question.conditions) for question in report.survey)
        yield Plot("survey", partial(_draw_survey, report=report), height)


def _draw_survey(figure: "Figure", report: Findings) -> None:
    """Questions with the same choices share a panel."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    scales: dict[tuple[str, ...], list[QuestionAnswers]] = {}
    for question in report.survey:
        scales.setdefault(tuple(question.choices), []).append(question)
    panels = figure.subplots(len(scales), squeeze=False, height_ratios=[len(own) + 0.5 for own in scales.values()])
    for axes, (choices, questions) in zip(panels[:, 0], scales.items(), strict=True):
        heading = ChoiceCounts(condition="", counts=[0] * len(choices), n=0, mean=None, low=None, high=None)
        rows = [row for question in questions for row in [heading, *question.conditions]]
        shades = colormaps["PuOr"](np.linspace(0.2, 0.85, len(choices)))
        parts = [
            (
                drawing.short(choice),
                GREY if questions[0].scores[at] is None else to_hex(shades[at]),
                [row.counts[at] / max(sum(row.counts), 1) for row in rows],
            )
            for at, choice in enumerate(choices)
        ]
        drawing.stacked_bars(axes, [row.condition for row in rows], parts)
        for at, question in enumerate(questions):
            axes.text(0, at * len(rows) / len(questions) + 0.35, drawing.short(question.label, 110), weight="bold")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(len(choices), 5))
        axes.grid(False)
        axes.spines["left"].set_visible(False)


SECTION = Section("Survey, time and cost", _tables, _plots)
