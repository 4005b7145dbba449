"""A turn in words: the SLU before `take_turn`, and the NLG after it."""

import sys
from datetime import datetime, time
from time import perf_counter
from typing import NamedTuple

from dm.acts import Hypothesis, Item
from dm.chance import stream
from dm.domains.transit.city import City
from dm.policies.base import Policy
from simulator.dialogue import Dialogue, Setup, take_turn
from simulator.tasks import Stage, Task


class Exchange(NamedTuple):
    parse: list[Item]
    nbest: list[Hypothesis]
    acts: list[Item]
    reply: str
    understand_ms: float = 0
    respond_ms: float = 0


def greeting(dialogue: Dialogue, city: City, seed: int) -> str:
    return city.nlg.say(dialogue.system.said, None, dialogue.task.now, stream(seed, "wording"))


def typed_turn(dialogue: Dialogue, text: str, city: City, setup: Setup, seed: int, number: int) -> Exchange:
    """Each turn draws from streams of its own, so a restart or a retry meets the same noise."""
    system, started = dialogue.system, perf_counter()
    parse = [parsed.item for parsed in city.slu.understand(text, system.said, system.now)]
    understood = perf_counter()
    nbest, acts = take_turn(dialogue, parse, setup, stream(seed, "noise", number), stream(seed, "policy", number))
    reply = city.nlg.say(acts, system.offer, system.now, stream(seed, "wording", number))
    return Exchange(parse, nbest, acts, reply, 1000 * (understood - started), 1000 * (perf_counter() - understood))


class Chat:
    """A conversation with no task and no end, at 8 am on a weekday of the city's timetable."""

    def __init__(self, city: City, policy: Policy, error_rate: float = 0, seed: int = 0) -> None:
        self.city, self.setup, self.seed = city, Setup(city, policy, error_rate), seed
        self.now = datetime.combine(min(city.timetable.fullest_week, key=lambda day: day.weekday()), time(8))
        self.dialogue = Dialogue.start(Task(self.now, (Stage("chat"),), turn_limit=sys.maxsize))
        self.greeting = greeting(self.dialogue, city, seed)

    def say(self, text: str) -> Exchange:
        return typed_turn(self.dialogue, text, self.city, self.setup, self.seed, self.dialogue.progress.turns + 1)
