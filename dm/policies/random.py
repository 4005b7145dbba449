"""The thesis's random policy: any of the five acts that is applicable."""

from numpy.random import Generator

from dm.chance import pick
from dm.domain import Ontology
from dm.policies.base import Decision
from dm.policies.summary import ThesisSummary
from dm.tracker import Belief


class Random:
    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = ThesisSummary(belief, ontology)
        return summary.expand(pick(rng, summary.applicable()), rng), None
