"""The TaskSource: what putting users in front of a domain needs, which differs with the kind of domain."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from numpy.random import Generator

from dm.chance import stream
from dm.domain import Domain
from dm.domains.tools.verdicts import Review
from dm.slot_domain import SlotDomain
from dm.system import Recogniser
from dm.waiting import Wait
from simulator.dialogue.record import Dialogue
from simulator.metadata.loading import load_metadata
from simulator.metadata.schema import Metadata
from simulator.noise.channel import Confusions
from simulator.noise.mishearing import SlotRecogniser
from simulator.noise.sounds import warm_up_noise
from simulator.tasks.goals import TRIES, Goals
from simulator.tasks.task import Stage, Task, card


class TaskSource(Protocol):
    """A domain's tasks, with their cards and their noise."""

    metadata: Metadata  # it names the stages of the longest task
    default_user: str  # the kind of simulated user that can do these tasks unaided
    minutes: int  # a first guess at how long a person takes over a task and its survey

    @property
    def listed(self) -> Sequence[Task]:
        """The domain's own tasks, if it has a fixed list of them."""

    def draw(self, rng: Generator, tries: int = TRIES, pause: Callable[[], object] = lambda: None) -> Task:
        """Draw a task. A server can `pause` between the tries that this takes."""

    def card(self, task: Task, stage: Stage) -> dict[str, Any]:
        """Make what the user is shown of a stage."""

    def chat_clock(self) -> datetime:
        """Choose the story's time for a chat that has no task."""

    def recogniser(self, error_rate: float, confusions: Confusions) -> Recogniser:
        """Make the noise."""

    def review(self, dialogue: Dialogue, wait: Wait) -> Review | None:
        """Run any code of the researcher's that the judges need, on a stage that is about to end. It may wait."""

    def warm_up(self) -> None:
        """Build now whatever would otherwise hold up a server's first turns."""


class GoalTasks:
    """The `TaskSource` of a slot domain: goals are drawn as its metadata says."""

    default_user = "rules"
    listed: Sequence[Task] = ()

    def __init__(self, domain: SlotDomain, metadata: Metadata) -> None:
        self.domain = domain
        self.metadata = metadata
        self.goals = Goals(domain, metadata)
        self.minutes = len(metadata.task.stages) + 1

    def draw(self, rng: Generator, tries: int = TRIES, pause: Callable[[], object] = lambda: None) -> Task:
        """Draw a task that the domain can solve."""
        return self.goals.staged_task(rng, tries=tries, pause=pause)

    def card(self, task: Task, stage: Stage) -> dict[str, Any]:
        """Make a card of labelled facts."""
        return card(task, stage, self.domain, self.metadata)

    def chat_clock(self) -> datetime:
        """Choose 8 am, as early in the week as the domain allows."""
        days = {self.domain.draw_clock(stream(0, "chat", draw)) for draw in range(50)}
        return min(days, key=lambda day: day.weekday()).replace(hour=8, minute=0)

    def recogniser(self, error_rate: float, confusions: Confusions) -> Recogniser:
        """Make noise that strikes the slots' values."""
        return SlotRecogniser(self.domain, error_rate, self.metadata.noise, confusions)

    def review(self, dialogue: Dialogue, wait: Wait) -> None:
        """These stages are judged on their record alone."""

    def warm_up(self) -> None:
        """Work out how the slots' values sound."""
        warm_up_noise(self.domain)


def task_source(
    domain: Domain, users: Path | None = None, stages: Sequence[str] = (), stages_from: str | Path = "--stages"
) -> TaskSource:
    """Make the source of a domain's tasks. The other arguments are those of `load_metadata`."""
    if isinstance(domain, SlotDomain):
        return GoalTasks(domain, load_metadata(domain, users, stages, stages_from))
    from simulator.tasks.scenarios import ScenarioTasks  # its imports are slow

    return ScenarioTasks.of(domain, users, stages)
