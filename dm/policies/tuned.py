"""The strongest rules that we can write. `benchmarks/tune.py` searches the simulator for their thresholds."""

from dataclasses import dataclass

from numpy.random import Generator

from dm.belief import Belief
from dm.domain import Ontology
from dm.policies.base import Decision, Policy
from dm.policies.compact_summary import Compact


@dataclass(frozen=True)
class Tuned(Policy):
    offer_from: float = 0.2
    patience: int = 3

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = Compact(belief, ontology)
        return Decision(summary.reflex() or summary.expand(self.choose(summary), rng))

    def choose(self, summary: Compact) -> str:
        possible = [act for act, allowed in zip(summary.ACTS, summary.applicable(), strict=True) if allowed]
        if summary.p * summary.p_others < self.offer_from:
            possible.sort(key=("review", "request", "offer", "select", "confirm").index)
        return min(possible, key=lambda act: max(summary.repeats(act) + 1, self.patience))
