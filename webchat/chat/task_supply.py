"""Each block's tasks. A task follows from its place in the batch, so a spare engine can draw it ahead of time."""

from typing import NamedTuple

import gevent

from analysis.log import Log, Row
from webchat.chat.engine import Engine, Engines
from webchat.loop.threads import give_way
from webchat.study.settings import files_of, settings_of

BLOCKS_AHEAD = 10
MOST_IN_STOCK = 10_000


class Place(NamedTuple):
    """The lowest is needed soonest."""

    position: int
    block: int
    batch: int
    seed: int


class TaskSupply:
    def __init__(self, log: Log, engines: Engines) -> None:
        self.log, self.engines, self._is_restocking = log, engines, False
        self._wanted: set[Place] = set()
        self._stock: dict[Place, str] = {}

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
        place = Place(position, block, batch["number"], settings_of(batch).seed)
        following = [place._replace(position=position + 1)] if position < batch["tasks"] else []
        following += [place._replace(block=block + ahead) for ahead in range(1, BLOCKS_AHEAD + 1) if position == 1]
        self._wanted.discard(place)
        if self.engines.spare:
            self._wanted.update(other for other in following if other not in self._stock)
            gevent.spawn(self._restock)
        return self._stock.pop(place, None) or self.engines.here.draw_task(*place)

    def _restock(self) -> None:
        """One at a time and with pauses, so that turns go first. What the spare is too busy for is drawn here."""
        if self._is_restocking:
            return
        self._is_restocking = True
        while self._wanted:
            spec = self.engines.attempt(Engine.draw_task, *(place := min(self._wanted)), pause=give_way)
            if spec and place in self._wanted:
                self._stock[place] = spec
            self._wanted.discard(place)
            if len(self._stock) > MOST_IN_STOCK:  # the oldest were for workers who have left
                del self._stock[next(iter(self._stock))]
        self._is_restocking = False
