"""Our summary space, which is the same in every domain. All attention is on the least certain slot, the *focus*."""

from math import prod

from numpy.random import Generator

from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import answers, confirm, in_play, offer, select
from dm.pipeline.policies.summary import SummarySpace
from dm.slots import Ontology

SURE = 0.97  # a question about a value this likely only wastes the user's time
MAX_REPEATS = 5  # repeats past this many look alike


class CompactSpace(SummarySpace):
    """The summary space of `tuned` and `gpsarsa`: nine features and five acts, about the least certain slot."""

    ACTS = ("offer", "review", "request", "confirm", "select")
    FEATURES = 9

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        super().__init__(belief, ontology)
        self.slots = sorted(in_play(belief, ontology), key=lambda slot: belief.best(slot)[1])
        self.focus = self.slots[0]
        self.p = belief.best(self.focus)[1]
        self.p_others = prod(belief.best(slot)[1] or 1 for slot in self.slots[1:])
        self.unsure = [slot for slot in self.slots if 0 < belief.best(slot)[1] < SURE]
        # How often each kind of question has already made the user say a slot that it would now ask about.
        self.repeats = {
            "offer": self._most("offer", self.unsure),
            "review": self._most("implconfirm", self.unsure),
            **{act: self._most(act, [self.focus]) for act in ("request", "confirm", "select")},
        }

    def features(self) -> list[float]:
        belief = self.belief
        # An offer tries the user's patience only if it is wrong in a slot that they have corrected most often.
        most_corrected = [slot for slot in self.unsure if self._most("offer", [slot]) == self.repeats["offer"]]
        chances = (
            self.p,
            self.p_others,
            belief.second(self.focus)[1],
            prod(belief.best(slot)[1] for slot in most_corrected),
        )
        return [*chances, *(min(count, MAX_REPEATS) / MAX_REPEATS for count in self.repeats.values())]

    def applicable(self) -> list[bool]:
        in_doubt = 0 < self.p < SURE
        has_rival = in_doubt and bool(self.belief.second(self.focus)[0])
        return [self.p > 0, any(slot != self.focus for slot in self.unsure), self.p < SURE, in_doubt, has_rival]

    def expand(self, act: str, rng: Generator) -> list[Item]:
        belief = self.belief
        if act == "offer":
            return offer(belief, self.ontology)
        if act in ("confirm", "select"):
            return (confirm if act == "confirm" else select)(belief, self.focus)
        reviewed = [slot for slot in self.ontology.searchable if act == "review" and slot in self.unsure]
        echo = [Item("implconfirm", slot, belief.best(slot)[0]) for slot in reviewed if slot != self.focus]
        return [*echo, Item("request", self.focus)]

    def reflex(self) -> list[Item]:
        return [] if self.belief.before else answers(self.belief, self.ontology)

    def _most(self, act: str, slots: list[str]) -> int:
        most, repeats = 0, self.belief.repeats
        for slot in slots:
            if slot in repeats:
                most = max(most, repeats[slot].get(act, 0))
        return most
