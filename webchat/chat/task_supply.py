"""Each block's tasks. A task follows from its place in the batch, so it can be drawn ahead of time."""

from contextlib import suppress
from typing import NamedTuple

import gevent

from analysis.log.batches import Batch
from analysis.log.database import Log, Row
from webchat.chat.engine import Engine
from webchat.loop.threads import give_way
from webchat.study.settings import files_of, settings_of

BLOCKS_AHEAD = 10
MOST_IN_STOCK = 10_000


class TaskKey(NamedTuple):
    """The lowest is needed soonest."""

    position: int
    block: int
    batch: int
    seed: int


class TaskSupply:
    def __init__(self, log: Log, engine: Engine) -> None:
        self.log, self.engine, self._is_restocking = log, engine, False
        self._wanted: set[TaskKey] = set()
        self._stock: dict[TaskKey, str] = {}

    def task(self, batch: Batch, block: int, position: int) -> Row:
        """It enters the log when the first of the block's workers needs it."""
        where = {"batch": batch["name"], "block": block, "position": position}
        task = self.log.row("select id, spec from tasks where (batch, block, position) = (?, ?, ?)", *where.values())
        if task is None:
            listed = files_of(batch).tasks
            number = block * batch["tasks"] + position - 1
            spec = listed[number % len(listed)] if listed else self._draw(batch, block, position)
            task = {"id": self.log.insert("tasks", where | {"spec": spec}), "spec": spec}
        return task

    def _draw(self, batch: Batch, block: int, position: int) -> str:
        key = TaskKey(position, block, batch["number"], settings_of(batch).seed)
        following = [key._replace(position=position + 1)] if position < batch["tasks"] else []
        following += [key._replace(block=block + ahead) for ahead in range(1, BLOCKS_AHEAD + 1) if position == 1]
        self._wanted.discard(key)
        self._wanted.update(other for other in following if other not in self._stock)
        gevent.spawn(self._restock)
        return self._stock.pop(key, None) or self.engine.draw_task(*key)

    def _restock(self) -> None:
        """One at a time and with pauses, so that turns go first. A failure is met again when the task is needed."""
        if self._is_restocking:
            return
        self._is_restocking = True
        while self._wanted:
            key = min(self._wanted)
            with suppress(Exception, SystemExit):
                spec = self.engine.draw_task(*key, pause=give_way)
                if key in self._wanted:
                    self._stock[key] = spec
            self._wanted.discard(key)
            if len(self._stock) > MOST_IN_STOCK:  # the oldest were for workers who have left
                del self._stock[next(iter(self._stock))]
        self._is_restocking = False
