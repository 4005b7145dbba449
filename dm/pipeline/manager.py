"""The dialogue manager: from what was heard to what the system says.

Fixed rules take the turns that have one sensible answer. While the goal is still open, the policy decides.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.random import Generator

from dm.pipeline import asides
from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.state import QUESTIONS, WHAT_TO_CHANGE, Heard, State
from dm.pipeline.trackers import TRACKERS
from dm.slots import ANY, ActLevelDomain, Offer, Query

BEYOND_DOUBT = 0.9


@dataclass(frozen=True)
class Manager:
    """The dialogue manager: it updates the belief, and answers by fixed rules or by asking the `policy`.

    A `domain` with rules of its own has a subclass, which `make_manager` picks. With `explore`, a learner may try
    acts that it does not think best.

    Example:
        acts = dm.make_manager(domain, dm.make_policy("tuned")).respond(state, nbest, rng).acts
    """

    domain: ActLevelDomain
    policy: Policy
    explore: bool = False

    def respond(self, state: State, nbest: Sequence[Hypothesis], rng: Generator) -> Decision:
        """Answer one turn, and move `state` on."""
        if not state.offer:  # with nothing on offer to check, "is it cheap?" is a wish
            nbest = [_as_a_wish(hypothesis) if hypothesis.item.act == "confirm" else hypothesis for hypothesis in nbest]
        best = _likeliest(nbest)
        heard = {item[:2]: item.value for item, _ in best}
        if ("restart", "") in heard:
            state.restart()
        on_aside = asides.serve(self.domain, self.policy.tracker, state, nbest, heard)
        decision = Decision(on_aside) if on_aside else self._on_task(state, nbest, best, heard, rng)
        if state.aside and any(item.act == "offer" for item in decision.acts):
            state.aside.is_open = asides.is_offered_in(decision.acts)
        state.said = decision.acts
        return decision

    def _on_task(
        self, state: State, nbest: Sequence[Hypothesis], best: list[Hypothesis], heard: Heard, rng: Generator
    ) -> Decision:
        ontology = self.domain.ontology
        state.wanted += [slot for act, slot in heard if act == "request" and slot not in state.wanted]
        if answer := self._answer_without_tracking(state, best, heard):
            return Decision(answer)
        self._track(state, nbest, heard)
        if state.looked_up is not None and self._has_departed(state.belief, heard, state.looked_up):
            state.looked_up = None
        if by_rule := self._clarify(state, heard) or self._by_rule(state, heard):
            return Decision(by_rule)
        decision = self.policy.decide(state.belief, ontology, rng, self.explore)
        if query := {item.slot: item.value for item in decision.acts if item.act == "offer"}:
            return Decision(self._look_up(state, query), decision.steps, decision.values)
        return decision

    def _answer_without_tracking(self, state: State, best: list[Hypothesis], heard: Heard) -> list[Item]:
        """Answer a question about the offer, and confirm one unsure new value in it, which was probably misheard."""
        if not (state.wanted and state.offer and state.looked_up):
            return []
        news = [(item, score) for item, score in best if item.act == "inform" and self._differs(item, state.looked_up)]
        is_doubtful = len(news) == 1 and news[0][1] < BEYOND_DOUBT
        return [*self._answers(state), news[0][0]._replace(act="confirm")] if is_doubtful else []

    def _track(self, state: State, nbest: Sequence[Hypothesis], heard: Heard) -> None:
        last_turn = [] if asides.is_offered_in(state.said) else state.said
        TRACKERS[self.policy.tracker](state.belief, nbest, last_turn, self.domain.ontology)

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
        is_a_question = state.offer and state.wanted  # "how much from start to finish?" names no new value
        if not is_a_question and (question := self._ask_about_unknown(state, heard)):
            return question
        denied = self._denied(heard)
        if denied and not open_questions(state) and not any(("inform", slot) in heard for slot in ontology.slots):
            rival = ontology.slots[denied[0]].rival
            return [Item("request", rival if state.belief.best(rival)[0] else denied[0])]
        return self._disambiguate(state.belief) if state.belief.before else []

    def _ask_about_unknown(self, state: State, heard: Heard) -> list[Item]:
        for slot in self.domain.ontology.slots if "" in heard.values() else ():
            if heard.get(("inform", slot)) == "":
                state.looked_up = None
                return [Item("unknown", slot), Item("request", slot)]
        return []

    def _denied(self, heard: Heard) -> list[str]:
        return [slot for act, slot in heard if act == "deny" and slot in self.domain.ontology.slots]

    def _disambiguate(self, belief: Belief) -> list[Item]:
        for slot in self.domain.ontology.slots:
            if slot in belief.top and self.domain.is_ambiguous(slot, value := belief.best(slot)[0]):
                belief.settled[slot] = value
                return [Item("disambiguate", slot, value)]
        return []

    def _by_rule(self, state: State, heard: Heard) -> list[Item]:
        """The reply to a turn that leaves the goal as it was. Nothing means that the policy decides."""
        if state.belief.before and state.looked_up is None:
            return []
        acts = {act for act, _ in heard}
        if state.offer and (which := heard.get(("inform", "alternative"))):
            return self._alternative(state, state.offer, which)
        if answers := self._checks(state, heard) + self._answers(state):
            names_the_unknown = any(act == "inform" and not value for (act, _), value in heard.items())
            caveat = [Item("unknown_in_question")] if names_the_unknown else []
            return caveat + answers + open_questions(state)
        if "repeat" in acts:
            return state.said
        if "help" in acts:
            return [Item("help"), *open_questions(state)]
        if "bye" in acts or ("thankyou" in acts and state.offer_in_hand and not state.belief.before):
            return [Item("bye" if "bye" in acts else "welcome")]
        if acts <= {"null", "silence"}:
            return [Item("not_understood"), *(open_questions(state) or [Item("hint", "offer" if state.offer else "")])]
        if state.looked_up is None:
            return [item for item in state.said if item.act == "disambiguate" and item.slot in state.belief.top]
        if state.offer is None:
            return self._present(state, state.looked_up) if "inform" in acts else [WHAT_TO_CHANGE]
        if "inform" in acts and state.belief.before:
            return self._present(state, state.looked_up)
        objects = acts & {"negate", "deny"} and state.said[-1].act not in ("reqmore", "welcome", "confirm")
        return [WHAT_TO_CHANGE if objects else Item("reqmore")]

    def _look_up(self, state: State, query: Query) -> list[Item]:
        belief = state.belief
        if question := self._disambiguate(belief):
            return question
        if state.offer and state.offer.query == query:
            # The user wants a change that was too faint to act on: ask, rather than make the old offer.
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
        looser = [Item("confirm", name, ANY) for name in query if query[name] != slots[name].default == ANY]
        return [*(Item("no_match", *pair) for pair in query.items()), *(looser[:1] or [WHAT_TO_CHANGE])]

    def _alternative(self, state: State, standing: Offer, which: str) -> list[Item]:
        if not (other := self.domain.alternative(standing, which, state.now)):
            return [Item("no_alternative")]
        state.offer, state.looked_up = other, state.looked_up and other.query
        return self._present(state, other.query)

    def _checks(self, state: State, heard: Heard) -> list[Item]:
        """Yes or no to each value that the user asks to have confirmed, and then the fact itself."""
        facts = state.offer.facts if state.offer else {}
        replies = []
        for (act, slot), value in heard.items():
            if act == "confirm" and slot in facts:
                fact = facts[slot]
                holds = value in (fact, *fact.replace(",", "").split()) or self.domain.agrees(
                    slot, value, fact, state.now
                )
                replies += [Item("affirm" if holds else "negate", slot, value), Item("inform", slot, fact)]
        return replies

    def _answers(self, state: State) -> list[Item]:
        """The details that were asked for, once there is an offer to tell them of."""
        if not state.offer:
            return []
        facts, wanted, state.wanted = state.offer.facts, state.wanted, []
        return [Item("inform", slot, facts[slot]) for slot in wanted if slot in facts]


def make_manager(domain: ActLevelDomain, policy: Policy, explore: bool = False) -> Manager:
    """Make the dialogue manager that suits a domain.

    Args:
        domain: What the dialogue is about.
        policy: Decides while the user's goal is still open.
        explore: Whether a learning policy may try acts other than its best.

    Returns:
        A manager, whose `respond` answers one turn.

    Example:
        manager = make_manager(load_city(), make_policy("handcrafted"))
    """
    return (domain.manager or Manager)(domain, policy, explore)


def _likeliest(nbest: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The best hypothesis for each act and slot."""
    best: dict[tuple[str, str], Hypothesis] = {}
    for hypothesis in nbest:
        key = hypothesis.item[:2]
        if key not in best or hypothesis.score > best[key].score:
            best[key] = hypothesis
    return list(best.values())


def _as_a_wish(check: Hypothesis) -> Hypothesis:
    return Hypothesis(check.item._replace(act="inform"), check.score)


def open_questions(state: State) -> list[Item]:
    """The system's questions that are still unanswered, to be put again."""
    return [item for item in state.said if item.act in QUESTIONS]
