"""A turn in words: the SLU before `take_turn`, and the NLG after it."""

from collections.abc import Mapping
from importlib import import_module
from time import perf_counter
from typing import NamedTuple

from dm.bots.look_ups import Call
from dm.chance import stream
from dm.pipeline.acts import Hypothesis, Item, written
from dm.pipeline.state import GREETING
from dm.slots import SlotDomain
from simulator.dialogue.loop import Dialogue, Setup, take_turn
from simulator.noise.sounds import sound_alikes


class BotTrace(NamedTuple):
    heard: str  # the text that the bot received
    calls: list[Call]
    flags: list[str]  # the times and durations in its reply that contradict its look-ups
    prompt_tokens: int | None
    completion_tokens: int | None


class Exchange(NamedTuple):
    parse: list[Item]
    nbest: list[Hypothesis]
    acts: list[Item]
    reply: str
    misheard: int = 0
    values: Mapping[str, tuple[float, float]] | None = None  # a learner's mean and variance of Q, by act
    understand_ms: float = 0
    respond_ms: float = 0
    fault: str | None = None
    bot: BotTrace | None = None

    def workings(self) -> list[tuple[str, str]]:
        """How the reply came about, as labelled lines."""
        heard = self.bot.heard if self.bot else ", ".join(f"{item} {score:.2f}" for item, score in self.nbest)
        values = ", ".join(f"{act} {q:.1f} (var. {v:.1f})" for act, (q, v) in (self.values or {}).items())
        calls = [("tool", str(call)) for call in self.bot.calls] if self.bot else []
        lines = [("parse", written(self.parse)), ("heard", heard), ("Q", values), *calls, ("act", written(self.acts))]
        return [(label, line) for label, line in lines if line]

    def warnings(self) -> list[tuple[str, str]]:
        flags = [("flag", f"{words} is in no look-up") for words in self.bot.flags] if self.bot else []
        return [("fault", self.fault)] if self.fault else flags


def warm_up(domain: SlotDomain) -> None:
    """Build and import now what would otherwise hold up a server's first turns."""
    domain.warm_up()
    for name, slot in domain.ontology.every_slot.items():
        sound_alikes(domain, name, slot.values[0])
    for module in ("scipy.linalg", "scipy.special"):
        import_module(module)


def greeting(dialogue: Dialogue, domain: SlotDomain, seed: int) -> str:
    """Bots open with it too, so that it does not show the condition."""
    return domain.say([GREETING], None, dialogue.task.now, stream(seed, "wording"))


def typed_turn(dialogue: Dialogue, text: str, domain: SlotDomain, setup: Setup, seed: int, number: int) -> Exchange:
    """Each turn has a stream of its own, so a restart or a retry meets the same noise. The noise draws first."""
    system, started = dialogue.system, perf_counter()
    parse = domain.understand(text, system.said, system.now, system.belief.slots)
    understood, rng = perf_counter(), stream(seed, "noise", number)
    nbest, misheard, decision = take_turn(dialogue, parse, setup, rng, rng)
    reply = domain.say(decision.acts, system.offer_in_hand, system.now, rng)
    timings = 1000 * (understood - started), 1000 * (perf_counter() - understood)
    return Exchange(parse, nbest, decision.acts, reply, misheard, decision.values, *timings)
