"""Each block's tasks. A task follows from its place in the batch, so a spare engine can draw it ahead of time."""

import gevent

from analysis.log import Log, Row
from webchat.chat.engine import Engine, Engines
from webchat.settings import files_of, settings_of

BLOCKS_AHEAD = 10
MOST_IN_STOCK = 10_000


class TaskSupply:
    def __init__(self, log: Log, engines: Engines) -> None:
        self.log, self.engines = log, engines
        self._stock: dict[tuple[int, ...], gevent.Greenlet[[], str | None]] = {}

    def task(self, batch: Row, block: int, position: int) -> Row:
        """It enters the log when the first of the block's workers needs it."""
        key = {"batch": batch["name"], "block": block, "position": position}
        task = self.log.row("select id, spec from tasks where batch = ? and block = ? and position = ?", *key.values())
        if task is None:
            listed = files_of(batch).tasks
            number = block * batch["tasks"] + position - 1
            spec = listed[number % len(listed)] if listed else self._draw(batch, block, position)
            task = {"id": self.log.insert("tasks", key | {"spec": spec}), "spec": spec}
        return task

    def _draw(self, batch: Row, block: int, position: int) -> str:
        origin = settings_of(batch).seed, batch["number"]
        following = [(block, position + 1)] if position < batch["tasks"] else []
        following += [(block + ahead, 1) for ahead in range(1, BLOCKS_AHEAD + 1) if position == 1]
        for place in following if self.engines.spare else ():
            self._order(*origin, *place)
        order = self._stock.pop((*origin, block, position), None)
        return (order.value if order is not None else None) or self.engines.here.draw_task(*origin, block, position)

    def _order(self, *place: int) -> None:
        if place not in self._stock:
            self._stock[place] = self.engines.start(Engine.draw_task, *place)
        if len(self._stock) > MOST_IN_STOCK:  # the oldest were for workers who have left
            del self._stock[next(iter(self._stock))]
