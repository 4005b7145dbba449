"""Waiting for a bot, for a limited time, in whatever way lets the caller's other work go on."""

import concurrent.futures
from _thread import start_new_thread
from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic
from typing import Any, TypeVar

from dm.errors import BotError

T = TypeVar("T")
Wait = Callable[[Future[Any], float], object]  # returns once the future is done, or after that many seconds


def block(future: Future[Any], seconds: float) -> None:
    concurrent.futures.wait([future], seconds)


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
        """Each call has a thread of its own, so one that never returns holds up no other, nor the program's exit."""
        future: Future[T] = Future()

        def settle() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        seconds = self.left()
        start_new_thread(settle, ())  # `Thread.start` would hold up the caller until the thread had been scheduled
        self._wait(future, seconds)
        if not future.done():
            raise self.missed()
        return future.result()
