"""The server's connection to the log, which every chat shares.

A commit hands its pages to the operating system at once. One flush on a thread then takes all the commits so far to
the disk, and each transaction ends only when its own is there. The loop itself waits for the disk only to rewind the
write-ahead log.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import gevent
from gevent.lock import Semaphore
from gevent.threadpool import ThreadPool

from analysis.log.database import LOG_NAME, Log
from webchat.loop.threads import off_the_loop

WAITS_FOR_THE_LOCK = [2**power / 1000 for power in range(11)]  # in seconds, and two in all
PAGES_BEFORE_REWINDING = 16_000  # of the write-ahead log


class LiveLog(Log):
    @classmethod
    @contextmanager
    def serving(cls, folder: Path) -> Iterator["LiveLog"]:
        path = folder / LOG_NAME
        with ExitStack() as last, cls.for_writing(folder) as log, Path(f"{path}-wal").open("r+b") as write_ahead:
            main = last.enter_context(path.open("r+b"))  # closing it would drop SQLite's own locks
            log._share(path, main.fileno(), write_ahead.fileno())
            yield log

    def _share(self, path: Path, main: int, write_ahead: int) -> None:
        self._path, self._main, self._write_ahead = path, main, write_ahead
        self._flusher, self._flushing, self._flush_has_failed = ThreadPool(1), Semaphore(), False
        self._next_flush: gevent.Greenlet[[], Exception | None] | None = None
        self._changes_at_checkpoint = 0
        for pragma in ("synchronous = normal", "wal_autocheckpoint = 0", "busy_timeout = 0"):  # each is done below
            self.execute(f"pragma {pragma}")
        self.execute(f"pragma journal_size_limit = {2 * PAGES_BEFORE_REWINDING * self.value('pragma page_size')}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Other greenlets run before it and after it. Nothing inside it may wait for them."""
        with super().transaction():
            yield
        if self._next_flush is None:
            self._next_flush = gevent.spawn(self._flush)
        if failure := self._next_flush.get():
            raise sqlite3.OperationalError(f"The log could not be flushed to disk: {failure}")

    def checkpoint(self) -> None:
        """Copy the write-ahead log into study.db, on a thread."""
        # Before SQLite 3.51.3, a checkpoint with nothing to copy can lose pages if a commit rewinds the log meanwhile.
        if self.conn.total_changes == self._changes_at_checkpoint:
            return
        try:
            pages, is_complete = off_the_loop(self._copy_most)
            if is_complete and pages > PAGES_BEFORE_REWINDING:
                _copy(self.conn)  # SQLite rewinds only after a copy during which nothing was committed
        finally:
            self._changes_at_checkpoint = self.conn.total_changes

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
            try:
                off_the_loop(lambda: os.fsync(self._write_ahead), self._flusher)
                # A failed fsync may drop its pages and let the next succeed, so they have to be written again.
                if self._flush_has_failed and not _copy(self.conn)[1]:
                    raise OSError("an earlier flush failed, and its pages cannot be written again yet")
            except (OSError, sqlite3.Error) as error:
                self._flush_has_failed = True
                return error
            self._flush_has_failed = False
            return None

    def _copy_most(self) -> tuple[int, bool]:
        with closing(sqlite3.connect(self._path)) as connection:
            progress = _copy(connection)
        os.fsync(self._main)  # or SQLite would leave all of that to the last copy, which is on the loop
        return progress


def _copy(connection: sqlite3.Connection) -> tuple[int, bool]:
    """How many pages the write-ahead log had, and whether all of them are now in study.db."""
    was_blocked, pages, copied = connection.execute("pragma wal_checkpoint(passive)").fetchone()
    return pages, not was_blocked and copied == pages
