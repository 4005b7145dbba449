"""The way of one turn, and of one stage. Live workers and simulated users all come through here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from numpy.random import Generator

from dm.acts import Hypothesis, Item
from dm.domain import Query
from dm.manager import Manager, State
from dm.policies.base import Policy
from dm.policies.learner import Episode
from simulator import answers, judge
from simulator.noise import mishear
from simulator.tasks import Stage, Task
from simulator.world import World

SUCCESS_REWARD = 20

Ending = Literal["found", "gave_up", "turn_limit", "left", "skipped", "not_reached"]


class Setup(NamedTuple):
    """What stays the same throughout a dialogue."""

    world: World
    policy: Policy
    error_rate: float
    explore: bool = False


@dataclass
class Progress:
    """The stage under way."""

    turns: int = 0
    named_a_value: bool = False
    faulted: bool = False
    episode: Episode = field(default_factory=lambda: Episode([], [], []))


@dataclass
class Dialogue:
    task: Task
    system: State
    stage_index: int = 0
    progress: Progress = field(default_factory=Progress)
    told: dict[str, str] = field(default_factory=dict)  # each detail as the system last stated it
    told_of_the_goal: list[str] = field(default_factory=list)  # those stated of an offer that met the goal

    @classmethod
    def start(cls, task: Task) -> "Dialogue":
        return cls(task, State(task.now))

    @property
    def stage(self) -> Stage:
        return self.task.stages[self.stage_index]

    @property
    def goal(self) -> Query:
        """The stage's goal; in a details stage, the goal that the details are about."""
        return self.stage.goal or self.task.stages[self.stage_index - 1].goal

    @property
    def is_over(self) -> bool:
        return self.stage_index == len(self.task.stages)

    @property
    def is_out_of_turns(self) -> bool:
        return self.progress.turns >= self.task.turn_limit


class Turn(NamedTuple):
    nbest: list[Hypothesis]
    acts: list[Item]


class Outcome(NamedTuple):
    """A stage's three verdicts, which are never merged, and what a learner may take from it."""

    stage: int  # from 1
    ending: Ending
    turns: int
    success: bool  # the judge's
    answer_right: bool | None = None  # the typed answers, against what the system said
    opinion: bool | None = None  # the user's own
    decisions: Episode | None = None  # with the turns' costs, but not yet the reward for success
    skip_reason: str | None = None  # why a stage with a goal gave no episode

    def episode(self, reward: str = "judge") -> Episode | None:
        if not self.decisions:
            return None
        succeeded = self.ending != "left" and (self.opinion if reward == "opinion" else self.success)
        *before, last = self.decisions.rewards
        return self.decisions._replace(rewards=[*before, last + SUCCESS_REWARD * bool(succeeded)])


def take_turn(dialogue: Dialogue, said: list[Item], setup: Setup, noise: Generator, chance: Generator) -> Turn:
    """The user's items go through the noise to the manager; the judge and the learner take notes."""
    world, progress = setup.world, dialogue.progress
    nbest = mishear(said, world.ontology, setup.error_rate, noise)
    acts, step = Manager(world, setup.policy, setup.explore).respond(dialogue.system, nbest, chance)

    progress.turns += 1
    progress.named_a_value = progress.named_a_value or _names_a_value(dialogue, said, world)
    if step:
        progress.episode.features.append(step.features)
        progress.episode.actions.append(step.action)
        progress.episode.rewards.append(0)
    if progress.episode.rewards:
        progress.episode.rewards[-1] -= 1  # a turn that rules answered is charged to the decision before it
    if details := {item.slot: item.value for item in acts if item.act == "inform"}:
        dialogue.told |= details
        if offer_meets_goal(dialogue, world):
            dialogue.told_of_the_goal += details
    return Turn(nbest, acts)


def lose_turn(dialogue: Dialogue) -> None:
    """A fault of ours still counts as a turn, so that the worker can move on."""
    dialogue.progress.turns += 1
    dialogue.progress.faulted = True


def offer_meets_goal(dialogue: Dialogue, world: World) -> bool:
    offer = dialogue.system.offer
    return offer is not None and not judge.unmet(dialogue.goal, offer.query, world, dialogue.task.now)


def end_stage(
    dialogue: Dialogue, world: World, ending: Ending, typed: Mapping[str, str] | None = None
) -> list[Outcome]:
    """Judge the stage and move on. The outcomes include any later stages that this leaves unplayed."""
    stage, progress = dialogue.stage, dialogue.progress
    opinion = {"found": True, "gave_up": False}.get(ending)
    if stage.ask:
        success = progress.turns > 0 and set(stage.ask) <= set(dialogue.told_of_the_goal)
        right = None if typed is None else answers.all_right(typed, stage.ask, dialogue.told)
        outcome = Outcome(dialogue.stage_index + 1, ending, progress.turns, success, right, opinion)
        dialogue.told, dialogue.told_of_the_goal = {}, []
    else:
        reason = _reason_to_skip(progress)
        outcome = Outcome(
            dialogue.stage_index + 1,
            ending,
            progress.turns,
            offer_meets_goal(dialogue, world),
            opinion=opinion,
            decisions=None if reason else progress.episode,
            skip_reason=reason,
        )
    outcomes = [outcome]
    dialogue.stage_index, dialogue.progress = dialogue.stage_index + 1, Progress()
    while not dialogue.is_over and (ending == "left" or (dialogue.stage.ask and dialogue.system.offer is None)):
        dialogue.stage_index += 1
        outcomes.append(Outcome(dialogue.stage_index, "not_reached" if ending == "left" else "skipped", 0, False))
    return outcomes


def _names_a_value(dialogue: Dialogue, said: list[Item], world: World) -> bool:
    """In any role: a worker who swaps the two ends is still working on the card."""
    goal, now = dialogue.stage.goal, dialogue.task.now
    return any(
        judge.agrees(slot, wanted, item.value, world, now)
        for item in said
        for slot, wanted in goal.items()
        if item.slot == slot or {item.slot, slot} <= {"from", "to", "place"}
    )


def _reason_to_skip(progress: Progress) -> str | None:
    if progress.faulted:
        return "fault"
    if not progress.named_a_value:
        return "off_task"
    return None if progress.episode.actions else "no_decision"
