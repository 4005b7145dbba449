"""Sharing work among processes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from simulator.processes import process_pool

PROCESSES = min(os.cpu_count() or 1, 4)  # for a command. Each takes 100 MB or more
LARGEST_CHUNK = 6  # items. Those that are sent together share their caches, but their progress is seen together

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


@contextmanager
def shared_among(processes: int) -> Iterator[Mapper]:
    """A `map`. With several processes it starts at once, and the caller can go on until it wants the results."""
    if processes == 1:
        yield map
        return
    with process_pool(processes) as pool:

        def mapper(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
            size = min(len(items) // processes + 1, LARGEST_CHUNK)
            chunks = [pool.submit(_each, work, items[at : at + size]) for at in range(0, len(items), size)]
            return (result for chunk in chunks for result in chunk.result())

        yield mapper


def _each(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return list(map(work, items))
