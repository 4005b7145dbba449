"""The server's connection to the log, which every chat shares.

A commit hands its pages to the operating system at once. One flush on a thread then takes all the commits so far to
the disk, and each transaction ends only when its own is there. So a slow disk delays replies, but limits no rate.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import gevent
from gevent.lock import Semaphore
from gevent.threadpool import ThreadPool

from analysis.log import LOG_NAME, Log
from webchat.loop.threads import off_the_loop

WAITS_FOR_THE_LOCK = [2**power / 1000 for power in range(11)]  # in seconds, and two in all
PAGES_BEFORE_REWINDING = 8000  # of the write-ahead log


class LiveLog(Log):
    @classmethod
    @contextmanager
    def serving(cls, folder: Path) -> Iterator["LiveLog"]:
        with cls.for_writing(folder) as log, (folder / f"{LOG_NAME}-wal").open("r+b") as write_ahead:
            log._share(folder / LOG_NAME, write_ahead.fileno())
            yield log

    def _share(self, path: Path, write_ahead: int) -> None:
        self._path, self._write_ahead = path, write_ahead
        self._flusher, self._flushing = ThreadPool(1), Semaphore()
        self._next_flush: gevent.Greenlet[[], Exception | None] | None = None
        self._flush_has_failed = False
        for pragma in ("synchronous = normal", "wal_autocheckpoint = 0", "busy_timeout = 0"):  # each is done below
            self.execute(f"pragma {pragma}")
        self.execute(f"pragma journal_size_limit = {2 * PAGES_BEFORE_REWINDING * self.value('pragma page_size')}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Other greenlets run before it and after it. Nothing inside it may wait for them."""
        with super().transaction():
            yield
        self._next_flush = flush = gevent.spawn(self._flush) if self._next_flush is None else self._next_flush
        if failure := flush.get():
            raise sqlite3.OperationalError(f"The log could not be flushed to disk: {failure}")

    def checkpoint(self) -> None:
        """Copy the write-ahead log into study.db, so that the file by itself is never far behind."""
        pages, copied = off_the_loop(self._copy_pages)
        if pages == copied > PAGES_BEFORE_REWINDING:  # which SQLite does only if nothing was written during the copy
            self.execute("pragma wal_checkpoint(passive)")

    def _lock(self) -> None:
        for seconds in WAITS_FOR_THE_LOCK:
            try:
                return super()._lock()
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            gevent.sleep(seconds)
        return super()._lock()

    def _flush(self) -> Exception | None:
        with self._flushing:
            self._next_flush = None  # whatever is committed from here on needs another
            failure: Exception | None = self._flusher.apply(self._write_through)
        self._flush_has_failed = failure is not None
        return failure

    def _write_through(self) -> Exception | None:
        try:
            os.fsync(self._write_ahead)
            # A failed fsync may drop its pages and let the next succeed, so they have to be written again.
            if self._flush_has_failed and len(set(self._copy_pages())) > 1:
                return OSError("an earlier flush failed, and a reader keeps its pages from being written again")
        except (OSError, sqlite3.Error) as error:
            return error
        return None

    def _copy_pages(self) -> tuple[int, int]:
        """How many the write-ahead log has, and how many of those are now in study.db."""
        with closing(sqlite3.connect(self._path)) as connection:
            is_blocked, pages, copied = connection.execute("pragma wal_checkpoint(passive)").fetchone()
        return (pages, copied) if not is_blocked else (1, 0)
