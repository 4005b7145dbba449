"""A study's outside bots. While one is thinking, its worker waits and everyone else goes on."""

from collections.abc import Callable
from pathlib import Path

import gevent
from gevent.threadpool import ThreadPool

from dm.bots.api import ToolsApi
from dm.bots.base import Bot
from dm.domain import Service
from simulator.conditions import Condition
from simulator.dialogue.bot_turns import BotSetup
from simulator.metadata import Noise
from simulator.noise import Channel
from webchat.loop.queues import Queues

MOST_THREADS = 10_000  # each starts only when it is needed
SECONDS_IDLE = 60  # before a thread ends
A_MOMENT = 1e-6  # seconds; with none, gevent would not look at its sockets


class Bots:
    def __init__(self, folder: Path, service: Service, noise: Noise) -> None:
        self.folder, self.service, self.noise, self.api = folder, service, noise, ToolsApi()
        self._made: dict[str, Bot] = {}
        self._threads = ThreadPool(MOST_THREADS, idle_task_timeout=SECONDS_IDLE)
        self._queues = Queues()

    def of(self, condition: Condition) -> Bot:
        """Each is made once, so editing its prompt or its code changes nothing under way."""
        if (key := condition.model_dump_json(exclude={"name"})) not in self._made:
            self._made[key] = condition.make_bot(self.folder)
        return self._made[key]

    def setup(self, condition: Condition) -> BotSetup:
        channel = Channel(self.service, condition.error_rate, self.noise, condition.confusions)
        return BotSetup(self.of(condition), self.service, channel, self.api, self._wait)

    def _wait(self, task: Callable[[], None], seconds: float) -> None:
        self._threads.spawn(task).wait(seconds)
        # Answers may come in a rush. They go on one at a time, and other workers' messages are read in between.
        with self._queues.turn_in("answers"):
            gevent.sleep(A_MOMENT)
