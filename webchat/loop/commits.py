"""Group commit: writes that are ready together share one transaction, and so one wait for the disk."""

import sqlite3
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import gevent
from gevent.event import AsyncResult

from analysis.log.database import Log

T = TypeVar("T")

LARGEST_GROUP = 50  # a group holds up the loop until it is committed


class GroupCommit:
    """Runs many greenlets' writes in one transaction, each in a savepoint of its own.

    A group runs from its first write to its commit without a break, so no other greenlet reads what is not yet on disk.
    """

    def __init__(self, log: Log) -> None:
        self.log = log
        self._waiting: list[tuple[Callable[[], Any], AsyncResult[Any]]] = []

    def run(self, write: Callable[[], T]) -> T:
        """Call `write`, which must not wait for other greenlets, and return its result once that is committed.

        If it raises, so does this, and only its own changes are undone.
        """
        result: AsyncResult[Any] = AsyncResult()
        self._waiting.append((write, result))
        if len(self._waiting) == 1:
            gevent.spawn_raw(self._commit_all)  # it starts after the greenlets that are ready now
        return cast(T, result.get())

    def _commit_all(self) -> None:
        while self._waiting:
            group = self._waiting[:LARGEST_GROUP]
            try:
                with self.log.transaction():
                    answers = [self._attempt(write, result) for write, result in group]
            except BaseException as error:  # the disk or the lock has failed them all, and each can be sent again
                answers = [partial(result.set_exception, error) for _, result in group]
            del self._waiting[: len(group)]
            for answer in answers:
                answer()

    def _attempt(self, write: Callable[[], T], result: "AsyncResult[T]") -> Callable[[], None]:
        """Run one write, and return the call that tells its greenlet how it went."""
        try:
            with self.log.savepoint():
                return partial(result.set, write())
        except Exception as error:
            if not self.log.conn.in_transaction:  # after some errors, SQLite rolls back everything
                raise sqlite3.OperationalError(f"The transaction was rolled back: {error}") from error
            return partial(result.set_exception, error)
