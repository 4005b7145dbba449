"""The thesis's own manager, kept as the yardstick. It expects one goal, and leaves nearly every turn to the policy."""

from collections.abc import Sequence

from numpy.random import Generator

from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.manager import Manager
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.policies.handcrafted import Handcrafted, accepted_aside
from dm.pipeline.state import Aside, State
from dm.pipeline.trackers import TRACKERS
from dm.slots import TASK

_RULES = Handcrafted()


class ThesisManager(Manager):
    """The thesis's dialogue manager, for its own experiment."""

    def respond(self, state: State, nbest: Sequence[Hypothesis], rng: Generator) -> Decision:
        belief, ontology = state.belief, self.domain.ontology
        TRACKERS[self.policy.tracker](belief, nbest, state.said, ontology)
        # A question about the offer waits for the policy like any other turn, and a learner has no feature for it.
        for (act, slot, _), score in nbest:
            if act == "request" or slot == "alternative":
                belief.requests[slot] = score + (1 - score) * belief.requests.get(slot, 0)
        if len(nbest) == 1 and nbest[0].item.act == "silence":
            decision = Decision([Item("not_understood")])
        else:
            decision = self._who_decides(state).decide(belief, ontology, rng, self.explore)
        state.said = decision.acts
        if (act := state.said[-1].act) in ("offer", "inform"):
            belief.requests.clear()
        if act == "offer":
            query = {item.slot: item.value for item in state.said if item.act == "offer"}
            if TASK in query:
                state.aside = Aside(query[TASK], offer=self.domain.look_up(query, state.now))
            else:
                state.offer, belief.settled = self.domain.look_up(query, state.now), dict(query)
        return decision

    def _who_decides(self, state: State) -> Policy:
        """Only the rules serve an aside. Any other policy takes the main task as given, once a value suggests it."""
        ontology = self.domain.ontology
        if accepted_aside(state.belief, ontology) and not any(slot in state.belief.top for slot in ontology.required):
            return _RULES
        return self.policy
