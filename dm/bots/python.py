"""A bot that is a plain Python function: it takes a `BotTurn`, and returns its reply."""

import json
import traceback
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, JsonValue, ValidationError

from dm.bots.base import Bot, BotReply, BotRequest, BotSettings
from dm.bots.keys import keys_in_environment, without
from dm.errors import BotError
from dm.files import MB, plugins
from dm.turn import Json


@dataclass
class BotTurn:
    """What a researcher's function is given. docs/bots.md describes it."""

    text: str
    history: list[dict[str, str]]  # {"speaker": "system" or "user", "text"}, from the greeting on
    now: datetime  # in the story
    memory: Json  # for the bot's own notes. They last for the dialogue, so they must be JSON
    tools: list[Json]  # each one's name, description and parameters
    look_up: Callable[[str, Json], Any]  # from a tool's name and arguments to its result
    instructions: str = ""  # a tool domain's policy


class _Outcome(BaseModel, extra="forbid", allow_inf_nan=False):
    text: str
    offer: dict[str, JsonValue] | None = None
    memory: dict[str, JsonValue]


class PythonBot(Bot):
    """Calls a researcher's function, on a thread of its own."""

    NEEDS: ClassVar = {"function": "bot:reply, for the function reply in bot.py"}

    def __init__(self, settings: BotSettings, folder: Path, function: str) -> None:
        super().__init__(settings, folder)
        self.name, self.function = function, plugins.load(function, folder)

    def reply(self, request: BotRequest) -> BotReply:
        def look_up(tool: str, arguments: Json) -> Any:
            return deepcopy(request.tools.call(tool, arguments))

        history = [{"speaker": "system", "text": request.context.greeting}]
        for past in request.history:
            history += [{"speaker": "user", "text": past.heard or ""}, {"speaker": "system", "text": past.reply}]
        now = request.context.now
        tools = request.tools.schemas()
        memory = deepcopy(request.state.memory)
        turn = BotTurn(request.text, history, now, memory, tools, look_up, request.context.domain.instructions)
        outcome = request.deadline.run(lambda: self._call(turn))
        request.state.memory = outcome.memory
        return BotReply(outcome.text, outcome.offer)

    def _call(self, turn: BotTurn) -> _Outcome:
        try:
            returned = self.function(turn)
        except (Exception, SystemExit) as error:  # it is the researcher's code, so anything may go wrong
            raise failure_of(self.name, error) from None
        fields: dict[str, Any] = returned if isinstance(returned, dict) else {"text": returned}
        try:
            outcome = _Outcome.model_validate(without(keys_in_environment(), fields | {"memory": turn.memory}))
            if len(as_json := json.dumps(vars(outcome))) > MB:
                raise BotError(f"{self.name} gave over 1 MB of reply and memory, which the log keeps at every turn.")
            return _Outcome.model_validate_json(as_json)  # as the log will have to
        except ValidationError as error:
            raise BotError(
                f"{self.name} gave an unusable {next(iter(error.errors()[0]['loc']), 'value')}. Return a string, or "
                '{"text": ..., "offer": {...}}, and keep only JSON in turn.memory.'
            ) from None


def failure_of(function: str, error: BaseException) -> BotError:
    """Describe what a researcher's function raised, with its line and without any key."""
    frames = traceback.extract_tb(error.__traceback__)
    line = frames[min(1, len(frames) - 1)].lineno  # the first frame is the caller's
    message = without(keys_in_environment(), str(error))
    return BotError(f"{function} raised {type(error).__name__} at line {line}: {message!r:.300}")
