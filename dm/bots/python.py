"""A bot that is a plain Python function: it takes a `Turn`, and returns its reply."""

import json
import traceback
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, JsonValue, ValidationError

from dm.bots.base import Bot, BotSettings, Reply, Request
from dm.bots.keys import keys_in_environment, without
from dm.bots.look_ups import Json
from dm.errors import BotError
from dm.files import MB, plugins


@dataclass
class Turn:
    text: str
    history: list[dict[str, str]]  # {"speaker": "system" or "user", "text"}, from the greeting on
    now: datetime  # in the story
    memory: Json  # for the bot's own notes. They last for the dialogue, so they must be JSON
    tools: list[Json]  # each one's name, description and parameters
    look_up: Callable[[str, Json], Json]  # from a tool's name and arguments to its result


class _Outcome(BaseModel, extra="forbid", allow_inf_nan=False):
    text: str
    offer: dict[str, JsonValue] | None = None
    memory: dict[str, JsonValue]


class PythonBot(Bot):
    NEEDS: ClassVar = {"function": "bot:reply, for the function reply in bot.py"}

    def __init__(self, settings: BotSettings, folder: Path, function: str) -> None:
        super().__init__(settings, folder)
        self.name, self.function = function, plugins.load(function, folder)

    def reply(self, request: Request) -> Reply:
        def look_up(tool: str, arguments: Json) -> Json:
            return deepcopy(request.look_ups.call(tool, arguments))

        history = [{"speaker": "system", "text": request.greeting}]
        for past in request.history:
            history += [{"speaker": "user", "text": past.text}, {"speaker": "system", "text": past.reply}]
        now, tools = request.look_ups.now, request.look_ups.schemas()
        turn = Turn(request.text, history, now, deepcopy(request.memory), tools, look_up)
        outcome = request.deadline.run(lambda: self._call(turn))
        request.memory = outcome.memory
        return Reply(outcome.text, outcome.offer)

    def _call(self, turn: Turn) -> _Outcome:
        try:
            returned = self.function(turn)
        except (Exception, SystemExit) as error:  # it is the researcher's code, so anything may go wrong
            frames = traceback.extract_tb(error.__traceback__)
            line = frames[min(1, len(frames) - 1)].lineno  # the first frame is this one
            message = without(keys_in_environment(), str(error))
            raise BotError(f"{self.name} raised {type(error).__name__} at line {line}: {message!r:.300}") from None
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
