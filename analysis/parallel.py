"""Sharing work among processes."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import active_children
from typing import Any

LARGEST_CHUNK = 16  # items. Those that are sent together share their caches, but their progress is seen together

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


@contextmanager
def process_pool(processes: int | None) -> Iterator[Executor]:
    """After Ctrl-C or an error, its processes end at once and in silence."""
    others = set(active_children())
    with ProcessPoolExecutor(processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)) as pool:
        try:
            yield pool
        except BaseException:
            for child in set(active_children()) - others:
                child.terminate()
            raise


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
