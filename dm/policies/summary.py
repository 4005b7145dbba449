"""Summary spaces: a belief as a few numbers, a few abstract acts, and the way back to a full act."""

from collections.abc import Callable
from typing import ClassVar, Protocol

from numpy.random import Generator

from dm.acts import Item
from dm.domain import Ontology
from dm.policies.base import confirm, heard_anew, offer, select
from dm.policies.handcrafted import ACCEPT, asks_time_first
from dm.tracker import Belief


class Summary(Protocol):
    ACTS: ClassVar[tuple[str, ...]]

    def features(self) -> list[float]: ...

    def applicable(self) -> list[str]:
        """The acts that make sense now; never none."""

    def expand(self, act: str, rng: Generator) -> list[Item]: ...


Summarise = Callable[[Belief, Ontology], Summary]


class ThesisSummary:
    """The 16 features of Table 4.8 and the five acts of Table 4.10."""

    ACTS: ClassVar[tuple[str, ...]] = ("request", "confirm", "select", "implconfirm", "offer")
    FEATURE_SLOTS = ("task", "from", "to", "departure_time", "arrival_time", "vehicle")
    FLOOR = 0.1

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        self.belief, self.ontology = belief, ontology
        doubtful = [
            (first[1], slot)
            for slot, (first, _) in belief.top.items()
            if self.FLOOR <= first[1] < ACCEPT and not ontology.slots[slot].topic
        ]
        self.to_confirm = [slot for _, slot in sorted(doubtful)]
        self.to_select = [slot for slot in self.to_confirm if belief.second(slot)[1] >= self.FLOOR]

    def features(self) -> list[float]:
        belief, features = self.belief, []
        for group in self.FEATURE_SLOTS:
            slot = max(group, f"{group}_rel", key=lambda member: belief.best(member)[1])
            features += [belief.best(slot)[1], belief.second(slot)[1]]
        # The four flags say that each end's area is known. An ambiguous place never reaches the policy.
        return [*features, 1.0, 1.0, 1.0, 1.0]

    def applicable(self) -> list[str]:
        has_ends = all(self.belief.best(slot)[0] for slot in self.ontology.required)
        possible = (True, self.to_confirm, self.to_select, True, has_ends)
        return [act for act, allowed in zip(self.ACTS, possible, strict=True) if allowed]

    def expand(self, act: str, rng: Generator) -> list[Item]:
        belief, ontology = self.belief, self.ontology
        if act == "confirm":
            return confirm(belief, self.to_confirm[0])
        if act == "select":
            return select(belief, self.to_select[0])
        if act == "offer":
            return offer(belief, ontology)
        weaker = min(ontology.required, key=lambda slot: belief.best(slot)[1])
        request = Item("request", "departure_time" if asks_time_first(belief, ontology, rng) else weaker)
        return [*heard_anew(belief, request.slot), request] if act == "implconfirm" else [request]


class CompactSummary:
    """All attention on the *focus*: the least certain slot that is required or has been mentioned."""

    ACTS: ClassVar[tuple[str, ...]] = ("request", "confirm", "select", "offer")
    SURE = 0.95  # a question about a value this likely only wastes the worker's time
    RIVAL = 0.1

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        self.belief, self.ontology = belief, ontology
        in_play = [
            name for name, slot in ontology.slots.items() if slot.required or (belief.best(name)[0] and not slot.topic)
        ]
        self.focus, *others = sorted(in_play, key=lambda slot: belief.best(slot)[1])
        self.p = belief.best(self.focus)[1]
        self.p_rival = belief.second(self.focus)[1]
        self.p_next = belief.best(others[0])[1] if others else 1.0

    def features(self) -> list[float]:
        return [self.p, self.p_rival, self.p_next, float(bool(self.belief.settled))]

    def applicable(self) -> list[str]:
        unsure = self.p < self.SURE
        possible = (unsure, unsure and self.p > 0, self.p_rival >= self.RIVAL, self.p > 0)
        return [act for act, allowed in zip(self.ACTS, possible, strict=True) if allowed]

    def expand(self, act: str, rng: Generator) -> list[Item]:
        if act == "offer":
            return offer(self.belief, self.ontology)
        if act == "request":
            return [*heard_anew(self.belief, self.focus, self.SURE), Item("request", self.focus)]
        return (confirm if act == "confirm" else select)(self.belief, self.focus)
