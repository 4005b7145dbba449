"""A simulation: a domain, its users, and the kind of task that they bring."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, get_args

from numpy.random import Generator

from dm.chance import stream, weighted
from dm.domains import load_at_act_level, load_slot_domain
from dm.errors import InputError, require_choice
from dm.files import read_bytes
from dm.files.settings import LONGEST
from dm.pipeline.manager import make_manager
from dm.pipeline.policies import for_domain
from dm.pipeline.policies.base import Policy
from dm.pipeline.state import State
from dm.pipeline.system import respond_to_acts
from dm.slot_domain import SlotDomain
from dm.slots import ActLevelDomain
from dm.turn import Turn
from simulator.dialogue.loop import end_stage
from simulator.dialogue.record import Dialogue, Ending
from simulator.dialogue.rewards import early_end
from simulator.metadata.loading import load_metadata
from simulator.metadata.schema import Metadata
from simulator.noise.channel import Channel, Confusions
from simulator.tasks.goals import Goals
from simulator.tasks.task import Task
from simulator.users.agenda import make_user
from simulator.users.rule_based import NEW_GOAL, RuleBasedUser
from simulator.users.typist import Typist

Level = Literal["act", "text"]


class Setup:
    """The pipeline from the noise to the manager, as simulated users meet it."""

    def __init__(self, channel: Channel, policy: Policy, explore: bool = False) -> None:
        self.channel, self.explore = channel, explore
        self.use(policy)

    def use(self, policy: Policy) -> None:
        """Change the policy. Between dialogues, a learner is replaced by its next version."""
        self.policy, self.manager = policy, make_manager(self.channel.domain, policy, self.explore)


@dataclass(frozen=True, eq=False)
class Simulation:
    """A domain with its simulated users, and the kind of task that they bring."""

    domain: ActLevelDomain
    metadata: Metadata
    staged: bool = True
    confusions: Confusions = "sound"
    level: Level = "act"

    @property
    def has_users(self) -> bool:
        """Whether our rule-based users can be run. They need goals, and cannot read a tool domain's prose."""
        return bool(self.metadata.goals)

    @cached_property
    def goals(self) -> Goals:
        """The sampler of tasks."""
        return Goals(self.domain, self.metadata)

    def draw_task(self, rng: Generator) -> Task:
        """Draw a task of the simulation's kind."""
        return self.goals.staged_task(rng) if self.staged else self.goals.single_task(rng)

    def setup(self, policy: Policy, error_rate: float, explore: bool = False) -> Setup:
        """Put a policy behind noise at this error rate."""
        channel = Channel(self.domain, error_rate, self.metadata.noise, self.confusions)
        return Setup(channel, for_domain(policy, self.domain.ontology), explore)


@dataclass(frozen=True)
class Scenario:
    """Names a simulation as the commands do. It is small, so it can be sent to another process.

    Its fields are the options of `crowdstage simulate`, and `load` gives the simulation itself.

    Example:
        scenario = simulator.Scenario(domain="travel", task="staged")
    """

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
        """Load the simulation: once, and again if its files have changed."""
        folder = Path(self.domain).absolute()
        settings = [*folder.glob("*.toml"), *([self.users.absolute()] if self.users else [])]
        contents = ((path, read_bytes(path, LONGEST)) for path in settings)
        return _load(self, (*contents, *(table.stat().st_mtime_ns for table in folder.glob("table.*"))))


@lru_cache(maxsize=16)
def _load(scenario: Scenario, _versions: Hashable) -> Simulation:
    staged = scenario.task == "staged"
    if scenario.stages and not staged:
        raise InputError("--stages needs --task staged.")
    is_text = scenario.level == "text"
    domain = load_slot_domain(scenario.domain) if is_text else load_at_act_level(scenario.domain, staged)
    metadata = load_metadata(domain, scenario.users, scenario.stages)
    confusions = scenario.confusions or ("sound" if staged else "uniform")
    return Simulation(domain, metadata, staged, confusions, scenario.level)


class Player:
    """Plays simulated users through tasks. They enter the pipeline after the SLU, or at text level just before it."""

    def __init__(self, simulation: Simulation, seed: int, *numbers: int) -> None:
        self.simulation = simulation
        self.user_rng, self.noise, self.chance = (stream(seed, use, *numbers) for use in ("user", "noise", "policy"))
        self.typist = None
        if simulation.level == "text" and isinstance(simulation.domain, SlotDomain):
            self.typist = Typist(simulation.domain, simulation.metadata, stream(seed, "typing", *numbers))

    def play(self, task: Task, setup: Setup) -> Dialogue:
        """Play one user through a whole task."""
        domain, metadata = self.simulation.domain, self.simulation.metadata.draw_kind(self.user_rng)
        dialogue = Dialogue(task)
        state = State(task.now)
        patience = weighted(self.user_rng, metadata.user.patience)
        while not dialogue.is_over:
            user = make_user(dialogue.stage, domain, metadata, task.now, patience, self.user_rng)
            end_stage(dialogue, domain, self._play_stage(dialogue, user, state, setup))
        return dialogue

    def _play_stage(self, dialogue: Dialogue, user: RuleBasedUser, state: State, setup: Setup) -> Ending:
        stage, system = dialogue.stage_number, [NEW_GOAL] if dialogue.outcomes else state.said
        for _ in range(dialogue.task.turn_limit):
            if isinstance(said := user.move(system), str):
                return said
            if self.typist:
                text = self.typist.type(said, state.said)
                said = self.typist.domain.understand(text, state.said, state.now, state.belief.slots)
            dialogue.turns.append(turn := Turn(stage, parse=said))
            respond_to_acts(turn, state, setup.manager, setup.channel, self.noise, self.chance)
            if turn.ends_episode and setup.explore and early_end(dialogue.turns_of(stage)):
                break
            system = state.said
        return "turn_limit"
