"""A study's outside bots. While one is thinking, its worker waits and everyone else goes on."""

from pathlib import Path

from dm.bots.api import ToolsApi
from dm.bots.base import Bot
from dm.slots import SlotDomain
from simulator.conditions import Condition
from simulator.dialogue.bot_turns import BotSetup
from simulator.metadata.schema import Noise
from simulator.noise.channel import Channel
from webchat.loop.threads import Waiting


class Bots:
    def __init__(self, folder: Path, domain: SlotDomain, noise: Noise) -> None:
        self.folder, self.domain, self.noise, self.api = folder, domain, noise, ToolsApi()
        self._made: dict[str, Bot] = {}
        self._waiting = Waiting()

    def of(self, condition: Condition) -> Bot:
        """Each is made once, so editing its prompt or its code changes nothing under way."""
        if (key := condition.model_dump_json(exclude={"name"})) not in self._made:
            self._made[key] = condition.make_bot(self.folder)
        return self._made[key]

    def setup(self, condition: Condition) -> BotSetup:
        channel = Channel(self.domain, condition.error_rate, self.noise, condition.confusions)
        return BotSetup(self.of(condition), self.domain, channel, self.api, self._waiting)
