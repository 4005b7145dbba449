"""Workers against the simulator."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.gaps import SimulatorFindings
from analysis.findings.predictions import REFERENCES
from analysis.findings.simulated_users import FEWEST_TO_RANK
from analysis.findings.success import RateBesideUsers
from analysis.findings.summary import Findings
from analysis.findings.values import Rate
from analysis.views import drawing
from analysis.views.numbers import difference, mean, plain, rate
from analysis.views.section import Section
from analysis.views.style import GREY, Plot, series
from analysis.views.table import ReportTable, TableCell
from analysis.views.words.labels import condition_label, quoted, stage_rates, who

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COMMONEST_ACTS = 7


def _gap_table(report: Findings, simulator: SimulatorFindings) -> ReportTable:
    """Where the simulator cannot play a condition, as with an outside bot, a simulated user's run stands in."""
    references, rows = REFERENCES if simulator.dialogues else (), []
    stand_ins = {c.name: user for c in report.conditions if (user := _stand_in(report, c.analysed.whole_task))}
    for c in report.conditions:
        user = stand_ins.get(c.name)
        for label, s in stage_rates(c.analysed) if simulator.dialogues or user else ():
            run = s.simulated_users.get(user or "")
            beside = [rate(run), difference(run.gap)] if run else [rate(s.simulator), difference(s.gap)]
            row: list[TableCell] = [condition_label(report, c.name), label, rate(s), *beside]
            rows.append(row + [rate(s.baselines[policy]) for policy in references])
    caption = []
    if simulator.dialogues:
        caption.append(
            f"The simulator played {simulator.dialogues:,} dialogues for each rate, on the same tasks and with the "
            f"same noise. The gap is {who(report).lower()} minus the simulator, in points. The simulator speaks in "
            "dialogue acts, not text, so the gap includes the errors of language understanding (SLU). The last three "
            "columns are other policies in the simulator."
        )
    for user in dict.fromkeys(stand_ins.values()):
        names = quoted(name for name, own in stand_ins.items() if own == user)
        caption.append(f"For {names}, the simulator is the user “{user}”, and the gap is on the tasks that both did.")
    if any(not (c.analysed.whole_task.simulator or c.name in stand_ins) for c in report.conditions):
        caption.append("A policy that the log does not hold has no rate of its own there.")
    header = ["Condition", "Stage", who(report), "Simulator", "Gap", *references]
    return ReportTable("simulator", f"{who(report)} against the simulator", " ".join(caption), header, rows)


def _stand_in(report: Findings, found: RateBesideUsers) -> str | None:
    """Choose the run that is shown in the simulator's place: the closest to people, of those that met the condition."""
    if found.simulator or report.simulated:
        return None
    ranks = {
        user.name: (max(FEWEST_TO_RANK - beside.dialogues, 0), beside.distance)
        for user in report.simulated_users
        if (beside := user.beside_people)
    }
    return min(found.simulated_users, key=lambda name: ranks.get(name, (FEWEST_TO_RANK, 0)), default=None)


def _tables(report: Findings) -> Iterator[ReportTable]:
    if not (simulator := report.simulator):
        return
    subject = who(report)
    yield _gap_table(report, simulator)
    sides = [
        (c.name, label, side)
        for c in report.conditions
        if c.behaviour and c.analysed.dialogues
        for label, side in ((subject, c.behaviour.observed), ("Simulator", c.behaviour.simulator))
        if side
    ]
    yield ReportTable(
        "behaviour",
        "Turns, reward, errors and drop-outs",
        "For each dialogue. The error rate is the share of concepts (or of words) that the noise really changed.",
        ["Condition", "Who", "User turns", "Reward", "Error rate", "Gave up a stage", "Left"],
        [
            [
                name,
                label,
                mean(side.turns),
                mean(side.reward),
                *(plain(share, ".0%") for share in (side.error_rate, side.gave_up, side.left)),
            ]
            for name, label, side in sides
        ],
    )
    peaks = {act: max(side.acts.get(act, 0) for *_, side in sides) for *_, own in sides for act in own.acts}
    acts = sorted(peaks, key=lambda act: -peaks[act])[:COMMONEST_ACTS]
    yield ReportTable(
        "user-acts",
        "The mix of user acts",
        "The commonest acts, each as a share of all that were said.",
        ["Condition", "Who", *acts],
        [[name, label, *(plain(side.acts.get(act, 0), ".0%") for act in acts)] for name, label, side in sides if acts],
    )
    ranked = zip(simulator.ranking.observed, simulator.ranking.simulator, strict=True) if simulator.ranking else ()
    yield ReportTable(
        "ranking",
        "The ranking of the conditions",
        f"By success at {report.success_at}. Equal rates are in no order, and conditions whose intervals overlap "
        "widely could change places.",
        ["Rank", subject, "Their success", "Simulator", "Its success"],
        [
            [rank, seen.condition, rate(seen), predicted.condition, rate(predicted)]
            for rank, (seen, predicted) in enumerate(ranked, 1)
        ],
    )
    if fit := simulator.calibration:
        yield ReportTable(
            "calibration",
            "The gap before and after calibration",
            f"The simulated user was fitted to {fit.fitted_on} workers, and is compared with the other "
            f"{fit.held_out} on success at {report.success_at}.",
            ["Condition", "Held out", "Gap before", "Gap after", "Their turns", "Turns before", "Turns after"],
            [
                [
                    row.condition,
                    rate(row),
                    difference(row.before.gap),
                    difference(row.after.gap),
                    *(mean(turns) for turns in (row.turns, row.before.turns, row.after.turns)),
                ]
                for row in fit.conditions
            ],
            pools_all=True,
        )


def _remarks(report: Findings) -> Iterator[str]:
    if any(user.beside_people for user in report.simulated_users):
        return  # each of those has its sentence, and the ranking is in its table
    if report.simulator and (ranking := report.simulator.ranking):
        subject = who(report).lower()
        if ranking.agrees:
            yield f"The simulator and {subject} put the conditions in the same order of success."
        elif any(pair.clear and not pair.agrees for pair in ranking.pairs):
            yield f"The simulator and {subject} put the conditions in different orders of success."
        else:
            yield f"The simulator's order of success differs only where {subject} show no clear difference."


def _plots(report: Findings) -> Iterator[Plot]:
    if report.simulator and report.simulator.dialogues:
        rows = sum(len(condition.stages) + 1 for condition in report.conditions)
        yield Plot("simulator", partial(_draw_simulator, report=report), 1 + 0.3 * rows)


def _draw_simulator(figure: "Figure", report: Findings) -> None:
    axes = figure.subplots()
    rows = [
        (f"{drawing.short(c.name)}: {drawing.short(label)}", s)
        for c in report.conditions
        for label, s in stage_rates(c.analysed)
    ]
    places = np.arange(len(rows))
    sides: list[tuple[str, list[Rate | None], float]] = [
        (who(report), [s for _, s in rows], -0.17),
        ("Simulator, same policy", [s.simulator for _, s in rows], 0.17),
    ]
    for number, (label, rates, shift) in enumerate(sides):
        colour, marker = series(number)
        values, arms = drawing.error_bars(rates)
        axes.errorbar(values, places + shift, xerr=arms, fmt=marker, color=colour, markersize=5, label=label)
    for number, policy in enumerate(REFERENCES, start=2):
        colour, marker = series(number)
        values, _ = drawing.error_bars([s.baselines[policy] for _, s in rows])
        axes.plot(values, places + 0.17, marker, color=colour, mfc="none", markersize=5, label=f"Simulator, {policy}")
    for place in places[:: len(rows) // len(report.conditions)][1:]:
        axes.axhline(place - 0.5, color=GREY, linewidth=0.5)
    drawing.label_rows(axes, [label for label, _ in rows])
    axes.set(xlim=(-0.02, 1.02), xlabel="Success")
    axes.xaxis.set_major_formatter(drawing.percentage)
    drawing.legend(figure, axes)


def _methods(report: Findings) -> Iterator[str]:
    if report.simulator and any(condition.whole_task.simulator for condition in report.conditions):
        yield (
            f"Each simulated rate is from {report.simulator.dialogues:,} dialogues with a rule-based user at "
            f"{report.simulator.level} level, on the same tasks and with the same noise."
        )


SECTION = Section("Compared with the simulator", _tables, _plots, _remarks, _methods)
