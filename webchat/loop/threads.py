"""Threads beside the gevent loop: to wait for a file or another machine, or to run the loop itself."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

import gevent
from gevent.event import Event
from gevent.threadpool import ThreadPool

from webchat.loop.queues import Queues

T = TypeVar("T")

MOST_THREADS = 10_000  # each starts only when it is needed
SECONDS_IDLE = 60  # before a thread ends


class Waiting:
    """Waits for a task on a thread while other greenlets go on: a `dm.waiting.Wait` for many turns at once."""

    def __init__(self) -> None:
        self._threads = ThreadPool(MOST_THREADS, idle_task_timeout=SECONDS_IDLE)
        self._queues = Queues()

    def __call__(self, task: Callable[[], None], seconds: float) -> None:
        self._threads.spawn(task).wait(seconds)
        # Answers may come in a rush. They go on one at a time, and other workers' messages are read in between.
        with self._queues.turn_in("answers"):
            give_way()


def give_way() -> None:
    """Let other greenlets run, and read the sockets. After a sleep of no time at all, gevent would not."""
    gevent.sleep(gevent.get_hub().loop.approx_timer_resolution)


def off_the_loop(work: Callable[[], T]) -> T:
    """Run `work` on a thread while other greenlets go on. It must not use the server's connection to the log."""

    def attempt() -> list[T] | Exception:
        try:
            return [work()]
        except Exception as error:  # or gevent would print it, handled or not
            return error

    outcome: list[T] | Exception = gevent.get_hub().threadpool.apply(attempt)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]


@contextmanager
def on_own_thread(context: AbstractContextManager[T]) -> Iterator[T]:
    """Enter a context on a new thread, whose gevent loop runs until the block ends. This thread is free to block."""
    entered, stop = Future[T](), Event()

    def run() -> None:
        with context as value:
            entered.set_result(value)
            stop.wait()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            wait((entered, running), return_when=FIRST_COMPLETED)  # type: ignore[misc]
            if not entered.done():
                running.result()
            yield entered.result()
        finally:
            stop.set()
    running.result()
