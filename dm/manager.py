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

GREETING, WHAT_TO_CHANGE = Item("hello"), Item("what_to_change")
QUESTIONS = ("request", "confirm", "select", "disambiguate", "which_end")
BEYOND_DOUBT = 0.9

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
        best = _likeliest(nbest)
        heard = {item[:2]: item.value for item, _ in best}
        if ("restart", "") in heard:
            state.belief, state.offer, state.looked_up, state.wanted, state.said = Belief(), None, None, [], []
        state.wanted += [slot for act, slot in heard if act == "request" and slot not in state.wanted]
        if self._asks_in_reverse(state, heard):
            state.said = self._answers(state)
            return Response(state.said)
        if aside := self._doubtful_aside(state, best):
            state.said = [*self._answers(state), aside._replace(act="confirm")]
            return Response(state.said)

        state.belief.update(nbest, state.said, self.domain.ontology)
        if state.looked_up is not None and self._has_departed(state.belief, heard, state.looked_up):
            state.looked_up = None
        acts, step = self._clarify(state, heard) or self._by_rule(state, heard), None
        if not acts:
            acts, step = self.policy.decide(state.belief, self.domain.ontology, rng, self.explore)
            if query := {item.slot: item.value for item in acts if item.act == "offer"}:
                acts = self._look_up(state, query)
        state.said = [Item("cannot", "via"), *acts] if ("inform", "via") in heard else acts
        return Response(state.said, step)

    def _asks_in_reverse(self, state: State, heard: Heard) -> bool:
        """Asking "how far is A from B?" about a trip from A to B does not ask for the way back."""
        ontology = self.domain.ontology
        if not (state.offer and set(state.wanted) & set(ontology.either_way)):
            return False
        named = [heard.get(("inform", slot)) for slot in reversed(ontology.required)]
        return named == [state.offer.query[slot] for slot in ontology.required]

    def _doubtful_aside(self, state: State, best: list[Hypothesis]) -> Item | None:
        """In "how long to the zoo?", one unsure value that differs from the offer was probably misheard."""
        if not (state.wanted and state.offer and state.looked_up):
            return None
        news = [(item, score) for item, score in best if item.act == "inform" and self._differs(item, state.looked_up)]
        return news[0][0] if len(news) == 1 and news[0][1] < BEYOND_DOUBT else None

    def _has_departed(self, belief: Belief, heard: Heard, query: Query) -> bool:
        """Whether this turn brought a value that `query` lacks, or denied one that it has."""
        return any(
            self._differs(Item("inform", slot, belief.best(slot)[0]), query)
            or (slot in query and heard.get(("deny", slot)) == query[slot])
            for slot in belief.before
        )

    def _differs(self, item: Item, query: Query) -> bool:
        slots = self.domain.ontology.slots
        return item.slot in slots and item.value not in ("", query.get(item.slot, slots[item.slot].default))

    def _clarify(self, state: State, heard: Heard) -> list[Item]:
        """The question for a turn that left a slot unusable: unknown, ambiguous, or rejected with nothing new."""
        ontology = self.domain.ontology
        if ontology.thesis_rules:
            return []
        if not (state.offer and state.wanted):  # "how long from start to finish?" names no new place
            for slot in ontology.required:
                if heard.get(("inform", slot)) == "":
                    state.looked_up = None
                    return [Item("unknown", slot), Item("request", slot)]
            if (place := heard.get(("inform", "place"))) is not None:
                return [Item("which_end", "place", place)] if place else [Item("unknown", "place"), *_asked(state)]
        denied = [slot for act, slot in heard if act == "deny" and slot in ontology.slots]
        if denied and not _asked(state) and not any(("inform", slot) in heard for slot in ontology.slots):
            rival = ontology.slots[denied[0]].rival
            return [Item("request", rival if state.belief.best(rival)[0] else denied[0])]
        return self._disambiguate(state.belief) if state.belief.before else []

    def _disambiguate(self, belief: Belief) -> list[Item]:
        for slot in self.domain.ontology.required:
            if self.domain.is_ambiguous(slot, value := belief.best(slot)[0]):
                belief.settled[slot] = value
                return [Item("disambiguate", slot, value)]
        return []

    def _by_rule(self, state: State, heard: Heard) -> list[Item]:
        """The reply to a turn that leaves the goal as it was. Nothing means that the policy decides."""
        acts = {act for act, _ in heard}
        if state.belief.before and state.looked_up is None:
            return []
        if state.offer and (which := heard.get(("inform", "alternative"))):
            return self._alternative(state, state.offer, which)
        if answers := self._answers(state):
            names_the_unknown = any(act == "inform" and not value for (act, _), value in heard.items())
            caveat = [Item("unknown_in_question")] if names_the_unknown else []
            return caveat + answers + _asked(state)
        if "repeat" in acts:
            return state.said
        if "help" in acts:
            return [Item("help"), *_asked(state)]
        if "bye" in acts or ("thankyou" in acts and state.offer and not state.belief.before):
            return [Item("bye" if "bye" in acts else "welcome")]
        if self.domain.ontology.thesis_rules:
            return []
        if heard.get(("inform", "task"), "connection") != "connection":
            return [Item("off_topic"), *_asked(state)]
        if acts <= {"null"}:
            return [Item("not_understood"), *(_asked(state) or [Item("hint", "offer" if state.offer else "")])]
        if state.looked_up is None:
            return [item for item in state.said if item.act == "disambiguate"]
        if state.offer is None:
            return self._present(state, state.looked_up) if "inform" in acts else [WHAT_TO_CHANGE]
        if "inform" in acts and state.belief.before:
            return self._present(state, state.looked_up)
        objects = acts & {"negate", "deny"} and state.said[-1].act not in ("reqmore", "welcome", "confirm")
        return [WHAT_TO_CHANGE if objects else Item("reqmore")]

    def _look_up(self, state: State, query: Query) -> list[Item]:
        belief = state.belief
        if not self.domain.ontology.thesis_rules:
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
        """The standing offer; or else that `query` found nothing, and a way forward."""
        if state.offer:
            return [Item("offer", *pair) for pair in state.offer.query.items()] + self._answers(state)
        slots = self.domain.ontology.slots
        looser = [Item("confirm", name, "any") for name in query if query[name] != slots[name].default == "any"]
        return [*(Item("no_match", *pair) for pair in query.items()), *(looser[:1] or [WHAT_TO_CHANGE])]

    def _alternative(self, state: State, offer: Offer, which: str) -> list[Item]:
        if not (other := self.domain.alternative(offer, which, state.now)):
            return [Item("no_alternative")]
        state.offer, state.looked_up = other, state.looked_up and other.query
        return self._present(state, other.query)

    def _answers(self, state: State) -> list[Item]:
        """The details that were asked for, once there is an offer to tell them of."""
        if not state.offer:
            return []
        facts, wanted, state.wanted = state.offer.facts, state.wanted, []
        return [Item("inform", slot, facts[slot]) for slot in wanted if slot in facts]


def _likeliest(nbest: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The best hypothesis for each act and slot."""
    best: dict[tuple[str, str], Hypothesis] = {}
    for hypothesis in nbest:
        key = hypothesis.item[:2]
        if key not in best or hypothesis.score > best[key].score:
            best[key] = hypothesis
    return list(best.values())


def _asked(state: State) -> list[Item]:
    """The system's question that is still unanswered, to be put again."""
    return [item for item in state.said if item.act in QUESTIONS]
