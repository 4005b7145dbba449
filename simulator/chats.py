"""A conversation with no task and no end, to try a system out."""

import sys

from dm.domains import AnyDomain
from dm.pipeline.policies.base import Policy
from dm.pipeline.system import Pipeline
from dm.system import System
from dm.turn import Turn
from simulator.dialogue.loop import Harness, start
from simulator.noise.channel import Confusions
from simulator.tasks.sources import task_source
from simulator.tasks.task import Stage, Task


class Chat:
    """A text dialogue with a system, outside any study. Its clock starts at 8 am, or at a tool domain's `now`.

    Args:
        domain: From `dm.load_domain` or `dm.load_city`, or a `dm.ToolDomain`.
        policy: A policy for our pipeline, from `dm.make_policy`; or any system, from `dm.make_system`.
        error_rate: The injected noise, from 0 to 1.
        seed: For the noise and the wording.
        confusions: Whether a value is misheard as one like it in "sound", or as any other ("uniform").

    Example:
        chat = simulator.Chat(dm.load_city(), dm.make_policy("tuned"))
        print(chat.say("from SoHo to Harlem").reply)
    """

    def __init__(
        self,
        domain: AnyDomain,
        policy: Policy | System,
        error_rate: float = 0,
        seed: int = 0,
        confusions: Confusions = "sound",
    ) -> None:
        system = Pipeline(policy) if isinstance(policy, Policy) else policy
        system.check(domain)
        source = task_source(domain)
        self.domain, self.now = domain, source.chat_clock()
        self.harness = Harness(domain, system, source.recogniser(error_rate, confusions))
        self.dialogue = start(domain, Task(self.now, (Stage("chat"),), turn_limit=sys.maxsize), seed)
        self.greeting = self.dialogue.greeting

    def say(self, text: str) -> Turn:
        """Send a message, and return the turn with its `reply`."""
        return self.harness.take_turn(self.dialogue, text)
