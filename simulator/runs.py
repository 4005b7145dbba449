"""Many simulated dialogues: measuring a policy, and training a learner."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any

from dm.chance import stream
from dm.errors import InputError
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.learner import Learner
from simulator.dialogue.record import Dialogue
from simulator.dialogue.rewards import bonus, episodes_of
from simulator.metadata.schema import Metadata
from simulator.processes import in_order, process_pool
from simulator.simulation import Player, Scenario, Simulation
from simulator.tasks.task import Task

MAX_DIALOGUES = 100_000_000
BLOCK = 100  # dialogues that share their random streams, so that any process can play a block by itself

Advance = Callable[[int], object]  # told how many more dialogues are done


@dataclass
class Tally:
    """Running totals, so that memory does not grow with the number of dialogues."""

    dialogues: int = 0
    successes: int = 0
    reward: float = 0
    turns: int = 0
    concepts: int = 0
    misheard: int = 0
    stage_successes: Counter[int] = field(default_factory=Counter)
    seconds: float = 0

    @classmethod
    def of(cls, dialogue: Dialogue, metadata: Metadata) -> "Tally":
        """Count one dialogue."""
        outcomes, turns = dialogue.outcomes, 1 + len(dialogue.turns)  # the system's, with its greeting
        earned = sum(bonus(one, metadata) for one in outcomes if dialogue.task.stages[one.stage - 1].goal)
        tally = cls(1, all(outcome.success for outcome in outcomes), earned + metadata.reward.turn * turns, turns)
        for turn in dialogue.turns:
            tally.concepts += len(turn.parse)
            tally.misheard += turn.misheard
        for outcome in outcomes:
            tally.stage_successes[outcome.stage] = int(bool(outcome.success))
        return tally

    def add(self, other: "Tally") -> None:
        """Add another tally's counts to these."""
        for name in ("dialogues", "successes", "reward", "turns", "concepts", "misheard"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for stage, count in other.stage_successes.items():
            self.stage_successes[stage] += count

    def as_json(self) -> dict[str, Any]:
        """Give the means that `simulate --json` prints."""
        n = self.dialogues
        return {
            "dialogues": n,
            "success": self.successes / n,
            "reward": self.reward / n,
            "turns": self.turns / n,
            "concept_error_rate": self.misheard / max(self.concepts, 1),
            "seconds": self.seconds,
            "stages": [{"stage": stage, "success": count / n} for stage, count in self.stage_successes.items()],
        }


def simulate(
    policy: Policy,
    scenario: Scenario,
    dialogues: int,
    error_rate: float = 0,
    seed: int = 1,
    processes: int = 1,
    advance: Advance = int,
) -> Tally:
    """Measure a policy against simulated users. It neither learns nor explores.

    Args:
        policy: Any policy, from `dm.make_policy`.
        scenario: The domain, the users and the kind of task.
        dialogues: How many to play.
        error_rate: Of the noise, from 0 to 1.
        seed: One seed gives the same goals under every policy.
        processes: How many share the work. The result is the same for any number.
        advance: Called with each count of further dialogues done, for a progress bar.

    Returns:
        The totals; `as_json` gives the means.

    Example:
        simulate(dm.make_policy("tuned"), Scenario(task="staged"), 1000, error_rate=0.3).as_json()["success"]
    """
    _require_sensible(dialogues)
    scenario.load().setup(policy, error_rate)  # so that bad input is reported here, and loading is not timed
    tally, started = Tally(), perf_counter()
    play = partial(_play_block, policy, scenario, dialogues, error_rate, seed)
    starts = range(0, dialogues, BLOCK)
    with process_pool(processes) if processes > 1 else nullcontext() as pool:
        for block in in_order(pool, play, starts, 2 * processes) if pool else map(play, starts):
            tally.add(block)
            advance(block.dialogues)
    tally.seconds = perf_counter() - started
    return tally


def play_tasks(
    policy: Policy, simulation: Simulation, tasks: Iterable[Task], error_rate: float, seed: int, *numbers: int
) -> Tally:
    """Measure a policy on given tasks."""
    tally = Tally()
    player = Player(simulation, seed, *numbers)
    setup = simulation.setup(policy, error_rate)
    for task in tasks:
        tally.add(Tally.of(player.play(task, setup), simulation.metadata))
    return tally


def playing(
    policy: Policy, scenario: Scenario, error_rate: float, seed: int, learns: bool
) -> Iterator[tuple[Policy, Tally]]:
    """Play dialogues without end, learning from them if `learns`. Yield the policy after each, and its result."""
    simulation = scenario.load()
    player, tasks = Player(simulation, seed), stream(seed, "training tasks")
    setup = simulation.setup(policy, error_rate, explore=learns)
    while True:
        dialogue = player.play(simulation.draw_task(tasks), setup)
        for episode in episodes_of(dialogue, simulation.domain, simulation.metadata) if learns else ():
            if isinstance(setup.policy, Learner):
                setup.use(setup.policy.after(episode))
        yield setup.policy, Tally.of(dialogue, simulation.metadata)


def train(
    learner: Learner, scenario: Scenario, dialogues: int, error_rate: float = 0, seed: int = 1, advance: Advance = int
) -> tuple[Learner, Tally]:
    """Train a learner on simulated users, from the same episodes that a live study would give it.

    Args:
        learner: The version to start from, which is left unchanged.
        scenario: The domain, the users and the kind of task.
        dialogues: How many to learn from.
        error_rate: Of the noise, from 0 to 1.
        seed: Of the goals, the users, the noise and exploration.
        advance: Called with 1 after each dialogue, for a progress bar.

    Returns:
        The trained learner, and the totals of its training dialogues.

    Example:
        trained, _ = train(dm.make_policy("gpsarsa"), Scenario(task="staged"), 30, error_rate=0.3)
    """
    _require_sensible(dialogues)
    scenario.load()
    tally, started = Tally(), perf_counter()
    for latest, result in islice(playing(learner, scenario, error_rate, seed, learns=True), dialogues):
        assert isinstance(latest, Learner)
        learner = latest
        tally.add(result)
        advance(1)
    tally.seconds = perf_counter() - started
    return learner, tally


def _require_sensible(dialogues: int) -> None:
    if not 1 <= dialogues <= MAX_DIALOGUES:
        raise InputError(f"There cannot be {dialogues} dialogues. Choose from 1 to {MAX_DIALOGUES:,}.")


def _play_block(policy: Policy, scenario: Scenario, dialogues: int, error_rate: float, seed: int, start: int) -> Tally:
    simulation, rng = scenario.load(), stream(seed, "tasks", start)
    tasks = (simulation.draw_task(rng) for _ in range(min(BLOCK, dialogues - start)))
    return play_tasks(policy, simulation, tasks, error_rate, seed, start)
