"""A conversation with no task and no end, to try a system out."""

import sys

from dm.bots.base import Bot
from dm.chance import stream
from dm.pipeline.policies.base import Policy
from dm.slots import SlotDomain
from simulator.dialogue.bot_turns import BotSetup, bot_turn
from simulator.dialogue.loop import Dialogue, Setup
from simulator.dialogue.typed import Exchange, greeting, typed_turn
from simulator.metadata.schema import Noise
from simulator.noise.channel import Channel, Confusions
from simulator.tasks.task import Stage, Task


class Chat:
    """It is 8 am, on a day that the domain knows."""

    def __init__(
        self,
        domain: SlotDomain,
        policy: Policy | Bot,
        error_rate: float = 0,
        seed: int = 0,
        confusions: Confusions = "sound",
    ) -> None:
        self.domain, self.seed = domain, seed
        days = {domain.draw_clock(stream(0, "chat", draw)) for draw in range(50)}
        self.now = min(days, key=lambda day: day.weekday()).replace(hour=8, minute=0)
        task = Task(self.now, (Stage("chat"),), turn_limit=sys.maxsize)
        self.setup: Setup | BotSetup
        if isinstance(policy, Bot):
            from dm.bots.api import ToolsApi  # Flask is slow to import

            policy.require_key()
            self.setup = BotSetup(policy, domain, Channel(domain, error_rate, Noise(), confusions), ToolsApi())
            self.dialogue = Dialogue.start(task, policy)
        else:
            self.setup, self.dialogue = Setup(domain, policy, error_rate, confusions=confusions), Dialogue.start(task)
        self.greeting = greeting(self.dialogue, domain, seed)

    def say(self, text: str) -> Exchange:
        number = self.dialogue.progress.turns + 1
        if isinstance(self.setup, Setup):
            return typed_turn(self.dialogue, text, self.domain, self.setup, self.seed, number)
        with self.setup.api.serving():
            return bot_turn(self.dialogue, text, self.setup, self.seed, number)
