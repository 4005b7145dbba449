"""Long work in Python goes to another process, since on a thread it would take the interpreter from every chat."""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import gevent
from gevent.event import Event
from gevent.lock import Semaphore

from webchat.loop.threads import off_the_loop

T = TypeVar("T")


class SideProcess:
    """It starts when it is first needed, does one job at a time, and ends after `idle_seconds` without one."""

    def __init__(self, idle_seconds: float, is_patient: bool = False) -> None:
        """One that `is_patient` takes, on Linux, only the processor time that nothing else wants."""
        self._is_patient = is_patient
        self._process: subprocess.Popen[bytes] | None = None
        self._turn, self._idle_seconds = Semaphore(), idle_seconds
        self._ending, self._is_open = gevent.Greenlet(self._end), Event()
        self._is_open.set()

    def run(self, function: Callable[..., T], *arguments: object) -> T:
        """The function, its arguments and its result all travel by pickle."""
        with self._turn:
            self._is_open.wait()
            self._ending.kill(block=False)
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-P", "-m", __name__]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                if self._is_patient and sys.platform == "linux":
                    with suppress(OSError):  # a sandbox may forbid it
                        os.sched_setscheduler(self._process.pid, os.SCHED_IDLE, os.sched_param(0))
            try:
                outcome: T | Exception = off_the_loop(lambda: self._ask(function, arguments))
            finally:
                self._is_open.wait()  # if `close` killed the job, that is no error to report
                self._ending = gevent.spawn_later(self._idle_seconds, self._end)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        """Jobs that are waiting never begin, and one that is under way never returns."""
        self._is_open.clear()
        self._end()

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            off_the_loop(process.wait)

    def _ask(self, function: Callable[..., object], arguments: tuple[object, ...]) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps((function, arguments)))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


def _work() -> None:
    """Until the server closes the pipe, or dies."""
    jobs, outcomes, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    if hasattr(os, "nice"):
        os.nice(5)
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(jobs)
            try:
                outcome = function(*arguments)
            except Exception as error:
                error.add_note(traceback.format_exc())
                outcome = error
            outcomes.write(pickle.dumps(outcome))
            outcomes.flush()


if __name__ == "__main__":
    _work()
