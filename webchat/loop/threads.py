"""Waiting on a thread, for a file or for another machine."""

from collections.abc import Callable
from typing import TypeVar

import gevent
from gevent.threadpool import ThreadPool

from webchat.loop.queues import Queues

T = TypeVar("T")

MOST_THREADS = 10_000  # each starts only when it is needed
SECONDS_IDLE = 60  # before a thread ends


class Waiting:
    """A `dm.waiting.Wait`, for any number of turns at once."""

    def __init__(self) -> None:
        self._threads, self._queues = ThreadPool(MOST_THREADS, idle_task_timeout=SECONDS_IDLE), Queues()

    def __call__(self, task: Callable[[], None], seconds: float) -> None:
        self._threads.spawn(task).wait(seconds)
        # Answers may come in a rush. They go on one at a time, and other workers' messages are read in between.
        with self._queues.turn_in("answers"):
            give_way()


def give_way() -> None:
    """After a sleep of no time at all, gevent would not look at its sockets."""
    gevent.sleep(gevent.get_hub().loop.approx_timer_resolution)


def off_the_loop(work: Callable[[], T], threads: ThreadPool | None = None) -> T:
    """`work` must not use the server's connection to the log."""

    def attempt() -> list[T] | Exception:
        try:
            return [work()]
        except Exception as error:  # or gevent would print it, handled or not
            return error

    outcome: list[T] | Exception = (gevent.get_hub().threadpool if threads is None else threads).apply(attempt)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]
