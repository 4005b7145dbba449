"""The thesis's rules: a value counts once it reaches 0.8."""

from numpy.random import Generator

from dm.acts import Item
from dm.chance import weighted
from dm.domain import Ontology
from dm.policies.base import Decision, confirm, heard_anew, offer, select
from dm.tracker import Belief

ACCEPT = 0.8
CONSIDER = 0.4
MOVED = 0.1
ASK_TIME_FIRST = 0.1
FILLERS = {"help": 0.1, "reqmore": 0.1, "not_understood": 0.1, "ask_repeat": 0.23, "silence": 0.47}


class Handcrafted:
    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        acts = _question(belief, ontology, rng)
        if acts:
            return heard_anew(belief, acts[0].slot, ACCEPT) + acts, None
        moved = any(
            belief.best(slot)[0] != value or abs(belief.best(slot)[1] - p) > MOVED
            for slot, (value, p) in belief.before.items()
        )
        if ontology.thesis_rules and not moved:
            return [Item(weighted(rng, FILLERS))], None
        return offer(belief, ontology, ACCEPT), None


def _question(belief: Belief, ontology: Ontology, rng: Generator) -> list[Item]:
    certainty = {slot: first[1] for slot, (first, _) in belief.top.items()}
    for slot in certainty:
        if belief.second(slot)[1] > CONSIDER:
            return select(belief, slot)
    if doubtful := [slot for slot, p in certainty.items() if CONSIDER <= p < ACCEPT]:
        return confirm(belief, max(doubtful, key=certainty.__getitem__))
    for slot, p in certainty.items():
        if ontology.slots[slot].topic and p >= ACCEPT and belief.best(slot)[0] != ontology.slots[slot].default:
            return [Item("off_topic", slot, belief.best(slot)[0])]
    missing = [slot for slot in ontology.required if certainty.get(slot, 0) < ACCEPT]
    if asks_time_first(belief, ontology, rng):
        return [Item("request", "departure_time")]
    return [Item("request", missing[-1])] if missing else []


def asks_time_first(belief: Belief, ontology: Ontology, rng: Generator) -> bool:
    """Now and then, with neither end nor a time accepted, the thesis's system opens with the time."""
    known = (*ontology.required, "departure_time", "arrival_time")
    return all(belief.best(slot)[1] < ACCEPT for slot in known) and rng.random() < ASK_TIME_FIRST
