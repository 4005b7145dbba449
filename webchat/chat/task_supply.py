"""Each block's tasks. A task follows from its place in the batch, so it can be drawn ahead of time."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import gevent
from tenacity import Retrying, stop_after_attempt

from analysis.log.batches import Batch
from analysis.log.database import Log, Row
from analysis.log.tasks import add_task, find_task
from dm.chance import stream
from dm.saved_state import to_json
from webchat.loop.threads import give_way
from webchat.study.resources import StudyResources
from webchat.study.settings import files_of, settings_of

BLOCKS_AHEAD = 10
DRAWS = 3
MOST_IN_STOCK = 10_000


class TaskKey(NamedTuple):
    """A task's place in its batch, which seeds it. The lowest is needed soonest."""

    position: int
    block: int
    batch: int
    seed: int


class TaskSupply:
    """Gives each block its tasks, and draws those that will be needed next in between turns."""

    def __init__(self, log: Log, resources: StudyResources) -> None:
        self.log, self.resources, self._is_restocking = log, resources, False
        self._domains_own = [to_json(task) for task in resources.tasks.listed]
        self._wanted: set[TaskKey] = set()
        self._stock: dict[TaskKey, str] = {}

    def task(self, batch: Batch, block: int, position: int) -> Row:
        """Find a block's task. It enters the log when the first of the block's workers needs it."""
        task = find_task(self.log, batch["name"], block, position)
        if task is None:
            listed = files_of(batch).tasks or self._domains_own
            number = block * batch["tasks"] + position - 1
            spec = listed[number % len(listed)] if listed else self._draw(batch, block, position)
            task = add_task(self.log, batch["name"], block, position, spec)
        return task

    def draw_task(self, key: TaskKey, pause: Callable[[], object] = lambda: None) -> str:
        """Draw a task, and again if that fails. Otherwise everyone who was given that seat would meet the failure."""
        source, rng = self.resources.tasks, stream(key.seed, "task", key.batch, key.block, key.position)
        for attempt in Retrying(stop=stop_after_attempt(DRAWS), sleep=lambda _: None, reraise=True):
            with attempt:
                task = source.draw(rng, pause=pause)
                for stage in task.stages:
                    source.card(task, stage)
        return to_json(task)

    def _draw(self, batch: Batch, block: int, position: int) -> str:
        key = TaskKey(position, block, batch["task_seed"], settings_of(batch).seed)
        following = [key._replace(position=position + 1)] if position < batch["tasks"] else []
        following += [key._replace(block=block + ahead) for ahead in range(1, BLOCKS_AHEAD + 1) if position == 1]
        self._wanted.discard(key)
        self._wanted.update(other for other in following if other not in self._stock)
        gevent.spawn(self._restock)
        return self._stock.pop(key, None) or self.draw_task(key)

    def _restock(self) -> None:
        """Draw the wanted tasks, with pauses so that turns go first. A failure is met again when one is needed."""
        if self._is_restocking:
            return
        self._is_restocking = True
        while self._wanted:
            key = min(self._wanted)
            with suppress(Exception, SystemExit):
                spec = self.draw_task(key, pause=give_way)
                if key in self._wanted:
                    self._stock[key] = spec
            self._wanted.discard(key)
            if len(self._stock) > MOST_IN_STOCK:  # the oldest were for workers who have left
                del self._stock[next(iter(self._stock))]
        self._is_restocking = False
