"""The way of one turn, and of one stage. Live workers and simulated users all come through here."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.random import Generator

from dm.bots.base import Bot, PastTurn
from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.manager import make_manager
from dm.pipeline.policies.base import Decision, Policy
from dm.pipeline.policies.learner import Episode
from dm.pipeline.state import State
from dm.slots import TASK, ActLevelDomain, Query, SlotDomain
from simulator.dialogue.outcomes import Ending, Outcome
from simulator.metadata.schema import Noise
from simulator.noise.channel import Channel, Confusions
from simulator.tasks import judge
from simulator.tasks.task import Stage, Task

FAILURES_BEFORE_RELEASE = 2  # of an outside bot, in a row: the worker may then leave the rest of the task


class Setup:
    """What stays the same throughout a dialogue."""

    def __init__(
        self,
        domain: ActLevelDomain,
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
        self.manager = make_manager(self.domain, policy, self.explore)


@dataclass
class Progress:
    """The stage under way."""

    turns: int = 0
    named_a_value: bool = False
    faulted: bool = False
    episode: Episode = field(default_factory=lambda: Episode([], [], []))  # its rewards count turns, for now
    first_offer_right: bool | None = None  # set when a policy that stops at its first offer has made it


@dataclass
class BotNotes:
    """What is kept of a dialogue with an outside bot."""

    always_reports: bool  # the condition's promise that every offer is looked up or attached
    reported: set[str] = field(default_factory=set)  # the tasks that it has done so for; "" is the main one
    sender: str = field(default_factory=lambda: secrets.token_hex(16))
    history: list[PastTurn] = field(default_factory=list)  # without the turns that failed
    memory: dict[str, Any] = field(default_factory=dict)
    failures: int = 0  # in a row


@dataclass
class Dialogue:
    task: Task
    system: State
    stage_index: int = 0
    progress: Progress = field(default_factory=Progress)
    told: dict[str, str] = field(default_factory=dict)  # each detail as the system last stated it
    told_of_the_goal: list[str] = field(default_factory=list)  # those stated of an offer that met the goal
    bot: BotNotes | None = None

    @classmethod
    def start(cls, task: Task, bot: Bot | None = None) -> "Dialogue":
        return cls(task, State(task.now), bot=BotNotes(bot.settings.reports_offers) if bot else None)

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

    @property
    def has_broken_down(self) -> bool:
        return self.bot is not None and self.bot.failures >= FAILURES_BEFORE_RELEASE

    def can_be_judged(self, domain: ActLevelDomain) -> bool:
        """Not if a bot may have made offers that we know nothing of."""
        if not (self.bot and self.bot.history):
            return True
        task = self.goal.get(TASK, "")
        return self.bot.always_reports or (task if task in domain.ontology.asides else "") in self.bot.reported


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
    note_details(dialogue, decision.acts, domain)
    return Turn(nbest, misheard, decision)


def note_details(dialogue: Dialogue, acts: Iterable[Item], domain: ActLevelDomain) -> None:
    for act, slot, value in acts:
        if act == "inform":
            dialogue.told[slot] = value
            is_true = not dialogue.bot or ((offer := dialogue.system.offer) and offer.facts[slot] == value)
            dialogue.told_of_the_goal += [slot] * bool(is_true and offer_meets_goal(dialogue, domain))


def lose_turn(dialogue: Dialogue) -> None:
    """A fault of ours still counts as a turn, so that the worker can move on."""
    dialogue.progress.turns += 1
    dialogue.progress.faulted = True
    if dialogue.bot:
        dialogue.bot.failures += 1


def offer_meets_goal(dialogue: Dialogue, domain: ActLevelDomain) -> bool:
    goal = dialogue.goal
    return judge.meets(goal, dialogue.system.offer_for(goal.get(TASK)), domain, dialogue.task.now)


def end_stage(
    dialogue: Dialogue, domain: ActLevelDomain, ending: Ending, typed: Mapping[str, str] | None = None
) -> list[Outcome]:
    """Judge the stage and move on. The outcomes include any later stages that this leaves unplayed."""
    stage, progress, told = dialogue.stage, dialogue.progress, dialogue.told
    opinion = {"found": True, "gave_up": False}.get(ending)
    is_judged = dialogue.can_be_judged(domain) or not progress.turns
    outcome = Outcome(dialogue.stage_index + 1, ending, progress.turns, False, opinion=opinion, is_judged=is_judged)
    if stage.ask:
        outcome = outcome._replace(success=progress.turns > 0 and set(stage.ask) <= set(dialogue.told_of_the_goal))
        is_markable = not dialogue.bot or set(stage.ask) <= told.keys()  # or it may have said what we could not read
        if typed is not None and is_markable and isinstance(domain, SlotDomain):
            right = all(slot in told and domain.is_right(slot, typed.get(slot, ""), told[slot]) for slot in stage.ask)
            outcome = outcome._replace(answer_right=right)
    else:
        outcome = outcome._replace(success=offer_meets_goal(dialogue, domain))
        if not dialogue.bot and stage.goal.get(TASK) not in domain.ontology.asides:  # or no policy had a part in it
            reason = _reason_to_skip(progress)
            decisions = None if reason else progress.episode
            outcome = outcome._replace(decisions=decisions, skip_reason=reason, at_offer=progress.first_offer_right)
    outcomes = [outcome]
    dialogue.stage_index, dialogue.progress = dialogue.stage_index + 1, Progress()
    while not dialogue.is_over and (unplayed := _why_unplayed(dialogue, ending)):
        dialogue.stage_index += 1
        outcomes.append(Outcome(dialogue.stage_index, unplayed, 0, False))
    if not (dialogue.is_over or dialogue.stage.ask):  # what was told of one goal does not count for the next
        dialogue.told, dialogue.told_of_the_goal = {}, []
    return outcomes


def _why_unplayed(dialogue: Dialogue, last: Ending) -> Ending | None:
    if last in ("left", "system_error"):
        return "not_reached" if last == "left" else last
    # A bot may have offered something that it never looked up, and the worker can ask about that.
    return "skipped" if dialogue.stage.ask and dialogue.system.offer is None and not dialogue.bot else None


def _note_decision(episode: Episode, decision: Decision) -> None:
    for features, action, turns in decision.steps:
        episode.features.append(features)
        episode.actions.append(action)
        episode.rewards.append(turns)
    episode.rewards[-1] += 1  # a turn that rules answered is charged to the decision before it


def _names_a_value(dialogue: Dialogue, said: list[Item], domain: ActLevelDomain) -> bool:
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
