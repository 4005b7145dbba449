"""The strongest rules that we can write. `benchmarks/tune.py` searches the simulator for their thresholds."""

from dataclasses import dataclass
from itertools import compress

from numpy.random import Generator

from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.policies.compact_summary import CompactSpace
from dm.slots import Ontology


@dataclass(frozen=True)
class Tuned(Policy):
    """An offer checks every slot at once and may end the dialogue, so it is the first choice. But nobody will
    answer the same question for ever, so the rules move on to another kind before the user's patience runs out."""

    offer_from: float = 0.15  # the chance that all of an offer is right, below which a question is better
    insist_from: float = 0.6  # the chance from which an offer is worth trying the user's patience
    patience: int = 3  # how often one kind of question is used for a slot
    questions: tuple[str, ...] = ("review", "request", "select", "confirm")  # in order of preference

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = CompactSpace(belief, ontology)
        return Decision(summary.reflex() or summary.expand(self.choose(summary), rng))

    def choose(self, summary: CompactSpace) -> str:
        chance, possible = summary.p * summary.p_others, set(compress(summary.ACTS, summary.applicable()))
        if chance >= self.insist_from:
            return "offer"
        order = ("offer", *self.questions) if chance >= self.offer_from else (*self.questions, "offer")
        return min(filter(possible.__contains__, order), key=lambda act: max(summary.repeats[act] + 1, self.patience))
