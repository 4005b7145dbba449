"""Success at each stage."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.conditions import ConditionFindings
from analysis.findings.summary import Findings
from analysis.views import drawing
from analysis.views.numbers import rate
from analysis.views.section import Section
from analysis.views.style import Plot, series
from analysis.views.table import ReportTable
from analysis.views.words.answer import unjudged
from analysis.views.words.labels import stage_label, stage_rates

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tables(report: Findings) -> Iterator[ReportTable]:
    stages = [
        (condition, stage) for condition in report.conditions if condition.dialogues for stage in condition.stages
    ]
    yield ReportTable(
        "success",
        "Success at each stage",
        "With 95% intervals that allow for workers who did several dialogues. A stage never reached is a failure."
        + "".join(f" {sentence}" for sentence in unjudged(report)),
        ["Condition", "Dialogues", "Workers", *(label for c in report.conditions[:1] for label, _ in stage_rates(c))],
        [
            [_described(c), c.dialogues, c.workers, *(rate(found) for _, found in stage_rates(c))]
            for c in report.conditions
            if report.dialogues
        ],
    )
    yield ReportTable(
        "funnel",
        "The stage funnel",
        "Dialogues that reached each stage, and that passed it and every stage before it.",
        ["Condition", "Stage", "Reached", "Passed so far", "Success, given the stage before"],
        [[c.name, stage_label(s), s.reached, s.passed_so_far, rate(s.given_previous)] for c, s in stages],
    )
    yield ReportTable(
        "thesis-table",
        "As in the thesis's Table 4.12",
        "A policy that learnt and then froze is shown as frozen.",
        ["Condition", "Stage", "Success rate", "Description"],
        [
            [
                c.name + " (frozen)" * ("frozen" in c.phases),
                s.stage,
                rate(shown),
                s.description or s.name,
            ]
            for c in report.conditions
            for s, shown in zip(c.stages, c.phases.get("frozen", c).stages, strict=True)
            if c.dialogues
        ],
    )


def _described(condition: ConditionFindings) -> str:
    return condition.name + " (learning: descriptive)" * ("learning" in condition.phases)


def _plots(report: Findings) -> Iterator[Plot]:
    if report.dialogues:
        yield Plot("success", partial(_draw_success, report=report), 2.9)
        if len(report.conditions[0].stages) > 1:
            yield Plot("funnel", partial(_draw_funnel, report=report), 2.6)


def _draw_success(figure: "Figure", report: Findings) -> None:
    axes, count = figure.subplots(), len(report.conditions)
    labels = [drawing.short(label) for label, _ in stage_rates(report.conditions[0])]
    for number, condition in enumerate(report.conditions):
        colour, marker = series(number)
        places = np.arange(len(labels)) + (number - (count - 1) / 2) * min(0.13, 0.7 / count)
        values, arms = drawing.error_bars([found for _, found in stage_rates(condition)])
        axes.errorbar(places, values, arms, fmt=marker, color=colour, capsize=2, label=drawing.short(condition.name))
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    drawing.percent_axis(axes, "Success")
    drawing.legend(figure, axes)


def _draw_funnel(figure: "Figure", report: Findings) -> None:
    axes = figure.subplots()
    for number, condition in enumerate(report.conditions):
        if condition.dialogues:
            colour, marker = series(number)
            shares = [1, *(stage.passed_so_far / condition.dialogues for stage in condition.stages)]
            axes.plot(shares, marker=marker, color=colour, label=drawing.short(condition.name))
    labels = ["began", *(drawing.short(stage_label(stage)) for stage in condition.stages)]
    axes.set_xticks(range(len(labels)), labels)
    drawing.percent_axis(axes, "Passed every stage so far")
    drawing.legend(figure, axes)


SECTION = Section("Success", _tables, _plots)
