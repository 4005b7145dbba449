"""Greenlets that take turns, strictly in the order in which they came. gevent's own locks let a newcomer push in."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from gevent.event import Event


class Queues:
    """Any number of first-come, first-served queues, each named by a key."""

    def __init__(self) -> None:
        self._last: dict[Hashable, Event] = {}  # for each queue: set when its newest member is done

    def is_busy(self, queue: Hashable) -> bool:
        """Say whether anyone is in a queue."""
        return queue in self._last

    @contextmanager
    def turn_in(self, queue: Hashable) -> Iterator[None]:
        """Wait for all who came earlier, and hold up those who come later until the block ends."""
        ahead, mine = self._last.get(queue), Event()
        self._last[queue] = mine
        try:
            if ahead:
                ahead.wait()
            yield
        finally:
            mine.set()
            if self._last[queue] is mine:
                del self._last[queue]
