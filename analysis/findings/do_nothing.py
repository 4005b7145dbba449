"""The floor of a tool domain: how often an agent succeeds by calling nothing and saying nothing."""

import pandas as pd

from analysis.findings.values import Finding, ratio
from analysis.log import evidence
from analysis.results.model import KEYS_FOR_A_LOG, Results
from dm.domains.tools.logged import LoggedToolDomain


class DoNothing(Finding):
    """The success of an agent that does nothing. It is exact, so it has no interval."""

    tasks: int  # in the domain
    passed: list[str]  # the IDs of those that it passes whole
    success: float  # their share
    as_dealt: float | None  # its share of the analysed dialogues' tasks
    stages: list[float | None]  # and of each of their stages


def do_nothing(results: Results) -> DoNothing | None:
    """Work out the baseline, if the results are of a tool domain."""
    domains = [one.domain for one in results.simulations if isinstance(one.domain, LoggedToolDomain)]
    if not domains:
        return None
    idle = [{task: [one.passes_idle for one in stages] for task, stages in own.tasks.items()} for own in domains]
    dealt = [idle[key // KEYS_FOR_A_LOG][task.name] for key, task in results.each(evidence.tasks, results.dialogues)]
    by_stage = pd.DataFrame([dict(enumerate(stages)) for stages in dealt], dtype=float).reindex(
        columns=range(len(results.stage_names))
    )
    passed = [task for task, stages in idle[0].items() if all(stages)]
    return DoNothing(
        tasks=len(idle[0]),
        passed=passed,
        success=len(passed) / len(idle[0]),
        as_dealt=ratio(sum(map(all, dealt)), len(dealt)),
        stages=[ratio(column.sum(), column.count()) for _, column in by_stage.items()],
    )
