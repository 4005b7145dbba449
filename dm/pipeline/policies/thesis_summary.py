"""The thesis's summary spaces: the 16 features of Table 4.8, with five acts (Table 4.10) or 17 (Table 4.11)."""

from functools import cache
from typing import ClassVar

from numpy.random import Generator

from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import confirm, heard_anew, in_play, offer, select
from dm.pipeline.policies.handcrafted import ACCEPT, draw_opener
from dm.pipeline.policies.summary import SummarySpace
from dm.pipeline.thesis_ontology import thesis_settings
from dm.slots import ANY, Ontology

VERBS = ("request", "confirm", "select", "implconfirm")
FEATURED = 6
FLOOR = 0.1


class FiveActs(SummarySpace):
    """The thesis's summary space: the 16 features of Table 4.8, and five acts."""

    ACTS: ClassVar[tuple[str, ...]] = (*VERBS, "offer")
    FEATURES = 16

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        super().__init__(belief, ontology)
        doubtful = [(p, slot) for slot in ontology.searchable if FLOOR <= (p := belief.best(slot)[1]) < ACCEPT]
        self.to_confirm = [slot for _, slot in sorted(doubtful)]
        self.to_select = [slot for slot in self.to_confirm if belief.second(slot)[1] >= FLOOR]
        self.needed = ontology.required or in_play(belief, ontology)
        self.can_offer = all(belief.best(slot)[0] for slot in self.needed)

    def features(self) -> list[float]:
        belief, features = self.belief, [0.0] * 2 * FEATURED
        for at, name in enumerate((thesis_settings(self.ontology).featured or self.ontology.searchable)[:FEATURED]):
            slot = self.best_heard(_forms(self.ontology, name))
            features[2 * at : 2 * at + 2] = belief.best(slot)[1], belief.second(slot)[1]
        # The four flags say that each end's area is known. An ambiguous place never reaches the policy.
        return [*features, 1.0, 1.0, 1.0, 1.0]

    def applicable(self) -> list[bool]:
        return [True, bool(self.to_confirm), bool(self.to_select), True, self.can_offer]

    def expand(self, act: str, rng: Generator) -> list[Item]:
        belief, ontology = self.belief, self.ontology
        if act == "confirm":
            return confirm(belief, self.to_confirm[0])
        if act == "select":
            return select(belief, self.to_select[0])
        if act == "offer":
            return self.full_offer()
        weakest = min(self.needed, key=lambda slot: belief.best(slot)[1])
        request = Item("request", draw_opener(belief, ontology, rng) or weakest)
        changed = {
            slot: value for slot, old in belief.led.items() if (value := belief.likeliest(slot)) not in ("", old)
        }
        echo = [Item("implconfirm", *pair) for pair in changed.items() if pair[0] != request.slot]
        return [*echo, request] if act == "implconfirm" else [request]

    def full_offer(self) -> list[Item]:
        """Offer every slot's best value, however weak; in the thesis's experiment, with "any" for the others."""
        ontology, heard = self.ontology, offer(self.belief, self.ontology)
        searched = ontology.searchable if thesis_settings(ontology).single_goal else ()
        free = [name for name in searched if ontology.slots[name].default == ANY]
        return heard + [Item("offer", name, ANY) for name in free if not self.belief.best(name)[0]]

    def best_heard(self, slots: tuple[str, ...]) -> str:
        """The one of these slots whose best value is likeliest."""
        return slots[0] if len(slots) == 1 else max(slots, key=lambda slot: self.belief.best(slot)[1])


class SeventeenActs(FiveActs):
    """The thesis's larger space: four verbs for each of four slots. The fourth may be the weakest of several."""

    ACTS = (*(f"{verb} {number}" for verb in VERBS for number in "1234"), "offer")

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        super().__init__(belief, ontology)
        names = _askable(ontology)
        rest = [name for name in names[3:] if name in ontology.required] or names[3:4]
        self.slots = [*names[:3], *sorted(rest, key=lambda slot: belief.best(slot)[1])[:1]]
        self.heard = [self.best_heard(_forms(ontology, slot)) for slot in self.slots]

    def applicable(self) -> list[bool]:
        absent = [False] * (4 - len(self.slots))
        can_ask = [True] * len(self.slots) + absent
        can_confirm = [bool(self.belief.best(slot)[0]) for slot in self.heard] + absent
        can_select = [bool(self.belief.second(slot)[0]) for slot in self.heard] + absent
        return [*can_ask, *can_confirm, *can_select, *can_ask, self.can_offer]

    def expand(self, act: str, rng: Generator) -> list[Item]:
        if act == "offer":
            return self.full_offer()
        verb, at = act[:-2], int(act[-1]) - 1
        if verb in ("confirm", "select"):
            return (confirm if verb == "confirm" else select)(self.belief, self.heard[at])
        news = heard_anew(self.belief, self.slots[at], ACCEPT) if verb == "implconfirm" else []
        return [*news, Item("request", self.slots[at])]


@cache
def _forms(ontology: Ontology, name: str) -> tuple[str, ...]:
    return (name, *(other for other, slot in ontology.slots.items() if slot.form_of == name))


@cache
def _askable(ontology: Ontology) -> list[str]:
    """A slot with no default cannot be asked of a user who may not have it, so it is left out."""
    return [
        name
        for name in ontology.searchable
        if not ontology.slots[name].form_of
        and (ontology.slots[name].required or ontology.slots[name].default or name == thesis_settings(ontology).opener)
    ]
