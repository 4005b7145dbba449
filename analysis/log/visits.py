"""Queries on visits. A visit is one worker's time in one batch."""

import json
from datetime import datetime
from typing import Literal, NamedTuple, TypedDict, cast

from analysis.log.database import Log, timestamp

HAS_A_CODE = "visits.status not in ('active', 'released')"
HAS_TYPED = (
    "exists (select 1 from dialogues join turns on turns.dialogue = dialogues.id"
    " where dialogues.worker = visits.worker and dialogues.batch = visits.batch)"
)

LastAction = Literal["sign of life", "work"]
_TIME_OF: dict[LastAction, str] = {
    "sign of life": "seen_at",
    "work": "coalesce((select max(started_at, coalesce(closed_at, ''), coalesce(max(at), '')) from dialogues"
    " left join turns on turns.dialogue = dialogues.id where dialogues.id = visits.dialogue), joined_at)",
}


class Visit(TypedDict):
    """A row of `visits`."""

    id: int
    worker: str
    person: str  # the ID in one case
    batch: str
    seat: int
    status: str  # active, done, expired, withdrawn, returned, screened or released
    dialogue: int | None  # the latest
    code: str
    joined_at: str
    seen_at: str
    finished_at: str | None
    forgotten_at: str | None
    earned: int  # in cents, once it has ended
    away_seconds: float
    parameters: str
    erased_summary: str | None


class ErasedSummary(TypedDict):
    """What is kept of an erased visit's work. It holds none of the worker's words."""

    messages: int
    tasks_finished: int
    dialogues: dict[str, int]  # in which they typed, by condition
    flags: dict[str, str]  # the evidence for each


class IdleVisit(NamedTuple):
    """A visit under way, and when its worker last did something of one kind."""

    visit: int
    action: LastAction
    at: str


def person_of(worker: str) -> str:
    """The form in which IDs are compared. Those that differ only by case are one person's."""
    return worker.casefold()


def find_visit(log: Log, visit: int) -> Visit | None:
    """The visit with this ID, if there is one."""
    return next(iter(_visits(log, "id = ?", visit)), None)


def all_visits(log: Log) -> list[Visit]:
    """Every visit, in the order of joining."""
    return _visits(log, "true")


def visits_in(log: Log, batch: str) -> list[Visit]:
    """A batch's visits, in the order of joining."""
    return _visits(log, "batch = ?", batch)


def active_visits(log: Log, batch: str) -> list[Visit]:
    """A batch's visits that are under way."""
    return _visits(log, "batch = ? and status = 'active'", batch)


def ended_visits(log: Log, batch: str) -> list[Visit]:
    """A batch's visits that ended with work done, and so with a completion code."""
    return _visits(log, f"batch = ? and {HAS_A_CODE}", batch)


def visits_of(log: Log, worker: str) -> list[Visit]:
    """A person's visits in every batch, in whatever case their ID is given."""
    return _visits(log, "person = ? or worker = ?", person_of(worker), worker)


def spellings_of(log: Log, worker: str) -> list[str]:
    """Each form in which the log holds a person's ID. Only a log from the first release can hold several."""
    return list(dict.fromkeys(visit["worker"] for visit in visits_of(log, worker)))


def stored_spelling(log: Log, worker: str) -> str:
    """The form of an ID to store: the one that the log already has for this person, if any."""
    known = spellings_of(log, worker)
    return worker if worker in known or not known else known[0]


def is_anyone_working(log: Log) -> bool:
    """Whether any visit is under way."""
    return bool(log.value("select 1 from visits where status = 'active'"))


def idle_visits(log: Log, batch: str, has_typed: bool, action: LastAction, since: datetime) -> list[IdleVisit]:
    """The visits under way, of those who have typed or of those who have not, with no such action since then."""
    rows = log.execute(
        f"select id, {_TIME_OF[action]} as last from visits"
        f" where batch = ?1 and status = 'active' and joined_at < ?2 and last < ?2 and {HAS_TYPED} = ?3",
        [batch, timestamp(since), has_typed],
    )
    return [IdleVisit(visit, action, at) for visit, at in rows]


def is_still_idle(log: Log, idle: IdleVisit) -> bool:
    """Whether the worker has not acted since they were found idle."""
    return bool(log.value(f"select {_TIME_OF[idle.action]} = ? from visits where id = ?", idle.at, idle.visit))


def add_visit(log: Log, batch: str, seat: int, worker: str, code: str, parameters: dict[str, str]) -> Visit:
    """Seat a worker, in place of any visit of theirs to this batch that was released. Call it in a transaction."""
    visit, now = log.value("select coalesce(max(id), 0) + 1 from visits"), timestamp()
    released = "select id from visits where worker = ? and batch = ?"
    for table in ("answers", "credentials", "messages", "outages"):
        log.execute(f"delete from {table} where visit in ({released})", [worker, batch])
    who = {"id": visit, "worker": worker, "person": person_of(worker), "batch": batch, "seat": seat, "code": code}
    start = {"status": "active", "joined_at": now, "seen_at": now, "parameters": json.dumps(parameters)}
    log.insert("visits", who | start, replace=True)
    log.execute("delete from vacancies where batch = ? and seat = ?", [batch, seat])
    return _visits(log, "id = ?", visit)[0]


def close_visit(log: Log, visit: int, status: str, earned: int) -> None:
    """End a visit, with what it has earned in cents."""
    closing = "update visits set status = ?, earned = ?, finished_at = ? where id = ?"
    log.execute(closing, [status, earned, timestamp(), visit])


def vacate_seat(log: Log, visit: Visit) -> None:
    """Offer a visit's seat to the next worker."""
    log.insert("vacancies", {"batch": visit["batch"], "seat": visit["seat"]})


def erased_summary(visit: Visit) -> ErasedSummary | None:
    """What was kept of a visit's work, if it has been erased. The first release kept nothing."""
    return cast(ErasedSummary | None, json.loads(visit["erased_summary"] or "null"))


def save_erased_summary(log: Log, visit: int, summary: ErasedSummary) -> None:
    """Store what is to outlast a visit's erasure."""
    log.execute("update visits set erased_summary = ? where id = ?", [json.dumps(summary), visit])


def note_activity(log: Log, visit: int, away_seconds: float = 0) -> None:
    """Record a sign of life, and the time that the worker spent in other tabs since the last."""
    log.execute(
        "update visits set seen_at = ?, away_seconds = away_seconds + ? where id = ? and status = 'active'",
        [timestamp(), away_seconds, visit],
    )


def _visits(log: Log, where: str, *parameters: object) -> list[Visit]:
    return cast(list[Visit], log.rows(f"select * from visits where {where} order by id", *parameters))
