"""Asides: questions on another topic, such as the weather. Rules alone serve them, and the main offer stands."""

from collections.abc import Sequence

from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.policies.base import offer
from dm.pipeline.state import Aside, Heard, State
from dm.pipeline.trackers import TRACKERS
from dm.slots import TASK, ActLevelDomain, Ontology


def serve(domain: ActLevelDomain, tracker: str, state: State, nbest: Sequence[Hypothesis], heard: Heard) -> list[Item]:
    """Ask for what is missing, and then look it up. Nothing means that the turn is not about an aside."""
    ontology, aside = domain.ontology, state.aside
    if (task := heard.get(("inform", TASK), "")) in ontology.asides:
        if not (aside and aside.is_open and aside.task == task):
            aside = Aside(task)
    elif not (aside and aside.is_open):
        return []
    elif not _goes_on_with(ontology.asides[aside.task], heard):
        aside.is_open = not any(slot for _, slot in heard)
        return []
    assert aside
    state.aside, part = aside, ontology.asides[aside.task]
    TRACKERS["bayes"](aside.belief, nbest, state.said, part)
    resume = _note_for_later(ontology, tracker, state, nbest, heard)
    for slot in part.slots:
        if heard.get(("inform", slot)) == "":
            aside.belief.forget(slot)
            return [Item("unknown", slot), Item("request", slot)]
    for slot in part.required:
        if not (value := aside.belief.best(slot)[0]):
            return [Item("request", slot)]
        if domain.is_ambiguous(slot, value):
            return [Item("disambiguate", slot, value)]
    query = {TASK: aside.task} | {item.slot: item.value for item in offer(aside.belief, part)}
    aside.offer = domain.look_up(query, state.now)
    aside.belief.settled = dict(query)
    return [Item("offer" if aside.offer else "no_match", *pair) for pair in query.items()] + resume


def _note_for_later(
    ontology: Ontology, tracker: str, state: State, nbest: Sequence[Hypothesis], heard: Heard
) -> list[Item]:
    """Keep what a turn with an aside says of the main task, and offer to go back to it."""
    if not any(heard.get(("inform", slot)) for slot in ontology.required):
        return []
    TRACKERS[tracker](state.belief, nbest, [], ontology)
    state.looked_up = None
    return [Item("resume")]


def is_offered_in(acts: Sequence[Item]) -> bool:
    """Say whether the system's acts answer a side task."""
    return any(item.slot == TASK and item.act == "offer" for item in acts)


def _goes_on_with(aside: Ontology, heard: Heard) -> bool:
    slots = {slot for act, slot in heard if act in ("inform", "deny")}
    return bool(slots) and slots <= aside.slots.keys()
