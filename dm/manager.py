"""The dialogue manager: from what was heard to what the system says.

Fixed rules take the turns that have one sensible answer. While the goal is still open, the policy decides.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from numpy.random import Generator

from dm.acts import Hypothesis, Item
from dm.domain import Domain, Offer, Query
from dm.policies.base import Policy, Step
from dm.tracker import Belief

GREETING = Item("hello")
QUESTIONS = ("request", "confirm", "select", "disambiguate", "which_end")

Heard = dict[tuple[str, str], str]  # (act, slot) -> the likeliest value


@dataclass
class State:
    """All that the manager remembers between turns."""

    now: datetime
    belief: Belief = field(default_factory=Belief)
    said: list[Item] = field(default_factory=lambda: [GREETING])
    offer: Offer | None = None  # the offer that stands
    looked_up: Query | None = None  # the last query, for as long as the user has not departed from it
    wanted: list[str] = field(default_factory=list)  # details asked for and not yet given


class Response(NamedTuple):
    acts: list[Item]
    step: Step | None = None  # what a learner needs to know of the decision, if it made one


@dataclass(frozen=True)
class Manager:
    domain: Domain
    policy: Policy
    explore: bool = False

    def respond(self, state: State, nbest: Sequence[Hypothesis], rng: Generator) -> Response:
        """Answer one turn, and move `state` on."""
        heard = _likeliest(nbest)
        if ("restart", "") in heard:
            state.belief, state.offer, state.looked_up, state.wanted, state.said = (
                Belief(),
                None,
                None,
                [],
                [],
            )
        state.belief.update(nbest, state.said, self.domain.ontology)
        state.wanted += [slot for act, slot in heard if act == "request" and slot not in state.wanted]
        if state.looked_up is not None and self._departs(state, heard, state.looked_up):
            state.looked_up = None

        acts, step = self._by_rule(state, heard), None
        if not acts:
            acts, step = self.policy.decide(state.belief, self.domain.ontology, rng, self.explore)
            if query := {item.slot: item.value for item in acts if item.act == "offer"}:
                acts = self._look_up(state, query)
        if ("inform", "via") in heard:
            acts = [Item("cannot", "via"), *acts]
        state.said = acts
        return Response(acts, step)

    def _departs(self, state: State, heard: Heard, query: Query) -> bool:
        """Whether this turn gave a value that `query` lacks, or denied one that it has."""
        slots = self.domain.ontology.slots
        return any(
            (value == query.get(slot, slots[slot].default)) == (act == "deny")
            for (act, slot), value in heard.items()
            if act in ("inform", "deny") and slot in slots and value
        )

    def _by_rule(self, state: State, heard: Heard) -> list[Item]:
        """The reply where no policy is needed, or else nothing."""
        ontology, belief = self.domain.ontology, state.belief
        about_the_offer = state.offer and state.wanted  # "how long from start to finish?" names no new place
        for slot in ontology.required:
            if heard.get(("inform", slot)) == "" and not about_the_offer:
                state.looked_up = None
                return [Item("unknown", slot), Item("request", slot)]
        if belief.before and (question := self._disambiguate(belief)):
            return question
        if (place := heard.get(("inform", "place"))) is not None and not about_the_offer:
            return [Item("which_end", "place", place)] if place else [Item("unknown", "place"), *_asked(state)]

        if belief.before and state.looked_up is None:
            return []
        if which := heard.get(("inform", "alternative")):
            return self._alternative(state, which)
        if state.offer and (answers := self._answers(state, state.offer, heard)):
            return answers + _asked(state)
        return self._small_talk(state, {act for act, _ in heard}, heard)

    def _small_talk(self, state: State, acts: set[str], heard: Heard) -> list[Item]:
        """The reply to a turn that neither changes the goal nor asks about the offer."""
        if "repeat" in acts:
            return state.said
        if "help" in acts:
            return [Item("help"), *_asked(state)]
        if "bye" in acts or ("thankyou" in acts and state.offer):
            return [Item("bye" if "bye" in acts else "welcome")]
        if not self.domain.ontology.thesis_rules:
            if heard.get(("inform", "task"), "connection") != "connection":
                return [Item("off_topic"), *_asked(state)]
            if acts <= {"null"}:
                return [
                    Item("not_understood"),
                    *(_asked(state) or [Item("hint", "offer" if state.offer else "")]),
                ]
        if state.looked_up is None:
            return [item for item in state.said if item.act == "disambiguate"]
        if state.belief.before or state.offer is None:
            return self._present(state, state.looked_up)
        return [
            Item("what_to_change" if acts & {"negate", "deny"} and Item("reqmore") not in state.said else "reqmore")
        ]

    def _disambiguate(self, belief: Belief) -> list[Item]:
        for slot in self.domain.ontology.required:
            if self.domain.is_ambiguous(slot, value := belief.best(slot)[0]):
                belief.settled[slot] = value
                return [Item("disambiguate", slot, value)]
        return []

    def _look_up(self, state: State, query: Query) -> list[Item]:
        ontology, belief = self.domain.ontology, state.belief
        if not ontology.thesis_rules:
            if question := self._disambiguate(belief):
                return question
            if state.offer and state.offer.query == query:
                # The user wants a change that was too faint to act on: ask, rather than offer the old trip.
                for slot in belief.before:
                    if belief.best(slot)[0] not in ("", query.get(slot)):
                        return [Item("request", slot)]
            state.looked_up = query
        state.offer = self.domain.look_up(query, state.now)
        belief.settled = dict(query)
        return self._present(state, query)

    def _present(self, state: State, query: Query) -> list[Item]:
        act = "offer" if state.offer else "no_match"
        acts = [Item(act, slot, value) for slot, value in query.items()]
        return acts + self._answers(state, state.offer, {}) if state.offer else acts

    def _alternative(self, state: State, which: str) -> list[Item]:
        if state.offer is None:
            return []
        if not (other := self.domain.alternative(state.offer, which, state.now)):
            return [Item("no_alternative")]
        state.offer = other
        return self._present(state, other.query)

    def _answers(self, state: State, offer: Offer, heard: Heard) -> list[Item]:
        """The details that were asked for, and those that the user wanted to check."""
        checked = [slot for act, slot in heard if act == "confirm"]
        known = offer.query | offer.facts
        slots, state.wanted = dict.fromkeys(state.wanted + checked), []
        return [Item("inform", slot, known[slot]) for slot in slots if slot in known]


def _likeliest(nbest: Sequence[Hypothesis]) -> Heard:
    best: dict[tuple[str, str], Hypothesis] = {}
    for hypothesis in nbest:
        key = hypothesis.item[:2]
        if key not in best or hypothesis.score > best[key].score:
            best[key] = hypothesis
    return {key: hypothesis.item.value for key, hypothesis in best.items()}


def _asked(state: State) -> list[Item]:
    """The system's question that is still unanswered, to be put again."""
    return [item for item in state.said if item.act in QUESTIONS]
