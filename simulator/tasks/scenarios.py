"""The tasks of a tool domain: the researcher's own scenarios, in prose."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from numpy.random import Generator

from dm.chance import pick, stream
from dm.domain import Domain
from dm.domains.tools.domain import ToolDomain
from dm.domains.tools.verdicts import Review
from dm.errors import InputError
from dm.files.settings import read_toml
from dm.system import Recogniser
from dm.waiting import Wait
from simulator.dialogue.record import Dialogue
from simulator.metadata.loading import DEFAULTS
from simulator.metadata.schema import Metadata
from simulator.noise.channel import Confusions
from simulator.noise.words import WordRecogniser, vocabulary
from simulator.tasks.task import Stage, Task, clock

CHARACTERS_A_MINUTE = 150  # of a scenario, to read it and act it out

logger = logging.getLogger(__name__)


class ScenarioTasks:
    """The `TaskSource` of a tool domain."""

    default_user = "script"

    def __init__(self, domain: ToolDomain) -> None:
        self.domain = domain
        names = [f"stage {number + 1}" for number in range(max(len(task.stages) for task in domain.spec.tasks))]
        plans = {
            name: {"goal": "scenario", "step": name.replace("stage", "Step"), "title": "Its scenario"} for name in names
        }
        own = {"task": {"stages": names, "turn_limit": domain.spec.turn_limit}, "stages": plans}
        self.metadata = Metadata.model_validate(read_toml(DEFAULTS) | own)
        lengths = [len(stage.scenario) for task in domain.spec.tasks for stage in task.stages]
        self.minutes = 1 + round(sum(1 + length / CHARACTERS_A_MINUTE for length in lengths) / len(domain.spec.tasks))

    @classmethod
    def of(cls, domain: Domain, users: Path | None, stages: Sequence[str]) -> Self:
        """Make the source, unless it is given settings that only a slot domain has."""
        assert isinstance(domain, ToolDomain)
        if users or stages:
            key = "users" if users else "stages"
            raise InputError(f"`{key}` is for a domain with slots. A ToolDomain has tasks of its own, so leave it out.")
        return cls(domain)

    @cached_property
    def listed(self) -> Sequence[Task]:
        """The tasks, in the researcher's order."""
        now = self.chat_clock()
        plan = self.metadata.task
        tasks = self.domain.tasks
        if wrong := [task for task, own in tasks.items() if any(call.error for one in own for call in one.calls)]:
            logger.warning(f"A call fails in {len(wrong)} task(s), such as {wrong[0]}. See `crowdstage domain check`.")
        stages = {
            task: tuple(Stage(name, scenario=one.scenario) for name, one in zip(plan.stages, own, strict=False))
            for task, own in tasks.items()
        }
        return [Task(now, own, plan.turn_limit, task) for task, own in stages.items()]

    def draw(self, rng: Generator, tries: int = 1, pause: Callable[[], object] = lambda: None) -> Task:
        """Pick one of the tasks."""
        return pick(rng, self.listed)

    def card(self, task: Task, stage: Stage) -> dict[str, Any]:
        """Make a card with the scenario, and nothing of what the stage is judged on."""
        now = f"{task.now:%A} {task.now.day} {task.now:%B %Y}, {clock(task.now)}" if self.domain.has_clock else ""
        return {"title": "Your situation", "now": now, "scenario": stage.scenario, "facts": [], "ask": []}

    def chat_clock(self) -> datetime:
        """Give the domain's one time."""
        return self.domain.draw_clock(stream(0, "unused"))

    def recogniser(self, error_rate: float, confusions: Confusions) -> Recogniser:
        """Make noise that strikes any word, since there is no SLU to say which matter."""
        return WordRecogniser(error_rate, confusions)

    def review(self, dialogue: Dialogue, wait: Wait) -> Review:
        """Work out the stage's expected changes, and ask the domain's own judge if it has one."""
        return self.domain.review(dialogue.task.name, dialogue.stage_number, dialogue.turns, wait)

    def warm_up(self) -> None:
        """Work out how English words sound."""
        vocabulary()
