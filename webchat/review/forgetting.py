"""Erasing a person's data. What stays is what paying them needs: their ID, code, status, times and sums."""

import time

from analysis.log.database import Log, timestamp
from analysis.log.learners import LearnerHistory
from analysis.log.visits import (
    visits_of,
)
from dm.errors import InputError
from webchat.chat import visits

UNSCRUBBED = "unscrubbed"  # a setting: something was erased, and the file has not been rewritten since
REWRITTEN_IN_A_MOMENT = 10**7  # bytes
SECONDS_BETWEEN_ATTEMPTS = 0.25


def forget(log: Log, worker: str, is_in_use: bool = False) -> int:
    """Erase a worker from every batch, and from the file itself. Returns how many dialogues they had.

    If the log `is_in_use` by workers and rewriting it would hold them up, UNSCRUBBED stays set for the server.
    """
    with log.transaction():
        if not log.value("select 1 from visits where worker = ?", worker):
            raise InputError(f"This study has no worker {worker!r}. See `crowdstage batch workers`.")
        dialogues: int = log.value("select count(*) from dialogues where worker = ?", worker)
        erase(log, worker)
    size = log.value("select page_count * page_size from pragma_page_count, pragma_page_size")
    if is_in_use and size > REWRITTEN_IN_A_MOMENT:
        return dialogues
    if not scrub(log, attempts=20) and not is_in_use:
        raise InputError(
            f"{worker!r} is erased from the tables, but another program is reading the log, so old copies of their "
            "text remain in its files. Close that program, and run this again."
        )
    return dialogues


def erase(log: Log, worker: str) -> None:
    """Call it in a transaction. A visit that is under way ends first, with its pay.

    Their dialogues stay as nameless stubs, so that each condition can still account for everyone.
    """
    for visit in visits_of(log, worker):
        if visit["status"] == "active":
            visits.leave(log, visit, "withdrawn")
    theirs = "(select id from dialogues where worker = ?)"
    if log.value(f"select 1 from lessons where dialogue in {theirs}", worker):
        log.execute("delete from rehearsal")  # it may have begun from a learner that they taught
    LearnerHistory(log).unlearn(worker)
    for statement in (
        f"delete from turns where dialogue in {theirs}",
        f"delete from stages where dialogue in {theirs}",
        "delete from messages where visit in (select id from visits where worker = ?)",
        "delete from problems where worker = ?",
        "delete from exclusions where worker = ?",
        "update dialogues set worker = '', status = 'withdrawn', survey = null, state = '' where worker = ?",
    ):
        log.execute(statement, [worker])
    log.execute(
        "update visits set dialogue = null, away_seconds = 0, parameters = '{}', forgotten_at = ? where worker = ?",
        [timestamp(), worker],
    )
    log.set_setting(UNSCRUBBED, True)


def scrub(log: Log, attempts: int = 1) -> bool:
    """Rewrite the file and empty its write-ahead log, where deleted rows linger. A reader can prevent it."""
    log.execute("vacuum")
    is_clean = any(_empty_the_wal(log, after=attempt and SECONDS_BETWEEN_ATTEMPTS) for attempt in range(attempts))
    log.set_setting(UNSCRUBBED, not is_clean)
    return is_clean


def _empty_the_wal(log: Log, after: float) -> bool:
    """SQLite would wait for readers with the log locked, so we do the waiting."""
    time.sleep(after)
    patience = log.value("pragma busy_timeout")
    log.execute("pragma busy_timeout = 0")
    try:
        return not log.value("pragma wal_checkpoint(truncate)")
    finally:
        log.execute(f"pragma busy_timeout = {patience}")
