"""Simulated users' runs: whether each can be trusted, and what it makes of the conditions."""

from collections.abc import Iterator

from analysis.findings.simulated_users import BesidePeople, MeasuredGap
from analysis.findings.summary import Findings
from analysis.views.numbers import NOTHING, OutcomeFormat, counted, difference, mean, plain, rate, signed
from analysis.views.section import Section
from analysis.views.sections.comparisons import OUTCOME_COLUMNS, outcome_rows
from analysis.views.style import Plot
from analysis.views.table import ReportTable, TableCell
from analysis.views.trust_plot import trust_plot
from analysis.views.words.labels import listed, stage_rates
from analysis.views.words.trust import main_gap, reported_user, user_sentences


def _compared(report: Findings) -> dict[str, BesidePeople]:
    return {user.name: user.beside_people for user in report.simulated_users if user.beside_people}


def _tables(report: Findings) -> Iterator[ReportTable]:
    users, form = _compared(report), OutcomeFormat(report.outcomes[0])
    spoiled = {user.name: sum(user.spoiled.values()) for user in report.simulated_users}
    yield ReportTable(
        "simulated-users",
        "Simulated users beside people",
        f"On the tasks that both did, with 95% intervals. The gap is people minus the user, in points of success at "
        f"{report.success_at}. The last three columns correlate tasks' success: the user's with people's, the user's "
        "with half of theirs, and one half's with the other's.",
        ["User", "Tasks", "Spoiled", "Gap", "Its winner", "r with people", "r with half", "Half with half"],
        [[name, one.tasks, spoiled[name], *_summary(report, one)] for name, one in users.items()],
    )
    yield ReportTable(
        "user-gaps",
        "Each simulated user's gap at each stage",
        "Its success is on the tasks that people did too, in their mix. The gap is people minus that, in points.",
        ["User", "Condition", "Stage", "n", "Its success", "Gap"],
        [
            [name, condition.name, label, found.n, rate(found), difference(found.gap)]
            for name in users
            for condition in report.conditions
            for label, stage in stage_rates(condition.analysed)
            if (found := stage.simulated_users.get(name))
        ],
    )
    yield ReportTable(
        "user-differences",
        "The difference between conditions, with people and with each simulated user",
        f"Condition minus control in {report.outcomes[0].label}{form.in_units}, on the tasks that both did.",
        ["User", "Condition", "Control", "With people", "With the user", "Gap"],
        [
            [name, row.condition, row.control, *map(form.difference, (row.people, row.user, row.gap))]
            for name, one in users.items()
            for row in one.differences
        ],
    )
    yield ReportTable(
        "user-behaviour",
        "How each simulated user behaves",
        "Turns and corrections are for each dialogue. “Said at once” is how much of what it took from the card was in "
        "a stage's first message. Wrong results accepted are a share of the dialogues that had one.",
        ["User", "Measure", "People", "The user", "Gap"],
        [[name, row.label, *_behaviour(row)] for name, one in users.items() for row in one.behaviour],
    )
    shown = report.simulated_users if not all(user.is_reported for user in report.simulated_users) else []
    yield ReportTable(
        "user-conditions",
        "The conditions under each simulated user",
        f"Simulated results: {report.outcomes[0].label}, over each user's own analysed dialogues.",
        ["User", *OUTCOME_COLUMNS, "Spoiled"],
        [
            [user.name, *row, count]
            for user in shown
            for own in [{"conditions": user.conditions, "comparisons": user.comparisons}]
            for row, count in zip(
                outcome_rows(report, report.outcomes[0].model_copy(update=own)), user.spoiled.values(), strict=True
            )
        ],
    )


def _summary(report: Findings, beside: BesidePeople) -> list[TableCell]:
    found = main_gap(report, beside)
    winner = beside.winner
    hard = beside.difficulty
    return [
        difference(found.gap if found else None),
        f"{winner.user} ({'the same' if winner.same else 'another'})" if winner and winner.user else NOTHING,
        *(plain(r, ".2f") for r in (hard.correlation, hard.user_with_half, hard.between_halves)),
    ]


def _behaviour(row: MeasuredGap) -> list[TableCell]:
    if row.is_share:
        return [rate(row.people), rate(row.user), difference(row.gap)]
    return [mean(row.people, 2), mean(row.user, 2), signed(row.gap, 2)]


def _plots(report: Findings) -> Iterator[Plot]:
    if users := _compared(report):
        yield trust_plot(report, users)


def _methods(report: Findings) -> Iterator[str]:
    users = [
        f"“{user.name}” ({user.model or user.function or 'rule-based'}, {counted(user.dialogues, 'dialogue')}, "
        f"and {sum(user.spoiled.values()):,} left out as spoiled)"
        for user in report.simulated_users
        if user.beside_people
    ]
    if users:
        noun = "user" if len(users) == 1 else "users"
        yield (
            f"People were compared with the simulated {noun} {listed(users)} on the tasks that "
            "both did in the same condition, weighted to people's mix of tasks, with workers and tasks as clusters."
        )


SECTION = Section("Can I trust this simulator?", _tables, _plots, user_sentences, _methods, reported_user)
