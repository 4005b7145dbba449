"""What every policy is, and the ways of forming an act that they share."""

from typing import NamedTuple, Protocol

from numpy.random import Generator

from dm.acts import Item
from dm.domain import Ontology
from dm.tracker import Belief


class Step(NamedTuple):
    """A learner's record of one decision."""

    features: list[float]
    action: int


Decision = tuple[list[Item], Step | None]


class Policy(Protocol):
    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        """The system's next acts. `offer` items are a query, which the manager then looks up."""


def confirm(belief: Belief, slot: str) -> list[Item]:
    return [Item("confirm", slot, belief.best(slot)[0])]


def select(belief: Belief, slot: str) -> list[Item]:
    return [Item("select", slot, value) for value, _ in belief.top[slot]]


def offer(belief: Belief, ontology: Ontology, threshold: float = 0.0) -> list[Item]:
    """Every slot's best value that is at least as likely as `threshold`."""
    guesses = ((name, *belief.best(name)) for name, slot in ontology.slots.items() if not slot.topic)
    return [Item("offer", name, value) for name, value, p in guesses if value and p >= threshold]


def heard_anew(belief: Belief, besides: str, threshold: float = 0.0) -> list[Item]:
    """Implicit confirmations of the values that this turn made likeliest, or lifted to `threshold`."""
    return [
        Item("implconfirm", slot, value)
        for slot, (old_value, old_p) in belief.before.items()
        for value, p in [belief.best(slot)]
        if slot != besides and value and p >= threshold and (value != old_value or old_p < threshold)
    ]
