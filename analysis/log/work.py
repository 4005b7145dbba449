"""Queries on the work done in a visit, for paying and reviewing it."""

import json
from fractions import Fraction
from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.visits import Visit

_THEIRS = "with theirs as (select * from dialogues where worker = :worker and batch = :batch)"


class WorkDone(NamedTuple):
    """How far a worker has got in their batch."""

    tasks_begun: Fraction  # each task counts for the share of its stages that were begun, or that our faults skipped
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
    tasks = log.execute(
        f"""{_THEIRS} select
            (select count(*) from (
                select stage from turns where dialogue = theirs.id union
                select stage from stages where dialogue = theirs.id and ending in ('skipped', 'system_error'))),
            json_array_length(spec, '$.stages'), status = 'finished'
            from theirs join tasks on tasks.id = task""",
        dict(visit),
    ).fetchall()
    begun = sum((Fraction(begun, stages) for begun, stages, _ in tasks), Fraction())
    return WorkDone(begun, sum(is_finished for *_, is_finished in tasks))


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
