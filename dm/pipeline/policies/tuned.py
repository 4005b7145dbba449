"""The strongest rules that we can write. `benchmarks/tune.py` searches the simulator for their thresholds."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Annotated, Literal, Self, get_args

from numpy.random import Generator
from pydantic import Field, model_validator

from dm.files.settings import Chance, Settings
from dm.pipeline.belief import Belief
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.policies.compact_summary import CompactSpace
from dm.pipeline.trackers import TrackerName
from dm.slots import Ontology

Question = Literal["review", "request", "select", "confirm"]


class TunedSettings(Settings):
    """The thresholds of `tuned`. A study's log keeps those that it began with."""

    offer_from: Chance = 0.5  # the chance that all of an offer is right, below which a question is better
    insist_from: Chance = 0.6  # the chance from which an offer is worth trying the user's patience
    patience: Annotated[int, Field(ge=1, le=1000)] = 3  # how often one kind of question is used for a slot
    questions: tuple[Question, ...] = ("review", "select", "request", "confirm")  # in order of preference
    tracker: TrackerName = "wary"

    @model_validator(mode="after")
    def _lists_every_question(self) -> Self:
        if sorted(self.questions) != sorted(get_args(Question)):
            raise ValueError(f"questions must list each of {', '.join(get_args(Question))} once.")
        return self


@dataclass(frozen=True)
class Tuned(Policy):
    """Rules that offer once the offer is likely enough to be right, and until then ask about the least sure slot.

    Nobody will answer the same question for ever, so they move on to another kind before the user's patience runs out.
    """

    settings: TunedSettings = field(default_factory=TunedSettings)

    @property
    def tracker(self) -> str:
        return self.settings.tracker

    def decide(self, belief: Belief, ontology: Ontology, rng: Generator, explore: bool) -> Decision:
        summary = CompactSpace(belief, ontology)
        return Decision(summary.reflex() or summary.expand(self.choose(summary), rng))

    def choose(self, summary: CompactSpace) -> str:
        """Name the act that the rules take in this state."""
        rules, chance = self.settings, summary.p * summary.p_others
        possible = set(compress(summary.ACTS, summary.applicable()))
        if chance >= rules.insist_from and "offer" in possible:
            return "offer"
        order = ("offer", *rules.questions) if chance >= rules.offer_from else (*rules.questions, "offer")
        return min(filter(possible.__contains__, order), key=lambda act: max(summary.repeats[act] + 1, rules.patience))
