"""Rebuilding a learner from a log on a researcher's request."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.learners import LearnerHistory, teachers
from analysis.log.visits import spellings_of
from dm.errors import InputError, suggest
from dm.pipeline.policies.learner import Learner


class Replay(NamedTuple):
    """A learner that was rebuilt from a log."""

    condition: str
    dialogues: int  # that it has learnt from
    learner: Learner
    same_as_live: bool  # as the server has it, from its saved versions


def replay(log: Log, condition: str | None = None, upto: int | None = None, without: Collection[str] = ()) -> Replay:
    """Rebuild a condition's learner from its first `upto` dialogues, leaving out those of the workers in `without`.

    `condition` may be left out if the log has one learner. The result holds the learner::

        with Log.for_reading(Path("my-study")) as log:
            Path("policy.npz").write_bytes(replay(log, without=["ann"]).learner.to_bytes())
    """
    history = LearnerHistory(log)
    name = _learner_named(condition, [name for name in log.conditions() if history.has_learner(name)])
    latest = history.latest_version(name)
    if upto is not None and upto > latest:
        raise InputError(f"--upto is {upto}, but {name!r} has learnt from {latest} dialogues. Give at most that.")
    without = _as_logged(log, without)
    version = latest if upto is None else upto
    learner = history.replay(name, version, without)
    dialogues = sum(worker not in without for worker in teachers(log, name, version))
    return Replay(name, dialogues, learner, learner.to_bytes() == history.learner(name, latest).to_bytes())


def unlearn(folder: Path, workers: Collection[str]) -> None:
    """Make every learner of the study in `folder` as it would be had it never met these workers.

    Their dialogues stay in the log and the report::

        unlearn(Path("my-study"), ["ann"])
    """
    with Log.for_writing(folder) as log, log.transaction():
        for worker in _as_logged(log, workers):
            LearnerHistory(log).unlearn(worker)


def _as_logged(log: Log, workers: Collection[str]) -> list[str]:
    for worker in workers:
        if not spellings_of(log, worker):
            raise InputError(f"There is no worker {worker!r} in this log. `crowdstage batch workers` lists their IDs.")
    return [spelling for worker in workers for spelling in spellings_of(log, worker)]


def _learner_named(name: str | None, learners: list[str]) -> str:
    if not learners:
        raise InputError("No condition in this log has a policy that learns, so there is nothing to replay.")
    if name in learners or (name is None and len(learners) == 1):
        return name or learners[0]
    problem = f"{name!r} is not a condition with a learner." if name else "Say which --condition to replay."
    raise InputError(f"{problem} {suggest(name or '', learners)}")
