"""How a stage came out, and what it earns."""

from typing import Literal, NamedTuple

from dm.pipeline.policies.learner import Episode
from simulator.metadata.schema import Metadata

Ending = Literal["found", "gave_up", "turn_limit", "left", "skipped", "not_reached", "system_error"]


class Outcome(NamedTuple):
    """A stage's three verdicts, which are never merged, and what a learner may take from it."""

    stage: int  # from 1
    ending: Ending
    turns: int
    success: bool  # the judge's
    answer_right: bool | None = None  # the typed answers, against what the system said
    opinion: bool | None = None  # the user's own
    decisions: Episode | None = None  # with, for rewards, the number of turns that each is charged
    skip_reason: str | None = None  # why a stage with a goal gave no episode
    at_offer: bool | None = None  # the judge's verdict on the first offer, if the episode ended there
    is_judged: bool = True  # if not, the judge's verdict is "unknown", and `success` means nothing

    def bonus(self, metadata: Metadata) -> float:
        """What a stage with a goal earns, besides the cost of its turns."""
        reward = metadata.reward
        return float(reward.load(reward.function)(self)) if reward.function else reward.success * self.success

    def episode(self, metadata: Metadata, verdict: str = "judge") -> Episode | None:
        if not self.decisions:
            return None
        succeeded = self.ending != "left" and (self.opinion if verdict == "opinion" else self.success)
        as_learnt = self._replace(success=bool(succeeded if self.at_offer is None else self.at_offer))
        *before, last = (metadata.reward.turn * turns for turns in self.decisions.rewards)
        last = 0 if metadata.reward.last_turn_free else last
        return self.decisions._replace(rewards=[*before, last + as_learnt.bonus(metadata)])
