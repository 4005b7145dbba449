"""Success at each stage."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.success import Success
from analysis.findings.summary import Findings
from analysis.views import drawing
from analysis.views.numbers import plain, rate
from analysis.views.section import Section
from analysis.views.style import Plot, series
from analysis.views.table import ReportTable
from analysis.views.words.answer import unjudged
from analysis.views.words.labels import condition_label, is_only_success, stage_label, stage_rates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TRIES = 8  # in the table of pass^k


def _analysed(report: Findings) -> list[tuple[str, Success]]:
    """Each condition's label and its success, if the results have success at all."""
    return [(condition_label(report, c.name), c.analysed) for c in report.conditions if report.dialogues and c.stages]


def _tables(report: Findings) -> Iterator[ReportTable]:
    conditions, has_workers = _analysed(report), report.analysed.workers is not None
    stages = [(name, stage) for name, own in conditions if own.dialogues for stage in own.stages]
    is_uneven = any(stage.n < own.stages[0].n for _, own in conditions for stage in own.stages)
    has_one_stage = all(len(own.stages) == 1 for _, own in conditions)
    yield ReportTable(
        "success",
        "Success at each stage",
        "With 95% intervals that allow for repeated workers and tasks. A stage never reached is a failure."
        + (" Some tasks have fewer stages, so a stage's rate is of those that have it." if is_uneven else "")
        + "".join(f" {sentence}" for sentence in unjudged(report)),
        ["Condition", "Dialogues", "Workers", *(label for _, own in conditions[:1] for label, _ in stage_rates(own))],
        [
            [name, own.dialogues, own.workers if has_workers else "-", *(rate(s) for _, s in stage_rates(own))]
            for name, own in conditions
        ],
        is_repeat=is_only_success(report),
    )
    tries = range(min(max((len(condition.pass_k) for condition in report.conditions), default=0), MOST_TRIES))
    yield ReportTable(
        "pass-k",
        "Succeeding every time",
        "pass^k is the chance that k tries at one task all succeed, averaged over the tasks.",
        ["Condition", *(f"pass^{k + 1}" for k in tries)],
        [
            [c.name, *(plain(c.pass_k[k] if k < len(c.pass_k) else None, ".1%") for k in tries)]
            for c in report.conditions
            if len(c.pass_k) > 1
        ],
    )
    yield ReportTable(
        "funnel",
        "The stage funnel",
        "Dialogues that reached each stage, and that passed it and every stage before it.",
        ["Condition", "Stage", "Reached", "Passed so far", "Success, given the stage before"],
        [[name, stage_label(s), s.reached, s.passed_so_far, rate(s.given_previous)] for name, s in stages],
        is_repeat=has_one_stage,
    )
    yield ReportTable(
        "thesis-table",
        "Success by stage, for a paper",
        "With 95% intervals. It is laid out as Table 4.12 of Le's thesis is.",
        ["Condition", "Stage", "Success rate", "Description"],
        [[name, s.stage, rate(s), s.description or s.name] for name, s in stages],
        is_repeat=has_one_stage,
    )


def _plots(report: Findings) -> Iterator[Plot]:
    if (conditions := _analysed(report)) and len(report.conditions[0].stages) > 1:
        yield Plot("success", partial(_draw_success, conditions=conditions), 2.9)
        yield Plot("funnel", partial(_draw_funnel, conditions=conditions), 2.6)


def _draw_success(figure: "Figure", conditions: list[tuple[str, Success]]) -> None:
    axes, count = figure.subplots(), len(conditions)
    labels = [drawing.short(label) for label, _ in stage_rates(conditions[0][1])]
    for number, (name, condition) in enumerate(conditions):
        colour, marker = series(number)
        places = np.arange(len(labels)) + (number - (count - 1) / 2) * min(0.13, 0.7 / count)
        values, arms = drawing.error_bars([found for _, found in stage_rates(condition)])
        axes.errorbar(places, values, arms, fmt=marker, color=colour, capsize=2, label=drawing.short(name))
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    drawing.percent_axis(axes, "Success")
    drawing.legend(figure, axes)


def _draw_funnel(figure: "Figure", conditions: list[tuple[str, Success]]) -> None:
    axes = figure.subplots()
    for number, (name, condition) in enumerate(conditions):
        if condition.dialogues:
            colour, marker = series(number)
            shares = [1, *(stage.passed_so_far / stage.n if stage.n else np.nan for stage in condition.stages)]
            axes.plot(shares, marker=marker, color=colour, label=drawing.short(name))
    labels = ["began", *(drawing.short(stage_label(stage)) for stage in condition.stages)]
    axes.set_xticks(range(len(labels)), labels)
    drawing.percent_axis(axes, "Passed every stage so far")
    drawing.legend(figure, axes)


SECTION = Section("Success at each stage", _tables, _plots)
