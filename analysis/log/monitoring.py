"""Queries for the monitor's front page."""

from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.visits import HAS_TYPED


class BatchFunnel(NamedTuple):
    """How far a batch's workers have got. Erased visits are among those who joined, and no further."""

    joined: int
    typed: int
    finished_by_position: dict[int, int]


class WorkerAtWork(NamedTuple):
    """A visit under way, and where in it the worker is."""

    id: int
    worker: str
    batch: str
    seen_at: str
    position: int
    status: str | None  # of the dialogue, if they are past the first questions
    stage: int
    turns: int


class BotHealth(NamedTuple):
    """How the turns that a condition sent to an outside system have gone."""

    name: str
    turns: int
    failed: int
    seconds: float  # for a reply, on average
    failing: str | None  # the latest turn's fault
    ended: int  # tasks, by a system error


def batch_funnel(log: Log, batch: str) -> BatchFunnel:
    """Count a batch's workers at each step."""
    visits = (
        f"select count(*), count(*) filter (where forgotten_at is null and {HAS_TYPED}) from visits where batch = ?"
    )
    finished = "select position, count(*) from dialogues where batch = ? and status = 'finished' group by position"
    joined, typed = log.execute(visits, [batch]).fetchone()
    return BatchFunnel(joined, typed, dict(log.execute(finished, [batch])))


def count_results(log: Log) -> int:
    """Count the dialogues that have ended, plus the surveys that have been answered."""
    return int(log.value("select count(closed_at) + count(survey) + (select count(*) from answers) from dialogues"))


def workers_at_work(log: Log, most: int) -> list[WorkerAtWork]:
    """List the first of the visits that are under way."""
    sql = """
        select visits.id, visits.worker, visits.batch, seen_at, coalesce(position, 1), dialogues.status,
            (select count(*) + 1 from stages where stages.dialogue = dialogues.id),
            (select count(*) from turns where turns.dialogue = dialogues.id)
        from visits left join dialogues on dialogues.id = dialogue where visits.status = 'active'
        order by visits.id limit ?"""
    return list(map(WorkerAtWork._make, log.execute(sql, [most])))


def bot_health(log: Log) -> list[BotHealth]:
    """Sum up each condition that has sent turns to an outside system."""
    # Beside max(), SQLite takes a bare column from the row that has the maximum.
    sql = """
        select condition, count(*), count(fault), avg(respond_ms) / 1000, fault,
            (select count(distinct dialogue) from stages join dialogues own on own.id = dialogue
             where own.condition = dialogues.condition and ending = 'system_error'), max(at)
        from turns join dialogues on dialogues.id = dialogue where heard not null group by condition"""
    return [BotHealth._make(row[:-1]) for row in log.execute(sql)]
