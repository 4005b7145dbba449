"""A second core for the server. A fork needs no time to start, and shares all that has been loaded."""

import ctypes
import os
import pickle
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any, Concatenate, Generic, NoReturn, ParamSpec, TypeVar, cast

import gevent
from gevent.event import AsyncResult
from gevent.lock import Semaphore
from gevent.socket import socket, socketpair

T = TypeVar("T")
R = TypeVar("R")
P = ParamSpec("P")

SECONDS_OF_SILENCE = 10  # after which the copy has hung
_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
_HEARTBEAT = None, None


class ForkEnded(Exception):
    """The call may not have run."""


class ErrorInFork(Exception):
    """It passes for the original, which might not survive pickling."""

    def __repr__(self) -> str:
        return str(self)


class Fork(Generic[T]):
    """An object in a copy of this process, on Linux. Fork before opening any log or thread."""

    def __init__(self, make: Callable[[], T]) -> None:
        """`make` runs in the copy, at the first call."""
        if hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
            libc.malloc_trim(0)  # glibc keeps what loading has freed, about 25 MB
        ours, theirs = socketpair()
        if (pid := os.fork()) == 0:
            libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # so that it never outlives this one
            ours.close()
            _serve(_Line(theirs), cache(make))
        theirs.close()
        self.is_running, self._pid, self._line, self._numbers = True, pid, _Line(ours), count()
        self._calls: dict[int, AsyncResult[Any]] = {}
        self._silent_seconds = 0
        gevent.spawn(self._hand_out_results)
        gevent.spawn(self._close_if_it_hangs)

    def run(self, method: Callable[Concatenate[T, P], R], *arguments: P.args, **keywords: P.kwargs) -> R:
        """Other greenlets go on meanwhile, in both processes."""
        number = next(self._numbers)
        call: AsyncResult[Any] = AsyncResult()
        self._calls[number] = call
        try:
            self._line.send((number, method, arguments, keywords))
        except OSError:
            self.close()
        result: Any = call.get() if self.is_running else ForkEnded()
        if isinstance(result, Exception):
            raise result
        return cast(R, result)

    def close(self) -> None:
        if self.is_running:
            self.is_running = False
            with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored, it leaves no trace
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
        while self._calls:
            self._calls.popitem()[1].set(ForkEnded())

    def _hand_out_results(self) -> None:
        for number, result in self._line:
            self._silent_seconds = 0
            if call := self._calls.pop(number, None):
                call.set(result)
        self.close()

    def _close_if_it_hangs(self) -> None:
        """By a count and not the clock, since time in which this process stood still too says nothing."""
        while self._silent_seconds < SECONDS_OF_SILENCE:
            self._silent_seconds += 1
            gevent.sleep(1)
        self.close()


class _Line:
    def __init__(self, end: socket) -> None:
        self._socket, self._sending = end, Semaphore()

    def send(self, message: object) -> None:
        with self._sending:
            self._socket.sendall(pickle.dumps(message))

    def __iter__(self) -> Iterator[Any]:
        with self._socket.makefile("rb", 2**16) as incoming, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                yield pickle.load(incoming)


def _serve(line: _Line, target: Callable[[], object]) -> NoReturn:
    def answer(number: int, method: Callable[..., object], arguments: Any, keywords: Any) -> None:
        try:
            result = method(target(), *arguments, **keywords)
        except (Exception, SystemExit) as error:
            result = ErrorInFork(repr(error))
            result.add_note(traceback.format_exc())
        with suppress(OSError):
            line.send((number, result))

    def beat() -> None:
        with suppress(OSError):
            while True:
                line.send(_HEARTBEAT)
                gevent.sleep(0.5)

    try:
        for stop in (signal.SIGINT, signal.SIGTERM):  # they are for the server
            signal.signal(stop, signal.SIG_IGN)
        gevent.reinit()
        gevent.spawn(beat)
        for call in line:
            gevent.spawn_raw(answer, *call)
    finally:
        os._exit(0)
