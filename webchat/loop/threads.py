"""The server has one loop, and every chat waits while it is busy. Slow work goes to a thread."""

from collections.abc import Callable
from typing import TypeVar

import gevent

T = TypeVar("T")


def off_the_loop(work: Callable[[], T]) -> T:
    """`work` must not use the server's connection to the log."""

    def attempt() -> list[T] | Exception:
        try:
            return [work()]
        except Exception as error:  # or gevent would print it, handled or not
            return error

    outcome: list[T] | Exception = gevent.get_hub().threadpool.apply(attempt)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]
