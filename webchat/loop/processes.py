"""Long work in Python goes to another process, since on a thread it would take the interpreter from every chat."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import TypeVar

import gevent
from gevent.lock import Semaphore

from webchat.loop.threads import off_the_loop

T = TypeVar("T")

_SPAWN = multiprocessing.get_context("spawn")  # a fork would inherit the server's sockets and its open log


class ProcessPool:
    """A pool of one process, which starts when it is needed and ends after `idle_seconds` without a job."""

    def __init__(self, idle_seconds: float) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._cleanup = ExitStack()
        self._one_at_a_time = Semaphore()
        self._idle_seconds = idle_seconds
        self._idle_timer = gevent.Greenlet(self.close)

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Call a function in the process, while other greenlets go on. Its arguments and result are pickled."""
        with self._one_at_a_time:
            self._idle_timer.kill()
            try:
                return off_the_loop(self._submit(function, *arguments).result)
            finally:
                self._idle_timer = gevent.spawn_later(self._idle_seconds, self.close)

    def close(self) -> None:
        """End the process, even in the middle of a job. The next job starts another."""
        self._pool = None
        self._cleanup.pop_all().close()

    def _submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        if self._pool:
            with suppress(BrokenProcessPool):  # its process has died
                return self._pool.submit(function, *arguments)
            self.close()
        lifeline, our_end = _SPAWN.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, _SPAWN, _prepare_process, (lifeline,))
        self._cleanup.enter_context(lifeline)
        self._cleanup.callback(off_the_loop, self._pool.shutdown)
        self._cleanup.enter_context(our_end)  # it is closed first
        return self._pool.submit(function, *arguments)


def _prepare_process(lifeline: Connection) -> None:
    """Give way to the server, leave Ctrl-C to it, and end as soon as it closes the pipe or dies."""

    def end_with_the_server() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    Thread(target=end_with_the_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)
