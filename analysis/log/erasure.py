"""Erasing a person's data from the log's tables, and then the old copies of it from the log's files."""

import json
import time

from analysis.log.database import Log, timestamp
from analysis.log.learners import LearnerHistory
from analysis.log.runs import remove_what_people_taught

UNSCRUBBED = "unscrubbed"  # a setting: when something was last erased, until no file holds a copy of it
_REWRITTEN = "rewritten after"  # a setting: the last such time that the file has been rewritten for
SECONDS_BETWEEN_ATTEMPTS = 0.25

_THEIRS = "(select id from dialogues where worker = ?)"


def delete_words(log: Log, worker: str) -> int:
    """Delete all that a worker typed and taught, and count their dialogues. Call it in a transaction.

    Their dialogues stay as nameless stubs, so that each condition can still account for everyone.
    """
    if log.value(f"select 1 from lessons where dialogue in {_THEIRS}", worker):
        remove_what_people_taught(log)
    LearnerHistory(log).unlearn(worker)
    log.execute("delete from messages where visit in (select id from visits where worker = ?)", [worker])
    for table in ("turns", "stages", "scores", "earlier_verdicts", "rulings", "system_states"):
        log.execute(f"delete from {table} where dialogue in {_THEIRS}", [worker])
    reports = sum(
        log.execute(f"delete from {table} where worker = ?", [worker]).rowcount for table in ("problems", "exclusions")
    )
    answers = log.execute("delete from answers where visit in (select id from visits where worker = ?)", [worker])
    dialogues: int = log.execute(
        "update dialogues set worker = '', status = 'withdrawn', survey = null, key = '' where worker = ?",
        [worker],
    ).rowcount
    log.execute(
        "update visits set dialogue = null, away_seconds = 0, parameters = '{}', forgotten_at = ? where worker = ?",
        [timestamp(), worker],
    )
    if dialogues or reports or answers.rowcount:
        log.set_setting(UNSCRUBBED, timestamp())
    return dialogues


def size_of(log: Log) -> int:
    """The size of the log, in bytes."""
    size: int = log.value("select page_count * page_size from pragma_page_count, pragma_page_size")
    return size


def scrub(log: Log, attempts: int = 1) -> bool:
    """Rewrite the file and empty its write-ahead log, where deleted rows linger. False if a reader prevented it."""
    if (erased_at := log.setting(UNSCRUBBED)) and erased_at != log.setting(_REWRITTEN):
        log.execute("vacuum")  # once only: while a reader stays, each would add a whole copy to the write-ahead log
        log.set_setting(_REWRITTEN, erased_at)
    is_clean = any(empty_the_wal(log, after=attempt and SECONDS_BETWEEN_ATTEMPTS) for attempt in range(attempts))
    if is_clean:  # unless another process has erased more meanwhile
        log.execute("update study set value = 'false' where key = ? and value = ?", [UNSCRUBBED, json.dumps(erased_at)])
    return is_clean


def empty_the_wal(log: Log, after: float = 0) -> bool:
    """Move the write-ahead log into the file, `after` so many seconds. False if a reader prevented it."""
    time.sleep(after)  # SQLite would wait for readers with the log locked
    patience = log.value("pragma busy_timeout")
    log.execute("pragma busy_timeout = 0")
    try:
        return not log.value("pragma wal_checkpoint(truncate)")
    finally:
        log.execute(f"pragma busy_timeout = {patience}")
