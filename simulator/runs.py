"""Whole simulated dialogues: playing one, measuring a policy, and training a learner."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from dm.acts import Item
from dm.chance import stream, weighted
from dm.policies.base import Policy
from dm.policies.learner import Learner
from simulator.dialogue import SUCCESS_REWARD, Dialogue, Ending, Outcome, Setup, end_stage, take_turn
from simulator.tasks import Task
from simulator.trips import single_task, staged_task
from simulator.user import PATIENCE, User
from simulator.world import Sketch, World

BOTH_AT_ONCE = 0.5  # the chance that a user asks for all the details in one turn


@dataclass
class Tally:
    """Running totals, so that memory does not grow with the number of dialogues."""

    dialogues: int = 0
    successes: int = 0
    reward: int = 0
    turns: int = 0
    stage_successes: dict[int, int] = field(default_factory=dict)
    seconds: float = 0

    def add(self, task: Task, outcomes: list[Outcome]) -> None:
        turns = 1 + sum(outcome.turns for outcome in outcomes)  # the system's, with its greeting
        goals_met = sum(outcome.success for outcome in outcomes if task.stages[outcome.stage - 1].goal)
        self.dialogues += 1
        self.successes += all(outcome.success for outcome in outcomes)
        self.reward += SUCCESS_REWARD * goals_met - turns
        self.turns += turns
        for outcome in outcomes:
            self.stage_successes[outcome.stage] = self.stage_successes.get(outcome.stage, 0) + outcome.success

    def as_json(self) -> dict[str, Any]:
        n = self.dialogues
        return {
            "dialogues": n,
            "success": self.successes / n,
            "reward": self.reward / n,
            "turns": self.turns / n,
            "seconds": self.seconds,
            "stages": [{"stage": stage, "success": count / n} for stage, count in self.stage_successes.items()],
        }


def experiment(kind: str, dialogues: int, seed: int) -> tuple[World, Iterator[Task]]:
    """The world and tasks of `--task single` or `staged`. A seed gives every policy the same tasks."""
    rng = stream(seed, "tasks")
    if kind == "single":
        world = Sketch.of_thesis()
        return world, (single_task(world.ontology, rng) for _ in range(dialogues))
    world = Sketch.of_new_york()
    return world, (staged_task(world, rng) for _ in range(dialogues))


def simulate(policy: Policy, world: World, tasks: Iterable[Task], error_rate: float, seed: int) -> Tally:
    """Measure a policy as it stands: it neither learns nor explores."""
    tally, player, started = Tally(), Player(seed), perf_counter()
    for task in tasks:
        tally.add(task, player.play(task, Setup(world, policy, error_rate)))
    tally.seconds = perf_counter() - started
    return tally


def train(learner: Learner, world: World, tasks: Iterable[Task], error_rate: float, seed: int) -> tuple[Learner, Tally]:
    tally, player, started = Tally(), Player(seed), perf_counter()
    for task in tasks:
        outcomes = player.play(task, Setup(world, learner, error_rate, explore=True))
        for episode in filter(None, map(Outcome.episode, outcomes)):
            learner = learner.after(episode)
        tally.add(task, outcomes)
    tally.seconds = perf_counter() - started
    return learner, tally


class Player:
    """Plays simulated users through tasks."""

    def __init__(self, seed: int) -> None:
        self.habits, self.noise, self.chance = (stream(seed, purpose) for purpose in ("user", "noise", "policy"))

    def play(self, task: Task, setup: Setup) -> list[Outcome]:
        dialogue, outcomes = Dialogue.start(task), []
        patience = weighted(self.habits, PATIENCE)
        while not dialogue.is_over:
            user = User(dialogue.goal, setup.world, task.now, patience, self.habits)
            play_stage = self._ask_details if dialogue.stage.ask else self._pursue_goal
            outcomes += end_stage(dialogue, setup.world, play_stage(dialogue, user, setup))
        return outcomes

    def _pursue_goal(self, dialogue: Dialogue, user: User, setup: Setup) -> Ending:
        said = user.open() if dialogue.stage_index else user.reply(dialogue.system.said)
        while said and not dialogue.is_out_of_turns:
            said = user.reply(self._say(dialogue, said, setup))
            if not user.unmet and not setup.world.ontology.thesis_rules:
                break  # a worker presses "I have it" where the thesis's caller might chat on
        return "found" if not user.unmet else "turn_limit" if dialogue.is_out_of_turns else "gave_up"

    def _ask_details(self, dialogue: Dialogue, user: User, setup: Setup) -> Ending:
        wanted = list(dialogue.stage.ask)
        while wanted and dialogue.progress.turns < user.patience:
            asked = wanted if self.habits.random() < BOTH_AT_ONCE else wanted[:1]
            acts = self._say(dialogue, [Item("request", slot) for slot in asked], setup)
            wanted = [slot for slot in wanted if ("inform", slot) not in [item[:2] for item in acts]]
        return "gave_up" if wanted else "found"

    def _say(self, dialogue: Dialogue, said: list[Item], setup: Setup) -> list[Item]:
        return take_turn(dialogue, said, setup, self.noise, self.chance).acts
