"""Rules with two thresholds on the least certain slot. `benchmarks/tune.py` searches for them."""

from dataclasses import dataclass

from numpy.random import Generator

from dm.domain import Ontology
from dm.policies.base import Decision
from dm.policies.summary import CompactSummary
from dm.tracker import Belief


@dataclass(frozen=True)
class Tuned:
    confirm_from: float = 0.2
    offer_from: float = 0.2

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = CompactSummary(belief, ontology)
        act = "offer" if summary.p >= self.offer_from else "confirm" if summary.p >= self.confirm_from else "request"
        return summary.expand(act, rng), None
