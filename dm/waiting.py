"""Waiting a limited time for another machine or the user's code, while the caller's other work goes on."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread, local
from time import monotonic
from typing import TypeVar

from dm.errors import BotError

T = TypeVar("T")

# Runs a task on another thread, and returns when it has ended or after that many seconds. A task that never ends must
# hold up no other, nor the program's exit.
Wait = Callable[[Callable[[], None], float], object]


def block(task: Callable[[], None], seconds: float) -> None:
    """Wait for a task in the plain way, which holds up the caller."""
    thread = Thread(target=task, daemon=True)
    thread.start()
    thread.join(seconds)


class Deadline:
    """The time left for one turn."""

    def __init__(self, seconds: float, wait: Wait = block, fix: str = "If it is only slow, raise its timeout.") -> None:
        self._seconds = seconds
        self._wait = wait
        self._fix = fix
        self._end = monotonic() + seconds
        self._thread = local()

    def left(self) -> float:
        """Give the seconds left, or raise a BotError if there are none."""
        if (seconds := self._end - monotonic()) <= 0:
            raise self.missed()
        return seconds

    def missed(self) -> BotError:
        """Make the error for a turn that has run out of time."""
        return BotError(f"It gave no reply within {self._seconds:g} s. {self._fix}")

    def run(self, work: Callable[[], T]) -> T:
        """Run `work` on another thread and give its result, or raise a BotError when the time is up."""
        if getattr(self._thread, "is_waited_for", False):  # by a call of this method, so this thread is free to block
            self.left()
            return work()
        future: Future[T] = Future()

        def settle() -> None:
            self._thread.is_waited_for = True
            try:
                future.set_result(work())
            except (Exception, SystemExit) as error:
                future.set_exception(error)

        self._wait(settle, self.left())
        if not future.done():
            raise self.missed()
        return future.result()
