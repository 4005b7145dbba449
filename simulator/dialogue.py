"""The way of one turn, and of one stage. Live workers and simulated users all come through here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from numpy.random import Generator

from dm.acts import Hypothesis, Item
from dm.domain import TASK, Domain, Query, Service
from dm.manager import Manager, State
from dm.policies.base import Decision, Policy
from dm.policies.learner import Episode
from dm.thesis_manager import ThesisManager
from simulator import judge
from simulator.metadata import Noise
from simulator.noise import Channel, Confusions
from simulator.outcomes import Ending, Outcome
from simulator.tasks import Stage, Task


class Setup:
    """What stays the same throughout a dialogue."""

    def __init__(
        self,
        domain: Domain,
        policy: Policy,
        error_rate: float = 0,
        explore: bool = False,
        confusions: Confusions = "uniform",
        noise: Noise | None = None,
    ) -> None:
        self.domain, self.explore = domain, explore
        self.channel = Channel(domain, error_rate, noise or Noise(), confusions)
        self.use(policy)

    def use(self, policy: Policy) -> None:
        """Between dialogues, a learner is replaced by its next version."""
        self.policy = policy
        manager = ThesisManager if self.domain.ontology.thesis_rules else Manager
        self.manager = manager(self.domain, policy, self.explore)


@dataclass
class Progress:
    """The stage under way."""

    turns: int = 0
    named_a_value: bool = False
    faulted: bool = False
    episode: Episode = field(default_factory=lambda: Episode([], [], []))  # its rewards count turns, for now
    first_offer_right: bool | None = None  # set when a policy that stops at its first offer has made it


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
    misheard: int
    decision: Decision


def take_turn(dialogue: Dialogue, said: list[Item], setup: Setup, noise: Generator, chance: Generator) -> Turn:
    """The user's items go through the noise to the manager; the judge and the learner take notes."""
    domain, progress = setup.domain, dialogue.progress
    nbest, misheard = setup.channel.hear(said, noise)
    decision = setup.manager.respond(dialogue.system, nbest, chance)

    progress.turns += 1
    progress.named_a_value = progress.named_a_value or _names_a_value(dialogue, said, domain)
    if progress.first_offer_right is None and (decision.steps or progress.episode.actions):
        _note_decision(progress.episode, decision)
        if setup.policy.stops_at_offer and any(item.act in ("offer", "no_match") for item in decision.acts):
            progress.first_offer_right = offer_meets_goal(dialogue, domain)
    for act, slot, value in decision.acts:
        if act == "inform":
            dialogue.told[slot] = value
            dialogue.told_of_the_goal += [slot] * offer_meets_goal(dialogue, domain)
    return Turn(nbest, misheard, decision)


def lose_turn(dialogue: Dialogue) -> None:
    """A fault of ours still counts as a turn, so that the worker can move on."""
    dialogue.progress.turns += 1
    dialogue.progress.faulted = True


def offer_meets_goal(dialogue: Dialogue, domain: Domain) -> bool:
    goal = dialogue.goal
    return judge.meets(goal, dialogue.system.offer_for(goal.get(TASK)), domain, dialogue.task.now)


def end_stage(
    dialogue: Dialogue, domain: Domain, ending: Ending, typed: Mapping[str, str] | None = None
) -> list[Outcome]:
    """Judge the stage and move on. The outcomes include any later stages that this leaves unplayed."""
    stage, progress, told = dialogue.stage, dialogue.progress, dialogue.told
    opinion = {"found": True, "gave_up": False}.get(ending)
    outcome = Outcome(dialogue.stage_index + 1, ending, progress.turns, False, opinion=opinion)
    if stage.ask:
        outcome = outcome._replace(success=progress.turns > 0 and set(stage.ask) <= set(dialogue.told_of_the_goal))
        if typed is not None and isinstance(domain, Service):
            right = all(slot in told and domain.is_right(slot, typed.get(slot, ""), told[slot]) for slot in stage.ask)
            outcome = outcome._replace(answer_right=right)
        dialogue.told, dialogue.told_of_the_goal = {}, []
    else:
        outcome = outcome._replace(success=offer_meets_goal(dialogue, domain))
        if stage.goal.get(TASK) not in domain.ontology.asides:  # no policy has a part in those
            reason = _reason_to_skip(progress)
            decisions = None if reason else progress.episode
            outcome = outcome._replace(decisions=decisions, skip_reason=reason, at_offer=progress.first_offer_right)
    outcomes = [outcome]
    dialogue.stage_index, dialogue.progress = dialogue.stage_index + 1, Progress()
    while not dialogue.is_over and (ending == "left" or (dialogue.stage.ask and dialogue.system.offer is None)):
        dialogue.stage_index += 1
        outcomes.append(Outcome(dialogue.stage_index, "not_reached" if ending == "left" else "skipped", 0, False))
    return outcomes


def _note_decision(episode: Episode, decision: Decision) -> None:
    for features, action, turns in decision.steps:
        episode.features.append(features)
        episode.actions.append(action)
        episode.rewards.append(turns)
    episode.rewards[-1] += 1  # a turn that rules answered is charged to the decision before it


def _names_a_value(dialogue: Dialogue, said: list[Item], domain: Domain) -> bool:
    """In any role: a worker who swaps two places is still working on the card."""
    goal, now = dialogue.stage.goal, dialogue.task.now
    return any(
        item.value == wanted or (item.slot == slot and judge.agrees(slot, wanted, item.value, domain, now))
        for item in said
        for slot, wanted in goal.items()
    )


def _reason_to_skip(progress: Progress) -> str | None:
    if progress.faulted:
        return "fault"
    if not progress.named_a_value:
        return "off_task"
    return None if progress.episode.actions else "no_decision"
