"""The record of a dialogue: its task, its turns, and how each stage came out. The log holds all of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dm.domains.tools.verdicts import Review
from dm.options import last_presentation, open_options
from dm.slots import TASK, Offer
from dm.turn import Turn
from simulator.tasks.task import TURNS_BEFORE_FOUND, TURNS_BEFORE_GIVING_UP, Stage, Task

FAULTS_BEFORE_RELEASE = 2  # in a row: the worker may then leave the rest of the task

Ending = Literal["found", "gave_up", "turn_limit", "left", "skipped", "not_reached", "system_error"]


class Score(NamedTuple):
    """One thing that a judge found about a stage."""

    name: str
    value: bool | float | None  # None when the judge cannot tell
    evidence: str


class Outcome(NamedTuple):
    """How a stage came out. The judge's verdict, the typed answer and the user's opinion are never merged."""

    stage: int  # from 1
    ending: Ending
    turns: int
    success: bool | None = False  # None when the judge is unsure
    answer: Mapping[str, str] | None = None  # what the user typed, by slot
    answer_right: bool | None = None
    scores: Sequence[Score] = ()
    review: Review | None = None  # what the domain's own code made of the stage
    taken: Sequence[Offer] | None = None  # the option that the user named when asked; empty for none of them

    @property
    def opinion(self) -> bool | None:
        """The user's own verdict: which button they pressed."""
        return {"found": True, "gave_up": False}.get(self.ending)

    @property
    def was_played(self) -> bool:
        """Whether the user ever saw this stage."""
        return bool(self.turns) or self.ending not in ("skipped", "not_reached", "system_error")


@dataclass(slots=True)
class Dialogue:
    """One user's attempt at one task, so far."""

    task: Task
    seed: int = 0  # of its noise and wording
    greeting: str = ""
    key: str = ""  # its name outside, which cannot be guessed
    reports_offers: bool = True  # the system's promise that the turns show every offer that it makes
    turns: list[Turn] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # of the stages that have ended
    state: str = ""  # the system's own, which nothing else reads
    review: Review | None = None  # of the stage under way, when it is about to end

    @property
    def stage_number(self) -> int:
        """The number of the stage under way, from 1."""
        return len(self.outcomes) + 1

    @property
    def stage(self) -> Stage:
        """The stage under way."""
        return self.task.stages[len(self.outcomes)]

    @property
    def is_over(self) -> bool:
        """Whether every stage has ended."""
        return len(self.outcomes) == len(self.task.stages)

    @property
    def turns_taken(self) -> int:
        """How many turns the stage under way has had."""
        return len(self.turns) - sum([outcome.turns for outcome in self.outcomes])

    @property
    def is_out_of_turns(self) -> bool:
        """Whether the stage has reached its limit, and so must end."""
        return self.turns_taken >= self.task.turn_limit

    @property
    def has_broken_down(self) -> bool:
        """Whether the system has failed so often in a row that the user may end the whole task."""
        return sum(bool(turn.fault) for turn in self.turns[-FAULTS_BEFORE_RELEASE:]) == FAULTS_BEFORE_RELEASE

    @property
    def can_finish(self) -> bool:
        """Whether the user may say that they have what the stage asks for."""
        return self.turns_taken >= TURNS_BEFORE_FOUND

    @property
    def can_give_up(self) -> bool:
        """Whether the user has tried for long enough, or has met a fault."""
        has_met_a_fault = any(turn.fault for turn in self.turns_of(self.stage_number))
        return self.turns_taken >= TURNS_BEFORE_GIVING_UP or has_met_a_fault or self.has_broken_down

    @property
    def options(self) -> list[Offer]:
        """The options to ask the user about as the stage ends: those that its chat has left open, right or wrong."""
        if self.is_over or not self.stage.goal or TASK in self.stage.goal:
            return []
        at = last_presentation(self.turns)
        return open_options(self.turns) if at is not None and self.turns[at].stage == self.stage_number else []

    @property
    def option_names(self) -> Sequence[str]:
        """The names of `options`, as the user is shown them."""
        return next((turn.options for turn in reversed(self.turns_of(self.stage_number)) if not turn.fault), ())

    def turns_of(self, stage: int) -> list[Turn]:
        """List the turns of one stage."""
        return [turn for turn in self.turns if turn.stage == stage]

    def transcript(self) -> list[dict[str, str]]:
        """List what the user has seen and typed, as {"speaker", "text"}."""
        lines = [{"speaker": "system", "text": self.greeting}]
        for turn in self.turns:
            lines += [{"speaker": "user", "text": turn.text}, {"speaker": "system", "text": turn.reply}]
        return lines
