"""The report's methods, in words. They say only what was done."""

import json
from collections.abc import Iterator

from analysis.findings.conditions import ConditionFindings
from analysis.findings.procedure import LearnerRecord, Procedure
from analysis.findings.summary import Findings
from analysis.views.numbers import counted
from analysis.views.words.answer import left_out, unjudged
from analysis.views.words.labels import listed, simulated_notice, workers
from simulator.conditions import Condition

ALGORITHMS = {
    "handcrafted": "handcrafted rules",
    "tuned": "tuned handcrafted rules",
    "random": "a random policy",
    "gpsarsa": "GP-Sarsa",
    "gpsarsa-thesis": "GP-Sarsa as in the thesis",
    "hla": "hierarchical learning automata",
    "q": "Q-learning",
    "hq": "hierarchical Q-learning",
}
FAMILIES = {"gp": "GP-Sarsa", "automata": "learning automata", "q": "Q-learning"}  # of a saved policy


def main_methods(report: Findings) -> Iterator[str]:
    """Describe the study and its analysis."""
    chosen, procedure = report.analysed, report.procedure
    if report.simulated:
        yield simulated_notice(report)
    described = [_condition(condition, procedure) for condition in report.conditions if condition.analysed.dialogues]
    people = "" if chosen.workers is None else f" from {workers(report.simulated, chosen.workers)}"
    yield (
        f"We analysed {counted(chosen.dialogues, 'dialogue')}{people} in {counted(len(described), 'condition')}: "
        f"{'; '.join(described)}."
    )
    if report.imported_from:
        yield f"The dialogues were imported from {report.imported_from}, and were not judged again."
    yield from left_out(report)
    if procedure:
        yield from () if report.simulated else _recruitment(procedure)
        yield from _design(report, procedure)
    yield from unjudged(report)
    yield from _estimates(report)
    yield from _tests(report)


def _condition(condition: ConditionFindings, procedure: Procedure | None) -> str:
    parts: list[str] = []
    if (settings := condition.settings) and procedure:
        parts += _system(settings.without_access())
        if record := procedure.learners.get(condition.name):
            parts += _training(settings, record)
        if settings.error_rate:
            parts.append(
                f"an injected error rate of {100 * settings.error_rate:g}% (confusions: {settings.confusions})"
            )
        else:
            parts.append("no injected errors")
    return f"“{condition.name}” ({', '.join([*parts, f'n = {condition.analysed.dialogues:,}'])})"


def _system(settings: Condition) -> Iterator[str]:
    yield ALGORITHMS.get(settings.policy, f"the system “{settings.policy}”")
    for kind, name in (("model", settings.model), ("function", settings.function), ("prompt in", settings.prompt)):
        if name:
            yield f"the {kind} {name}"
    if settings.settings:
        yield f"with the settings {json.dumps(settings.settings, ensure_ascii=False, default=str)}"


def _training(settings: Condition, record: LearnerRecord) -> Iterator[str]:
    if settings.policy not in ALGORITHMS:
        yield f"trained by {FAMILIES.get(record.family, record.family)}"
    pretraining = ["by a prior fitted to simulated users"] if record.fitted_prior else []
    if record.pretraining_episodes:
        pretraining.append(f"on {counted(record.pretraining_episodes, 'episode')}")
    yield f"pre-trained {listed(pretraining)}" if pretraining else "with no pre-training"
    if not record.dialogues_learnt:
        yield "which learnt nothing in the study"
        return
    source = "the judge's verdict" if settings.reward == "judge" else "the worker's opinion"
    yield f"which learnt from {counted(record.dialogues_learnt, 'dialogue')} with {source} as its reward" + (
        "" if settings.learns_after(record.dialogues_learnt) else " and was then frozen"
    )


def _recruitment(procedure: Procedure) -> Iterator[str]:
    screened = f" (screened on {listed(procedure.prolific_filters)})" if procedure.prolific_filters else ""
    routes = {f"on Prolific{screened}": procedure.on_prolific, "by a link": procedure.by_link}
    days = procedure.first_day, procedure.last_day
    yield (
        f"Workers were recruited {listed([route for route, batches in routes.items() if batches])}, gave consent, and "
        f"took part {f'on {days[0]}' if days[0] == days[1] else f'from {days[0]} to {days[1]}'}."
    )
    if procedure.currency:
        sums = " or ".join(f"{amount:.2f}" for amount in procedure.pay_per_task)
        yield (
            f"Pay was {sums} {procedure.currency} a task, whatever the result, and came to "
            f"{procedure.paid_in_all:,.2f} {procedure.currency} with any top-ups, bonuses and fees."
        )
    if procedure.median_minutes is not None:
        yield f"The median dialogue took {procedure.median_minutes:.1f} minutes."


def _design(report: Findings, procedure: Procedure) -> Iterator[str]:
    tasks = procedure.tasks_for_each
    yield f"Each worker was given {' or '.join([*map(str, tasks[:-1]), counted(tasks[-1], 'task')])}."
    if procedure.counterbalanced:
        order = "Tasks, conditions and their order" if tasks[-1] > 1 else "Tasks and conditions"
        yield f"{order} were counterbalanced in randomised blocks."
    yield (
        "An automatic judge compared what the system did with the goal on the task card. A dialogue counted once it "
        "had a typed turn and was closed, whether finished or not."
    )
    if excluded := sum(condition.accounting["excluded"] for condition in report.conditions if condition.accounting):
        yield f"We excluded {counted(excluded, 'dialogue')}."
    if procedure.could_stop_early:
        yield "Recruitment was set to stop once always-valid intervals (Lai's) had decided every comparison."


def _estimates(report: Findings) -> Iterator[str]:
    if len(report.conditions[0].stages) > 1:
        yield "A stage never reached was a failure."
    registered = "was recorded before data collection" if report.primary.registered else "was chosen at analysis"
    yield f"The primary outcome, {report.outcomes[0].label}, {registered}."
    clusters = "workers and repeated tasks" if report.analysed.tasks_repeat else "workers"
    if report.analysed.workers is None:
        clusters = "repeated tasks" if report.analysed.tasks_repeat else ""
    if any(outcome.is_rate for outcome in report.outcomes):
        effective = f" on the effective sample size, given the correlation within {clusters}" if clusters else ""
        yield f"Rates have 95% Wilson intervals{effective}."
    errors = f"standard errors clustered by {clusters} (CR2)" if clusters else "ordinary standard errors"
    are_bounded = {bool(outcome.bounds) for outcome in report.outcomes if not outcome.is_rate}
    kinds = {
        True: "Wilson's interval on Korn and Graubard's effective sample size for ratings",
        False: "a t interval widened for skew for unbounded outcomes",
    }
    if used := [kind for is_bounded, kind in kinds.items() if is_bounded in are_bounded]:
        yield f"Means have 95% intervals from {errors}, with {listed(used)}."


def _tests(report: Findings) -> Iterator[str]:
    if not (rows := report.primary.comparisons):
        return
    controls = {row.control for row in rows}
    planned = listed([f"“{row.condition}” with “{row.control}”" for row in rows])
    compared = f"each condition with “{rows[0].control}”" if len(controls) == 1 else planned
    shared = {"workers": [row.paired_workers for row in rows], "tasks": [row.paired_tasks for row in rows]}
    paired = [unit for unit, counts in shared.items() if any(counts)]
    tests = {
        "rates by Newcombe's interval with a cluster-robust design effect": any(o.is_rate for o in report.outcomes),
        "means by a cluster-robust t test": any(not o.is_rate for o in report.outcomes),
    }
    yield (
        f"We compared {compared}{f', paired within {listed(paired)}' if paired else ''}: "
        f"{listed([test for test, is_used in tests.items() if is_used])}, with Bell and McCaffrey's degrees of freedom."
    )
    families = {
        "the primary outcome's comparisons": len(rows),
        "the secondary outcomes' comparisons": sum(len(outcome.comparisons) for outcome in report.outcomes[1:]),
        "the stages' comparisons": len(report.comparisons) if len(report.conditions[0].stages) > 1 else 0,
    }
    corrected = [family for family, size in families.items() if size > 1]
    correction = f", with Holm's correction over {' and, separately, over '.join(corrected)}" if corrected else ""
    yield f"Tests were two-sided{correction}."
    if any(row.descriptive for row in rows):
        yield "Comparisons of a policy that was still learning are descriptive."
