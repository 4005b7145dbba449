"""Queries on visits. A visit is one worker's time in one batch."""

from typing import TypedDict, cast

from analysis.log.database import Log, timestamp

HAS_A_CODE = "visits.status not in ('active', 'released')"
HAS_TYPED = (
    "exists (select 1 from dialogues join turns on turns.dialogue = dialogues.id"
    " where dialogues.worker = visits.worker and dialogues.batch = visits.batch)"
)


class Visit(TypedDict):
    """A row of `visits`."""

    id: int
    worker: str
    batch: str
    seat: int
    status: str  # active, done, expired, withdrawn, returned or released
    dialogue: int | None  # the latest
    code: str
    joined_at: str
    seen_at: str
    finished_at: str | None
    forgotten_at: str | None
    earned: int  # in cents, once it has ended
    away_seconds: float
    parameters: str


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
    """A person's visits in every batch."""
    return _visits(log, "worker = ?", worker)


def spellings_of(log: Log, worker: str) -> list[str]:
    """Each form in which the log holds a person's ID. Only a log from the first release can hold several."""
    return list(dict.fromkeys(visit["worker"] for visit in visits_of(log, worker)))


def is_anyone_working(log: Log) -> bool:
    """Whether any visit is under way."""
    return bool(log.value("select 1 from visits where status = 'active'"))


def note_activity(log: Log, visit: int, away_seconds: float = 0) -> None:
    """Record a sign of life, and the time that the worker spent in other tabs since the last."""
    log.execute(
        "update visits set seen_at = ?, away_seconds = away_seconds + ? where id = ? and status = 'active'",
        [timestamp(), away_seconds, visit],
    )


def _visits(log: Log, where: str, *parameters: object) -> list[Visit]:
    return cast(list[Visit], log.rows(f"select * from visits where {where} order by id", *parameters))
