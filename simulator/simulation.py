"""A simulation: a domain, its users, and the kind of task that they bring."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, get_args

from numpy.random import Generator

from dm.chance import stream, weighted
from dm.domains import load_at_act_level, load_domain
from dm.errors import InputError, require_choice
from dm.files import read_bytes
from dm.files.settings import LONGEST
from dm.pipeline.acts import Item
from dm.pipeline.policies import for_domain
from dm.pipeline.policies.base import Policy
from dm.slots import ActLevelDomain, SlotDomain
from simulator.dialogue.loop import Dialogue, Setup, end_stage, take_turn
from simulator.dialogue.outcomes import Outcome
from simulator.metadata.loading import load_metadata
from simulator.metadata.schema import Metadata
from simulator.noise.channel import Confusions
from simulator.tasks.goals import Goals
from simulator.tasks.task import Task
from simulator.users.agenda import make_user
from simulator.users.rule_based import NEW_GOAL
from simulator.users.typist import Typist

Level = Literal["act", "text"]


@dataclass(frozen=True, eq=False)
class Simulation:
    domain: ActLevelDomain
    metadata: Metadata
    staged: bool = True
    confusions: Confusions = "sound"
    level: Level = "act"

    @cached_property
    def goals(self) -> Goals:
        return Goals(self.domain, self.metadata)

    def draw_task(self, rng: Generator) -> Task:
        return self.goals.staged_task(rng) if self.staged else self.goals.single_task(rng)

    def setup(self, policy: Policy, error_rate: float, explore: bool = False) -> Setup:
        ready = for_domain(policy, self.domain.ontology)
        return Setup(self.domain, ready, error_rate, explore, self.confusions, self.metadata.noise)


@dataclass(frozen=True)
class Scenario:
    """A simulation by the names that commands use. It is small, so it can be sent to another process."""

    domain: str = "transit"
    task: Literal["single", "staged"] = "single"
    users: Path | None = None  # a metadata file
    level: Level = "act"
    confusions: Confusions | None = None  # by default uniform in a single task, and by sound in a staged one
    stages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choice("task", self.task, ("single", "staged"))
        require_choice("level", self.level, get_args(Level))
        object.__setattr__(self, "stages", tuple(self.stages))
        object.__setattr__(self, "users", self.users and Path(self.users))

    def load(self) -> Simulation:
        """It is loaded once, and again if its files have changed."""
        folder = Path(self.domain).absolute()
        settings = [*folder.glob("*.toml"), *([self.users.absolute()] if self.users else [])]
        contents = ((path, read_bytes(path, LONGEST)) for path in settings)
        return _load(self, (*contents, *(table.stat().st_mtime_ns for table in folder.glob("table.*"))))


@lru_cache(maxsize=16)
def _load(scenario: Scenario, _versions: Hashable) -> Simulation:
    staged = scenario.task == "staged"
    if scenario.stages and not staged:
        raise InputError("--stages needs --task staged.")
    domain = load_domain(scenario.domain) if scenario.level == "text" else load_at_act_level(scenario.domain, staged)
    metadata = load_metadata(domain, scenario.users, scenario.stages)
    confusions = scenario.confusions or ("sound" if staged else "uniform")
    return Simulation(domain, metadata, staged, confusions, scenario.level)


class Player:
    """Plays simulated users through tasks, and counts what the noise did to them."""

    def __init__(self, simulation: Simulation, seed: int, *numbers: int) -> None:
        self.simulation = simulation
        self.habits, self.noise, self.chance = (stream(seed, use, *numbers) for use in ("user", "noise", "policy"))
        self.concepts = self.misheard = 0
        self.typist = None
        if simulation.level == "text" and isinstance(simulation.domain, SlotDomain):
            self.typist = Typist(simulation.domain, simulation.metadata, stream(seed, "typing", *numbers))

    def play(self, task: Task, setup: Setup) -> list[Outcome]:
        domain, metadata = self.simulation.domain, self.simulation.metadata
        dialogue, outcomes = Dialogue.start(task), []
        patience = weighted(self.habits, metadata.user.patience)

        def exchange(said: list[Item]) -> list[Item] | None:
            if self.typist:
                text = self.typist.type(said, dialogue.system.said)
                said = self.typist.domain.understand(text, dialogue.system.said, task.now, dialogue.system.belief.slots)
            turn = take_turn(dialogue, said, setup, self.noise, self.chance)
            self.concepts += len(said)
            self.misheard += turn.misheard
            ends_episode = setup.explore and dialogue.progress.first_offer_right is not None
            return None if ends_episode or dialogue.is_out_of_turns else turn.decision.acts

        while not dialogue.is_over:
            user = make_user(dialogue.stage, domain, metadata, task.now, patience, self.habits)
            ending = user.play([NEW_GOAL] if dialogue.stage_index else dialogue.system.said, exchange)
            outcomes += end_stage(dialogue, domain, ending)
        return outcomes
