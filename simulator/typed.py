"""A turn in words: the SLU before `take_turn`, and the NLG after it."""

import sys
from collections.abc import Mapping
from time import perf_counter
from typing import NamedTuple

from dm.acts import Hypothesis, Item
from dm.chance import stream
from dm.domain import Service
from dm.policies.base import Policy
from simulator.dialogue import Dialogue, Setup, take_turn
from simulator.noise import Confusions
from simulator.tasks import Stage, Task


class Exchange(NamedTuple):
    parse: list[Item]
    nbest: list[Hypothesis]
    acts: list[Item]
    reply: str
    misheard: int = 0
    values: Mapping[str, tuple[float, float]] | None = None  # a learner's mean and variance of Q, by act
    understand_ms: float = 0
    respond_ms: float = 0


def greeting(dialogue: Dialogue, service: Service, seed: int) -> str:
    return service.say(dialogue.system.said, None, dialogue.task.now, stream(seed, "wording"))


def typed_turn(dialogue: Dialogue, text: str, service: Service, setup: Setup, seed: int, number: int) -> Exchange:
    """Each turn draws from streams of its own, so a restart or a retry meets the same noise."""
    system, started = dialogue.system, perf_counter()
    parse = service.understand(text, system.said, system.now)
    understood = perf_counter()
    nbest, misheard, decision = take_turn(
        dialogue, parse, setup, stream(seed, "noise", number), stream(seed, "policy", number)
    )
    reply = service.say(decision.acts, system.offer_in_hand, system.now, stream(seed, "wording", number))
    timings = 1000 * (understood - started), 1000 * (perf_counter() - understood)
    return Exchange(parse, nbest, decision.acts, reply, misheard, decision.values, *timings)


class Chat:
    """A conversation with no task and no end, at 8 am on a day that the domain knows."""

    def __init__(
        self, service: Service, policy: Policy, error_rate: float = 0, seed: int = 0, confusions: Confusions = "sound"
    ) -> None:
        self.service, self.setup, self.seed = service, Setup(service, policy, error_rate, confusions=confusions), seed
        days = {service.draw_clock(stream(0, "chat", draw)) for draw in range(50)}
        self.now = min(days, key=lambda day: day.weekday()).replace(hour=8, minute=0)
        self.dialogue = Dialogue.start(Task(self.now, (Stage("chat"),), turn_limit=sys.maxsize))
        self.greeting = greeting(self.dialogue, service, seed)

    def say(self, text: str) -> Exchange:
        return typed_turn(self.dialogue, text, self.service, self.setup, self.seed, self.dialogue.progress.turns + 1)
