"""A summary space: a belief as a few numbers, a few abstract acts, and the way back to a full act."""

from abc import ABC, abstractmethod
from typing import ClassVar

from numpy.random import Generator

from dm.pipeline.acts import Item
from dm.pipeline.belief import Belief
from dm.slots import Ontology


class SummarySpace(ABC):
    """A belief as a learner sees it: a vector of features, and the summary acts that it can choose from."""

    ACTS: ClassVar[tuple[str, ...]]
    FEATURES: ClassVar[int]  # how many

    def __init__(self, belief: Belief, ontology: Ontology) -> None:
        self.belief, self.ontology = belief, ontology

    @abstractmethod
    def features(self) -> list[float]:
        """The belief as numbers, each from 0 to 1."""

    @abstractmethod
    def applicable(self) -> list[bool]:
        """For each act, whether it makes sense now. One always does."""

    @abstractmethod
    def expand(self, act: str, rng: Generator) -> list[Item]:
        """Turn a summary act into the system's items."""

    def reflex(self) -> list[Item]:
        """The reply, if this turn needs no decision."""
        return []
