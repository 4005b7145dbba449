"""The dialogue manager's rules that hold only for trips: their two ends, and a stop on the way."""

from collections.abc import Sequence

from dm.domains.transit.ontology import ENDS
from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.manager import Manager, open_questions
from dm.pipeline.state import Heard, State


class TripManager(Manager):
    """The dialogue manager for trips."""

    def _answer_without_tracking(self, state: State, best: list[Hypothesis], heard: Heard) -> list[Item]:
        """Asking "how far is A from B?" about a trip from A to B does not ask for the way back."""
        if state.offer and "distance" in state.wanted:
            named = [heard.get(("inform", end)) for end in reversed(ENDS)]
            if named == [state.offer.query[end] for end in ENDS]:
                return self._answers(state)
        return super()._answer_without_tracking(state, best, heard)

    def _track(self, state: State, nbest: Sequence[Hypothesis], heard: Heard) -> None:
        if "via" in state.belief.top and ("inform", "via") not in heard and _drops_via(state, heard):
            state.belief.forget("via")
            state.looked_up = None
        super()._track(state, nbest, heard)

    def _ask_about_unknown(self, state: State, heard: Heard) -> list[Item]:
        """Also ask which end a bare place is. A city that only the weather knows is an unknown place here."""
        if question := super()._ask_about_unknown(state, heard):
            return question
        if place := heard.get(("inform", "place")):
            return [Item("which_end", "place", place)]
        if place == "" or (not state.belief.before and ("inform", "city") in heard):
            return [Item("unknown", "place"), *open_questions(state)]
        return []

    def _denied(self, heard: Heard) -> list[str]:
        return [slot for slot in super()._denied(heard) if slot != "via"]  # it needs no other in its place


def _drops_via(state: State, heard: Heard) -> bool:
    """Whether this turn takes away the stop on the way: by a no, or by a new end for the trip."""
    query = state.offer.query if state.offer else {}
    moved = any(heard.get(("inform", end), query[end]) != query[end] for end in ENDS if query)
    refused = ("negate", "") in heard and any(item.slot == "via" for item in open_questions(state))
    return moved or refused or ("deny", "via") in heard
