"""The server's connection to the log, which every chat shares."""

import sqlite3
from pathlib import Path
from typing import Self

import gevent

from analysis.log.database import Log

WAITS_FOR_THE_LOCK = [2**power / 1000 for power in range(11)]  # in seconds, and two in all
WAL_BYTES_KEPT = 2**25  # the write-ahead log grows while a report reads, and is cut back to this afterwards


class LiveLog(Log):
    """A log that lets other greenlets go on while a command, in another process, holds the write lock."""

    @classmethod
    def for_serving(cls, folder: Path) -> Self:
        """Open a study's log for the server."""
        log = cls.for_writing(folder)
        log.execute("pragma busy_timeout = 0")  # SQLite would wait with the whole loop held up
        log.execute(f"pragma journal_size_limit = {WAL_BYTES_KEPT}")
        return log

    def _lock(self) -> None:
        for seconds in WAITS_FOR_THE_LOCK:
            try:
                return super()._lock()
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            gevent.sleep(seconds)
        return super()._lock()
