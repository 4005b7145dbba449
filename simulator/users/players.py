"""What writes a model user's words: a model behind a chat completions API, or a researcher's function."""

import time
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import Field

from dm.bots.completions import ChatModel, ModelSettings
from dm.bots.endpoint import RateLimited
from dm.bots.keys import keys_in_environment, without
from dm.bots.python import failure_of
from dm.errors import BotError, InputError
from dm.files import plugins
from dm.files.settings import Settings, validated
from dm.waiting import Deadline, Wait
from simulator.users.base import UserTurn
from simulator.users.config import SimulatedUserConfig

TIMEOUT = 120  # seconds
CHARACTERS_PER_TOKEN = 4  # roughly, in English
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15  # seconds, after a 429 that names none


@dataclass
class RequestUsage:
    """What one request to a player cost."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    model: str | None = None


class TurnWriter(Protocol):
    """Writes for any number of simulated workers at once."""

    def reply(self, turn: UserTurn, wait: Wait, usage: RequestUsage) -> str | Mapping[str, Any]:
        """Write a message or fill in a form, or raise a BotError. Anything slow goes through `wait`."""


class ModelPlayer:
    """Asks a language model. After a 429, every dialogue waits, and none is spoiled by it."""

    def __init__(self, url: str, model: str, settings: ModelSettings) -> None:
        self.model, self.timeout = ChatModel(url, model, settings), settings.timeout or TIMEOUT
        self.model.endpoint.retries_rate_limits = False
        self.model.endpoint.key()
        self._resume_at = self._last_answer_at = 0.0

    def reply(self, turn: UserTurn, wait: Wait, usage: RequestUsage) -> str:
        """Get the model's text. It raises `RateLimited` only if no dialogue could get any within the timeout."""
        started, pause = time.monotonic(), FIRST_PAUSE
        while True:
            while (seconds := self._resume_at - time.monotonic()) > 0:
                wait(partial(time.sleep, seconds), seconds)
            try:
                text = self.model.complete(turn.messages, Deadline(self.timeout, wait), usage).text
                break
            except RateLimited as refusal:
                resume_at = time.monotonic() + (refusal.retry_after or pause)
                if resume_at > max(started, self._last_answer_at) + self.timeout:
                    raise
                self._resume_at, pause = max(self._resume_at, resume_at), min(2 * pause, LONGEST_PAUSE)
        self._last_answer_at = time.monotonic()
        if usage.prompt_tokens is None:  # or no cap would ever be reached
            usage.prompt_tokens = sum(len(message["content"]) for message in turn.messages) // CHARACTERS_PER_TOKEN
            usage.completion_tokens = len(text) // CHARACTERS_PER_TOKEN
        return text


class _FunctionSettings(Settings):
    timeout: Annotated[float, Field(gt=0, le=300)] = TIMEOUT


class FunctionPlayer:
    """Calls a researcher's function, on a thread of its own."""

    def __init__(self, name: str, folder: Path, timeout: float) -> None:
        self.name = name
        self.function = plugins.load(name, folder)
        self.timeout = timeout

    def reply(self, turn: UserTurn, wait: Wait, usage: RequestUsage) -> str | Mapping[str, Any]:
        """Get what the function returns. It counts no tokens."""
        own = replace(turn, card=deepcopy(turn.card), transcript=deepcopy(turn.transcript))
        return Deadline(self.timeout, wait).run(partial(self._call, own))

    def _call(self, turn: UserTurn) -> str | Mapping[str, Any]:
        try:
            written = self.function(turn)
            str(written).encode()  # as the log will have to
        except (Exception, SystemExit) as error:  # it is the researcher's code, so anything may go wrong
            raise failure_of(self.name, error) from None
        if not isinstance(written, str | dict):
            raise BotError(f"{self.name} gave {written!r:.60}. Return a string or, for `turn.questions`, a dictionary.")
        safe: str | Mapping[str, Any] = without(keys_in_environment(), written)
        return safe


def make_player(config: SimulatedUserConfig, folder: Path) -> TurnWriter:
    """Make a simulated user's player, or raise an InputError. Nothing is called yet."""
    if config.function:
        return FunctionPlayer(
            config.function, folder, validated(_FunctionSettings, config.settings, "settings").timeout
        )
    if for_bots := config.settings.keys() & {"max_reply", "reports_offers"}:
        raise InputError(f"settings: {min(for_bots)} is for a bot. Remove it.")
    return ModelPlayer(config.url, config.model, validated(ModelSettings, config.settings, "settings"))
