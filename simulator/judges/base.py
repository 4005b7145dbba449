"""The Judge: a stage's record goes in, and named scores with their evidence come out."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dm.slots import ActLevelDomain
from dm.turn import Turn
from simulator.dialogue.record import Outcome, Score
from simulator.tasks.task import Stage, Task

CAUSE = "cause"  # a score by which a judge may name a failure's likely cause, as its evidence


class StageRecord(NamedTuple):
    """What a judge reads. The log holds all of it, so a stage can be judged again."""

    domain: ActLevelDomain
    task: Task
    outcome: Outcome  # how the stage ended, and the typed answer
    turns: Sequence[Turn]  # the dialogue's, up to the end of this stage
    reports_offers: bool
    earlier: Sequence[Outcome] = ()  # of the stages before

    @property
    def stage(self) -> Stage:
        """The stage that is judged."""
        return self.task.stages[self.outcome.stage - 1]


# A judge gives nothing for a stage that is not of its kind. The scores `success` and `answer_right` are the verdicts.
Judge = Callable[[StageRecord], Iterable[Score]]
