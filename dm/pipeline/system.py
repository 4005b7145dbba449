"""Our own system: the SLU, the noise, the manager with its tracker and policy, and the NLG."""

from collections.abc import Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

from numpy.random import Generator

from dm.domain import Domain
from dm.errors import InputError
from dm.pipeline.manager import Manager, make_manager
from dm.pipeline.policies import for_domain, make_policy
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.own import CustomPolicy
from dm.pipeline.state import State
from dm.saved_state import load_state, save_state
from dm.slot_domain import SlotDomain, with_slots
from dm.system import ActRecogniser, Context, System
from dm.systems import SYSTEMS
from dm.turn import Turn, topic_of


class Pipeline(System):
    """The slot-filling system, with one version of one policy."""

    policy: Policy
    reads_the_record = False  # its state has all that it needs

    def __init__(self, policy: Policy, explore: bool = False) -> None:
        self.policy, self.explore = policy, explore

    @classmethod
    def configured(cls, name: str, where: Mapping[str, str], settings: Mapping[str, Any], folder: Path) -> System:
        if where:
            kinds = ", ".join(SYSTEMS)
            raise InputError(f"{next(iter(where))} is for an outside bot. Remove it, or choose a policy from: {kinds}.")
        return cls(make_policy(name, folder, **settings))

    def check(self, domain: Domain) -> None:
        for_domain(self.policy, _with_slots(domain).ontology)

    def respond(self, turn: Turn, state: str, context: Context) -> str:
        domain = _with_slots(context.domain)
        now = context.now
        rng = context.rng
        started = perf_counter()
        if isinstance(self.policy, CustomPolicy):
            self.policy.wait = context.wait
        memory = load_state(state, State) if state else State(now)
        turn.parse = domain.understand(turn.text, memory.said, now, memory.belief.slots)
        turn.understand_ms = 1000 * (perf_counter() - started)
        respond_to_acts(turn, memory, make_manager(domain, self.policy, self.explore), context.recogniser, rng, rng)
        turn.belief, turn.reply = memory.belief.slots, domain.say(turn.acts, memory.offer_in_hand, now, rng)
        return save_state(memory)


def respond_to_acts(
    turn: Turn, state: State, manager: Manager, recogniser: ActRecogniser, noise: Generator, chance: Generator
) -> None:
    """Take `turn.parse` through the noise and the manager. At act level, a simulated user enters the pipeline here."""
    turn.nbest, turn.misheard = recogniser.hear(turn.parse, noise)
    decision = manager.respond(state, turn.nbest, chance)
    turn.acts, turn.steps, turn.q_values = decision.acts, decision.steps, decision.values
    if (topic := topic_of(turn.acts, "offer")) is not None and (offer := state.offer_for(topic)):
        turn.offers = (offer,)
    turn.ends_episode = manager.policy.stops_at_offer and any(act in ("offer", "no_match") for act, _, _ in turn.acts)


def _with_slots(domain: Domain) -> SlotDomain:
    return with_slots(domain, "A built-in or own policy", f"Choose a bot as the policy: {', '.join(SYSTEMS)}.")
