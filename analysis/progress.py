"""Progress on standard error. Only a command shows it, and only once the work has turned out to be long."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

import click

T = TypeVar("T")

QUIET_SECONDS = 0.5
REDRAWS = 200

_is_shown = ContextVar("is_shown", default=False)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the progress of long work on standard error, until the block ends."""
    token = _is_shown.set(True)
    try:
        yield
    finally:
        _is_shown.reset(token)


def tracked(items: Iterable[T], length: int, label: str) -> Iterator[T]:
    """Give the same items, and show progress: a bar on a terminal, and the label in a file or a pipe."""
    rest, quiet_until = iter(items), monotonic() + QUIET_SECONDS
    for done, item in enumerate(rest, start=1):
        yield item
        if _is_shown.get() and monotonic() > quiet_until and done < length:
            steps = max(length // REDRAWS, 1)
            with click.progressbar(rest, length - done, label, file=sys.stderr, update_min_steps=steps) as bar:
                yield from bar
