"""The simulated user that a rehearsal names: one of ours, or one from the study's `[[simulated_users]]`."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

import simulator.users
from analysis.log.runs import Run
from analysis.log.simulated_dialogues import add_usage
from dm.bots.endpoint import RateLimited
from dm.chance import pick
from dm.errors import BotError, InputError, require_choice
from dm.files import MB, read_text
from dm.files.plugins import file_of
from dm.waiting import Wait
from simulator.tasks.sources import task_source
from simulator.users import USERS
from simulator.users.base import MakeUser, Spoiled, User, UserTurn
from simulator.users.config import PERSONAS, SimulatedUserConfig
from simulator.users.model import FILLER, ModelUser
from simulator.users.players import RequestUsage, make_player
from simulator.users.text_level import TextLevelUser
from simulator.users.typist import Typist
from webchat.rehearsal.limits import RunStopped
from webchat.rehearsal.worker import SimulatedWorker
from webchat.study.resources import StudyResources
from webchat.study.study_file import STUDY_FILE

PROMPT = Path(simulator.users.__file__).with_name("prompt.txt")


class UserFactory(Protocol):
    """Makes the user behind each worker of a run."""

    run: Run  # what the log is to say of it
    can_resume: bool  # its users keep nothing between moves
    usual_at_once: int

    def make(self, worker: SimulatedWorker, wait: Wait) -> User:
        """Make a worker's user."""

    def slips(self) -> set[str]:
        """Give the messages that its users made hard to understand on purpose."""


class BuiltInUsers:
    """One of our own kinds. Its workers go one after another, so that a seed gives the same run."""

    can_resume, usual_at_once = False, 1

    def __init__(self, name: str, resources: StudyResources, habits: Path | None) -> None:
        self.run, self._domain = Run(name), resources.domain
        self._typists: list[Typist] = []
        self._make: MakeUser = resolve_name(USERS[name])
        self._metadata = (
            task_source(resources.domain, habits, resources.study.stages, resources.folder / STUDY_FILE).metadata
            if habits
            else resources.metadata
        )

    def make(self, worker: SimulatedWorker, wait: Wait) -> User:
        """Make a user with the worker's own random choices."""
        user = self._make(self._domain, self._metadata, worker.rng)
        if isinstance(user, TextLevelUser):
            self._typists.append(user.typist)
        return user

    def slips(self) -> set[str]:
        """Give the messages with a deliberate typo, and the fillers."""
        return {FILLER}.union(*(typist.slips for typist in self._typists))


class ModelUsers:
    """A language model or a function, whose every request is counted."""

    can_resume, usual_at_once = True, 8

    def __init__(self, config: SimulatedUserConfig, resources: StudyResources) -> None:
        folder, self._personas = resources.folder, config.personas
        try:
            self._player = make_player(config, folder)
            prompt = read_text(folder / config.prompt if config.prompt else PROMPT, limit=MB).strip()
        except InputError as error:
            raise InputError(f"{folder / STUDY_FILE}: simulated user {config.name!r}, {error}") from None
        if instructions := resources.files.instructions:
            prompt += f"\n\nThe study's instructions:\n{instructions}"
        settings: dict[str, Any] = {"personas": config.personas, "parameters": config.settings.get("parameters", {})}
        if config.function:
            settings["code"] = resources.digest(file_of(config.function))
        self.run = Run(config.name, config.model, config.function, prompt, json.dumps(settings))

    def make(self, worker: SimulatedWorker, wait: Wait) -> User:
        """Make a user with a persona that it keeps through its tasks."""
        worker.reads_the_record = False
        persona = pick(worker.rng, self._personas) if self._personas else ""
        ask = partial(self._ask, worker, persona, wait)
        return ModelUser(ask, self.run.prompt, PERSONAS.get(persona, persona), worker.rng)

    def slips(self) -> set[str]:
        """Give the filler that is sent when the page does not let the user end a stage."""
        return {FILLER}

    def _ask(self, worker: SimulatedWorker, persona: str, wait: Wait, turn: UserTurn) -> str | Mapping[str, Any]:
        worker.limits.require_room()
        usage = RequestUsage()
        try:
            return self._player.reply(turn, wait, usage)
        except RateLimited as error:
            raise RunStopped("outage", f"The simulated user's rate limit did not lift in time. {error}") from None
        except BotError as error:
            raise Spoiled("failure", str(error)) from None
        finally:
            tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
            worker.limits.spend(sum(tokens))
            add_usage(worker.log, worker.dialogue.id, persona, usage.model, *tokens)


def user_factory(name: str, resources: StudyResources, habits: Path | None) -> UserFactory:
    """Find a simulated user by its name; with none, the domain's usual one. `habits` is a metadata file."""
    own = {config.name: config for config in resources.study.simulated_users}
    require_choice("The simulated user", name := name or resources.tasks.default_user, [*USERS, *own])
    if name in USERS:
        return BuiltInUsers(name, resources, habits)
    if habits:
        raise InputError(f"--users sets the rule-based user's habits, and {name!r} is not that user. Leave it out.")
    return ModelUsers(own[name], resources)
