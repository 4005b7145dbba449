"""What every policy is, and the ways of forming an act that they share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from numpy.random import Generator

from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.slots import Ontology


class Step(NamedTuple):
    """A learner's record of one choice. A turn may take several."""

    features: list[float]
    action: int
    turns: int = 0  # how many it is charged, besides the turn that it may lead to


@dataclass(slots=True)
class Decision:
    """The system's next acts, with a learner's record of how it chose them."""

    acts: list[Item]
    steps: Sequence[Step] = ()
    values: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by act: the mean and variance of Q


class Policy(ABC):
    """Chooses the system's next acts from its belief, while the user's goal is still open."""

    @property
    def tracker(self) -> str:
        """The name of the tracker whose beliefs it expects."""
        return "bayes"

    @property
    def stops_at_offer(self) -> bool:
        """Whether an episode ends with its first offer, right or wrong."""
        return False

    @abstractmethod
    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        """Choose the system's next acts. `offer` items are a query, which the manager then looks up."""


def in_play(belief: Belief, ontology: Ontology) -> list[str]:
    """The slots that are required or have a value; failing those, the first."""
    slots = [name for name in ontology.searchable if ontology.slots[name].required or belief.best(name)[0]]
    return slots or [ontology.searchable[0]]


def confirm(belief: Belief, slot: str) -> list[Item]:
    """Form the question that checks a slot's best value."""
    return [Item("confirm", slot, belief.best(slot)[0])]


def select(belief: Belief, slot: str) -> list[Item]:
    """Form the question that gives a slot's best two values to choose from."""
    return [Item("select", slot, value) for value, _ in belief.top[slot]]


def offer(belief: Belief, ontology: Ontology, threshold: float = 0.0) -> list[Item]:
    """Form an offer from every slot's best value that is at least as likely as `threshold`."""
    guesses = ((name, belief.best(name)) for name in ontology.searchable)
    return [Item("offer", name, value) for name, (value, p) in guesses if value and p >= threshold]


def answers(belief: Belief, ontology: Ontology, threshold: float = 0.0) -> list[Item]:
    """The details that the user has asked for, if the manager has left that to the policy."""
    return [
        Item("inform", slot) for slot, p in belief.requests.items() if p > threshold and slot in ontology.requestable
    ]


def heard_anew(belief: Belief, besides: str, threshold: float) -> list[Item]:
    """Implicit confirmations of the values that this turn lifted to `threshold`."""
    return [
        Item("implconfirm", slot, value)
        for slot, (old_value, old_p) in belief.before.items()
        for value, p in [belief.best(slot)]
        if slot != besides and value and p >= threshold and (value != old_value or old_p < threshold)
    ]
