"""Waiting for a bot, for a limited time."""

from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic
from typing import TypeVar

from dm.errors import BotError
from dm.waiting import Wait, block

T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float, wait: Wait = block) -> None:
        self._seconds, self._wait, self._end = seconds, wait, monotonic() + seconds

    def left(self) -> float:
        """In seconds. With none left, the turn has failed."""
        if (seconds := self._end - monotonic()) <= 0:
            raise self.missed()
        return seconds

    def missed(self) -> BotError:
        return BotError(f"It gave no reply within {self._seconds:g} s. If it is only slow, raise its timeout.")

    def run(self, work: Callable[[], T]) -> T:
        future: Future[T] = Future()

        def settle() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        self._wait(settle, self.left())
        if not future.done():
            raise self.missed()
        return future.result()
