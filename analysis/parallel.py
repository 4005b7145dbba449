"""Sharing work among processes."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from analysis.progress import tracked
from simulator.processes import process_pool

PROCESSES = min(os.cpu_count() or 1, 4)  # for a command. Each takes 100 MB or more
LARGEST_CHUNK = 6  # items. Those that are sent together share their caches, but their progress is seen together
LEAST_SHARE = 500  # dialogues. Fewer are done in the time that another process takes to get ready

T = TypeVar("T")
R = TypeVar("R")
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


def in_shares(work: Callable[[Iterable[T]], R], dialogues: Sequence[T], processes: int, label: str) -> list[R]:
    """Do `work` on one share of the dialogues in each process. This one takes the first, and shows its progress."""
    size = max(len(dialogues) // processes + 1, LEAST_SHARE)
    own = dialogues[:size]
    others = [dialogues[at : at + size] for at in range(size, len(dialogues), size)]
    with shared_among(1 + len(others)) as mapper:
        elsewhere = mapper(work, others)
        return [work(tracked(own, len(own), label)), *elsewhere]


def _each(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return list(map(work, items))
