"""How often each stage succeeded: by the judge, by the typed answers and in the workers' opinion."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.findings.failures import causes
from analysis.findings.gaps import RateAndGap, beside_simulator
from analysis.findings.predictions import Runs
from analysis.findings.simulated_users import UserRate
from analysis.findings.values import Finding, Rate, rate
from analysis.results.analysis_set import CHANGED, FROZEN, LEARNING
from analysis.results.model import WHOLE_TASK, Results, stage_column

UNPLAYED = ("not_reached", "skipped")

UserRates = Mapping[str, dict[str, UserRate]]  # by the column of success, and then by the simulated user


class RateBesideUsers(RateAndGap):
    """A success rate beside the simulator's, and beside that of each simulated user with a run."""

    simulated_users: dict[str, UserRate]


class StageSuccess(RateBesideUsers):
    """One stage's success rate, with its place in the funnel, the other verdicts and the causes of its failures."""

    stage: int
    name: str
    description: str
    reached: int
    unknown: int
    passed_so_far: int
    given_previous: Rate
    answer_right: Rate
    opinion: Rate
    disagreements: dict[str, int]
    causes: dict[str, int]


class Success(Finding):
    """The success of some dialogues, at each stage and at the whole task."""

    dialogues: int
    workers: int
    whole_task: RateBesideUsers
    primary: Rate
    stages: list[StageSuccess]


def success(results: Results, dialogues: pd.DataFrame, failed: pd.DataFrame, runs: Runs, users: UserRates) -> Success:
    """Estimate the success of these dialogues. `failed` has the diagnosed failures, and `runs` the simulator's."""
    scored = dialogues if results.stage_names else dialogues.iloc[:0]  # a CSV need not have success
    ended = results.stages_of(dialogues)
    passed_so_far = dialogues
    before = dialogues.iloc[:0]
    stages = []
    for stage, name in results.stage_names.items():
        column, verdicts = stage_column(stage), ended[ended["stage"] == stage]
        passed_so_far = passed_so_far[passed_so_far[column] == 1]
        stages.append(
            StageSuccess(
                **dict(beside_simulator(dialogues, runs, column)),
                simulated_users=users.get(column, {}),
                stage=stage,
                name=name,
                description=results.simulations[0].metadata.stages[name].title if results.simulations else name,
                reached=(~verdicts["ending"].isin(UNPLAYED)).sum(),
                unknown=verdicts["unknown"].sum(),
                passed_so_far=len(passed_so_far),
                given_previous=rate(before, column),
                answer_right=rate(verdicts, "answer_right"),
                opinion=rate(verdicts, "opinion"),
                disagreements={kind: found.sum() for kind, found in disagreements(verdicts).items()},
                causes=causes(failed, dialogues, stage) if results.simulations else {},
            )
        )
        before = dialogues[dialogues[column] == 1]
    return Success(
        dialogues=len(dialogues),
        workers=dialogues["worker"].nunique(),
        whole_task=RateBesideUsers(
            **dict(beside_simulator(scored, runs, WHOLE_TASK)), simulated_users=users.get(WHOLE_TASK, {})
        ),
        primary=rate(scored, results.success_column),
        stages=stages,
    )


def phases(results: Results, dialogues: pd.DataFrame, failed: pd.DataFrame) -> dict[str, Success]:
    """Estimate a learner's success before and after it froze."""
    parts = {phase: dialogues[dialogues["phase"] == phase] for phase in (LEARNING, FROZEN, CHANGED)}
    return {phase: success(results, part, failed, {}, {}) for phase, part in parts.items() if len(part)}


def pass_k(results: Results, dialogues: pd.DataFrame) -> list[float]:
    """Estimate the chance that k tries at one task all succeed, for k up to the fewest tries that any task had."""
    if dialogues.empty or not results.stage_names:
        return []
    tasks = dialogues.index if (dialogues["task"] == -1).any() else dialogues["task"]
    tries, passes = dialogues[WHOLE_TASK].groupby(tasks).agg(["size", "sum"]).to_numpy(float).T
    earlier = np.arange(tries.min())[:, None]  # C(passes, k) / C(tries, k), a factor at a time
    return list(np.cumprod(np.maximum(passes - earlier, 0) / (tries - earlier), axis=0).mean(axis=1))


def disagreements(stages: pd.DataFrame) -> "dict[str, pd.Series[bool]]":
    """Mark, for each way in which the judge and another verdict can differ, the stages in which they do."""
    passed = stages["success"] == 1
    return {
        "failed_but_said_found": ~passed & (stages["opinion"] == 1),
        "passed_but_gave_up": passed & (stages["opinion"] == 0),
        "failed_but_answer_right": ~passed & (stages["answer_right"] == 1),
        "passed_but_answer_wrong": passed & (stages["answer_right"] == 0),
    }
