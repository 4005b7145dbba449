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


class ForkEnded(Exception):
    """The call may not have run."""


class ErrorInFork(Exception):
    """It passes for the original, which might not survive pickling."""

    def __repr__(self) -> str:
        return str(self)


class Fork(Generic[T]):
    """An object in a copy of this process, which ends when this one does. Fork before opening any log or thread."""

    def __init__(self, make: Callable[[], T]) -> None:
        """`make` runs in the copy, at the first call."""
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # glibc keeps what loading has freed, about 25 MB
        ours, theirs = socketpair()
        if (pid := os.fork()) == 0:
            ours.close()
            _serve(_Line(theirs), cache(make))
        theirs.close()
        self.is_running, self._pid, self._line, self._numbers = True, pid, _Line(ours), count()
        self._calls: dict[int, AsyncResult[Any]] = {}
        gevent.spawn(self._hand_out_results)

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
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        while self._calls:
            self._calls.popitem()[1].set(ForkEnded())

    def _hand_out_results(self) -> None:
        for number, result in self._line:
            if call := self._calls.pop(number, None):
                call.set(result)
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

    try:
        for stop in (signal.SIGINT, signal.SIGTERM):  # they are for the server
            signal.signal(stop, signal.SIG_IGN)
        gevent.reinit()
        for call in line:
            gevent.spawn_raw(answer, *call)
    finally:
        os._exit(0)
