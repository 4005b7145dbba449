"""Each worker's messages wait for their own earlier ones, from any tab, and for nobody else's."""

from collections.abc import Iterator
from contextlib import contextmanager

from gevent.event import Event


class Queues:
    def __init__(self) -> None:
        self._last: dict[int, Event] = {}  # by visit: set when its newest message has been handled

    def is_busy(self, visit: int) -> bool:
        return visit in self._last

    @contextmanager
    def turn_of(self, visit: int) -> Iterator[None]:
        ahead, mine = self._last.get(visit), Event()
        self._last[visit] = mine
        try:
            if ahead:
                ahead.wait()
            yield
        finally:
            mine.set()
            if self._last[visit] is mine:
                del self._last[visit]
