"""Sharing work among processes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


@contextmanager
def shared_among(processes: int) -> Iterator[Mapper]:
    """A `map`. With several processes it starts at once, and the caller can go on until it wants the results."""
    if processes == 1:
        yield map
        return
    with ProcessPoolExecutor(processes) as pool:  # one chunk for each, since what is sent together shares its caches
        yield lambda work, items: pool.map(work, items, chunksize=max(-(-len(items) // processes), 1))
