"""Queries on the work done in a visit, for paying and reviewing it."""

import json
from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.visits import Visit

_THEIRS = "with theirs as (select * from dialogues where worker = :worker and batch = :batch)"


class WorkDone(NamedTuple):
    """How far a worker has got in their batch."""

    stages_begun: int  # with those that our faults skipped
    stages_per_task: int
    tasks_finished: int


class TypedMessage(NamedTuple):
    """A worker's message, with what the system made of it."""

    dialogue: int
    condition: str
    stage: int
    text: str
    pasted: str | None
    parse: str
    act: str
    fault: str | None
    at: str


class WrongAnswer(NamedTuple):
    """An answer that a worker typed as found, and that was not the right one."""

    dialogue: int
    stage: int
    answer: dict[str, str]


def work_done(log: Log, visit: Visit) -> WorkDone:
    """Count the work in a visit that has not been erased."""
    counts = log.execute(
        f"""{_THEIRS} select
            (select count(*) from (
                select dialogue, stage from turns where dialogue in (select id from theirs) union
                select dialogue, stage from stages
                where dialogue in (select id from theirs) and ending in ('skipped', 'system_error'))),
            (select json_array_length(spec, '$.stages') from theirs join tasks on tasks.id = task
             where theirs.id = :dialogue),
            (select count(*) from theirs where status = 'finished')""",
        dict(visit),
    )
    return WorkDone(*counts.fetchone())


def tasks_finished_in(log: Log, batch: str) -> dict[str, int]:
    """How many tasks each of a batch's workers has finished, if any."""
    counting = "select worker, count(*) from dialogues where batch = ? and status = 'finished' group by worker"
    return dict(log.execute(counting, [batch]))


def typed_messages(log: Log, visit: Visit) -> list[TypedMessage]:
    """All that a worker typed in a visit, in order."""
    columns = ", ".join(TypedMessage._fields)
    rows = log.execute(
        f"{_THEIRS} select {columns} from theirs join turns on dialogue = id order by id, number", dict(visit)
    )
    return list(map(TypedMessage._make, rows))


def wrong_answers(log: Log, visit: Visit) -> list[WrongAnswer]:
    """The wrong answers of a visit, in stages that the worker said they had completed."""
    rows = log.execute(
        f"{_THEIRS} select id, stage, answer from theirs join stages on dialogue = id"
        " where answer_right = 0 and ending = 'found'",
        dict(visit),
    )
    return [WrongAnswer(dialogue, stage, json.loads(answer)) for dialogue, stage, answer in rows]
