"""The report's methods, in words."""

from collections.abc import Iterator

from analysis.findings.conditions import ConditionFindings
from analysis.findings.summary import Findings
from analysis.views.numbers import counted
from analysis.views.words.answer import unjudged
from analysis.views.words.labels import SIMULATED, workers


def main_methods(report: Findings) -> Iterator[str]:
    """Describe the study and its analysis."""
    conditions, primary, simulator = report.conditions, report.primary, report.simulator
    if report.simulated:
        yield SIMULATED
    yield (
        f"We analysed {counted(report.dialogues, 'dialogue')} from {workers(report.simulated, report.workers)} "
        f"in {counted(len(conditions), 'condition')}: {'; '.join(map(_described, conditions))}."
    )
    if simulator:
        yield (
            "Tasks, conditions and their order were counterbalanced in randomised blocks. An automatic judge compared "
            "what the system offered with the goal on the task card. A dialogue counted once it had a typed turn and "
            "was closed, whether finished or not."
        )
        if excluded := sum(condition.accounting["excluded"] for condition in conditions if condition.accounting):
            yield f"We excluded {counted(excluded, 'dialogue')}."
    yield from unjudged(report)
    registered = "was recorded before data collection" if primary.registered else "was chosen at analysis"
    yield (
        f"A stage never reached was a failure. The primary outcome, success at {primary.name}, {registered}. "
        "Rates have 95% Wilson intervals on the effective sample size, given the correlation within workers."
    )
    if rows := primary.comparisons:
        shared = {"workers": [row.paired_workers for row in rows], "tasks": [row.paired_tasks for row in rows]}
        paired = [unit for unit, counts in shared.items() if any(counts)]
        pairing = f", paired within {' and '.join(paired)}," if paired else ""
        yield (
            f"Each condition was compared with the control, “{rows[0].control}”{pairing or ','} by Newcombe's "
            "interval with a cluster-robust design effect and a t quantile. Two-sided p-values were corrected by "
            "Holm's method, over conditions for the primary outcome and over conditions and stages for the others."
        )
        if any(row.frozen_only for row in rows):
            yield "A policy that learnt was compared only once frozen, with dialogues from the same period."
        if any(row.descriptive for row in rows):
            yield "Comparisons of a policy that was still learning are descriptive."
    if simulator:
        yield (
            f"Each simulated rate is from {simulator.dialogues:,} dialogues at {simulator.level} level, "
            "on the same tasks and with the same noise. Causes of failure were assigned by rule from the log."
        )


def _described(condition: ConditionFindings) -> str:
    parts = [f"n = {condition.dialogues:,}"]
    if settings := condition.settings:
        system = f"the policy {settings.policy}"
        if condition.bot:
            system = f"the outside bot {settings.model or settings.function or settings.policy}"
        parts.insert(0, f"{system}, at an injected error rate of {100 * settings.error_rate:g}%")
    return f"“{condition.name}” ({', '.join(parts)})"
