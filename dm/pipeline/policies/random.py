"""The thesis's random policy: any of its five or 17 acts that is applicable."""

from itertools import compress
from typing import Literal

from numpy.random import Generator

from dm.chance import pick
from dm.files.settings import Settings
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.policies.thesis_summary import FiveActs, SeventeenActs
from dm.slots import Ontology


class RandomSettings(Settings):
    """The settings of `random`."""

    acts: Literal[5, 17] = 5


class Random(Policy):
    """Takes any applicable one of the thesis's acts."""

    tracker = "thesis"

    def __init__(self, settings: RandomSettings) -> None:
        self.space = FiveActs if settings.acts == 5 else SeventeenActs

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = self.space(belief, ontology)
        return Decision(summary.expand(pick(rng, list(compress(summary.ACTS, summary.applicable()))), rng))
