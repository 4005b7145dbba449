"""Designs that cross two changes: their interaction, and success against noise."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from analysis.findings.summary import Findings
from analysis.views import drawing
from analysis.views.numbers import OutcomeFormat, difference, p_clause, p_value, plain, rate
from analysis.views.section import Section
from analysis.views.style import Plot, series
from analysis.views.table import ReportTable
from analysis.views.words.labels import who

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "noise",
        "Success against noise",
        f"Success at {report.success_at}, by the injected error rate, with 95% intervals. The gap is in points.",
        ["System", "Error rate", "n", who(report), "Simulator", "Gap"],
        [
            [curve.system, plain(at.error_rate, ".0%"), at.n, rate(at), rate(at.simulator), difference(at.gap)]
            for curve in report.noise
            for at in curve.points
        ],
    )
    yield ReportTable(
        "interactions",
        "Does one change have another effect elsewhere?",
        "The interaction is the first difference minus the second; for a rate, in points.",
        ["Outcome", "First difference", "Second difference", "Interaction", "p (Holm)", "Clear"],
        [
            [
                outcome.label,
                f"{row.condition} minus {row.control}",
                f"{row.other_condition} minus {row.other_control}",
                OutcomeFormat(outcome).difference(row),
                p_value(row.p_holm),
                "yes" if row.clear else "no",
            ]
            for outcome in report.outcomes
            for row in outcome.interactions
        ],
    )


def _remarks(report: Findings) -> Iterator[str]:
    outcome = report.outcomes[0]
    for row in sorted(outcome.interactions, key=lambda row: row.p)[:1]:
        differs = "differs" if row.clear else "does not clearly differ"
        yield (
            f"The effect of “{row.condition}” against “{row.control}” {differs} "
            f"from that of “{row.other_condition}” against “{row.other_control}”: an interaction of "
            f"{OutcomeFormat(outcome).in_words(row, p_clause(row.p_holm, len(outcome.interactions)))}."
        )


def _methods(report: Findings) -> Iterator[str]:
    if report.outcomes[0].interactions:
        yield "An interaction, the difference between two such differences, was tested in the same way."


def _plots(report: Findings) -> Iterator[Plot]:
    if report.noise:
        yield Plot("noise", partial(_draw_noise, report=report), 3.2)


def _draw_noise(figure: "Figure", report: Findings) -> None:
    has_simulator = any(point.simulator for curve in report.noise for point in curve.points)
    (panels,) = figure.subplots(1, 1 + has_simulator, sharex=True, sharey=True, squeeze=False)
    levels = sorted({point.error_rate for curve in report.noise for point in curve.points})
    for number, curve in enumerate(report.noise):
        colour, marker = series(number)
        nudge = (number - (len(report.noise) - 1) / 2) * 0.012 * (levels[-1] - levels[0])  # so that bars do not overlap
        places = [point.error_rate + nudge for point in curve.points]
        label = drawing.short(curve.system)
        sides = (curve.points, [point.simulator for point in curve.points])
        for axes, rates in ((panels[0], sides[0]), (panels[-1], sides[1]))[: len(panels)]:
            axes.errorbar(places, *drawing.error_bars(rates), marker=marker, color=colour, capsize=2, label=label)
    for axes, title in zip(panels, (who(report), "Simulator"), strict=False):
        axes.set(title=title, xlabel="Injected error rate", xticks=levels)
        axes.xaxis.set_major_formatter(drawing.percentage)
        drawing.percent_axis(axes, f"Success at {report.success_at}" if axes is panels[0] else "")
    drawing.legend(figure, panels[0])


SECTION = Section("Noise and interactions", _tables, _plots, _remarks, _methods)
