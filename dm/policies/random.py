"""The thesis's random policy: any of its five or 17 acts that is applicable."""

from itertools import compress
from typing import Literal

from numpy.random import Generator

from dm.belief import Belief
from dm.chance import pick
from dm.domain import Ontology
from dm.files.settings import Settings
from dm.policies.base import Decision, Policy
from dm.policies.thesis_summary import FiveActs, SeventeenActs


class RandomSettings(Settings):
    acts: Literal[5, 17] = 5


class Random(Policy):
    tracker = "thesis"

    def __init__(self, settings: RandomSettings) -> None:
        self.space = FiveActs if settings.acts == 5 else SeventeenActs

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = self.space(belief, ontology)
        return Decision(summary.expand(pick(rng, list(compress(summary.ACTS, summary.applicable()))), rng))
