"""Rebuilding a learner from a log on a researcher's request."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from dm.errors import InputError, suggest
from dm.pipeline.policies.learner import Learner


class Replay(NamedTuple):
    condition: str
    dialogues: int  # that it has learnt from
    learner: Learner
    same_as_live: bool  # as the server has it, from its saved versions


def replay(log: Log, condition: str | None = None, upto: int | None = None, without: Collection[str] = ()) -> Replay:
    history = LearnerHistory(log)
    name = _learner_named(condition, [name for name in log.conditions() if history.has_learner(name)])
    latest = history.latest_version(name)
    if upto is not None and upto > latest:
        raise InputError(f"--upto is {upto}, but {name!r} has learnt from {latest} dialogues. Give at most that.")
    for worker in without:
        if not log.value("select 1 from dialogues where worker = ?", worker):
            raise InputError(f"There is no worker {worker!r} in this log. `crowdstage batch workers` lists their IDs.")
    version = latest if upto is None else upto
    learner = history.replay(name, version, without)
    taught_by = log.execute(
        "select worker from lessons join dialogues on id = dialogue"
        " where lessons.condition = ? and version <= ? and episodes",
        [name, version],
    )
    dialogues = sum(worker not in without for (worker,) in taught_by)
    return Replay(name, dialogues, learner, learner.to_bytes() == history.learner(name, latest).to_bytes())


def unlearn(folder: Path, workers: Collection[str]) -> None:
    """Their dialogues stay in the log and the report, but every learner is as if it had never met them."""
    with Log.for_writing(folder) as log, log.transaction():
        for worker in workers:
            LearnerHistory(log).unlearn(worker)


def _learner_named(name: str | None, learners: list[str]) -> str:
    if not learners:
        raise InputError("No condition in this log has a policy that learns, so there is nothing to replay.")
    if name in learners or (name is None and len(learners) == 1):
        return name or learners[0]
    problem = f"{name!r} is not a condition with a learner." if name else "Say which --condition to replay."
    raise InputError(f"{problem} {suggest(name or '', learners)}")
