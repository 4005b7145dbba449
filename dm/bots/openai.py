"""A language model behind OpenAI's chat completions API, which is offered the domain's tools."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field
from pydantic_core import from_json

from dm.bots.base import Bot, BotReply, BotRequest
from dm.bots.completions import ChatModel, ModelSettings, RequestedCall
from dm.domain import Domain
from dm.errors import BotError
from dm.files import MB, read_text
from dm.turn import Json

PROMPT = Path(__file__).with_name("prompt.txt")


class OpenAiSettings(ModelSettings):
    """The settings of an `openai` bot."""

    reports_offers: bool = True
    tool_rounds: Annotated[int, Field(ge=1, le=100)] | None = None


class OpenAiBot(Bot):
    """Sends the whole dialogue to a chat completions API, and runs the tools that the model calls."""

    NEEDS: ClassVar = {"url": "https://api.openai.com/v1", "model": "the name that its server lists"}
    TAKES = ("prompt",)
    SETTINGS = OpenAiSettings
    settings: OpenAiSettings

    def __init__(self, settings: OpenAiSettings, folder: Path, url: str, model: str, prompt: str = "") -> None:
        super().__init__(settings, folder)
        self.prompt = read_text(folder / prompt if prompt else PROMPT, limit=MB).strip()
        self.has_own_prompt = bool(prompt)
        self.model = ChatModel(url, model, settings)
        self.endpoint = self.model.endpoint

    def check(self, domain: Domain) -> None:
        """Raise an InputError if the key is missing."""
        self.endpoint.key()

    def reply(self, request: BotRequest) -> BotReply:
        """Ask the model, and run its calls, until it answers in words."""
        if request.tools.may_block:  # one thread then does it all, since each change of thread holds up the turn
            return request.deadline.run(lambda: self._rounds(request))
        return self._rounds(request)

    def _rounds(self, request: BotRequest) -> BotReply:
        saved = request.state.messages = request.state.messages or list(_rebuilt(request))
        saved.append({"role": "user", "content": request.text})
        messages = [{"role": "system", "content": self._system_prompt(request)}, *saved]
        schemas = {schema["name"]: schema for schema in request.tools.schemas()}
        tools = [{"type": "function", "function": schema} for schema in schemas.values()]
        rounds = self.settings.tool_rounds or request.context.domain.bot_limits.tool_rounds
        for rounds_left in range(rounds, -1, -1):
            offered: Json = {"tools": tools} if rounds_left else {"tools": tools, "tool_choice": "none"}
            message = self.model.complete(messages, request.deadline, request.turn, **(offered if tools else {}))
            if not (calls := message.tool_calls):
                saved.append(message.for_history())
                return BotReply(message.text)
            exchange = [message.for_history() | {"tool_calls": list(map(_well_formed, calls))}]
            for call in calls if rounds_left else ():
                exchange.append(_tool_message(call.id, request.call(call.function.name, _arguments(call))))
            messages += exchange
            if any(call.function.name in schemas for call in calls):  # later turns need not repeat made-up tools
                saved += exchange
        raise BotError(f"It was still calling tools after {rounds} rounds.")

    def _system_prompt(self, request: BotRequest) -> str:
        """The greeting is in the prompt, since some models' templates demand that the user speaks first."""
        domain, now, greeting = request.context.domain, request.context.now, request.context.greeting
        story = f"You have greeted the user: {greeting}"
        if domain.has_clock:
            story = f"It is now {now:%A %Y-%m-%d, %H:%M}. {story}"
        prompt = self.prompt if self.has_own_prompt or not domain.instructions else ""  # ours is about look-ups
        return "\n\n".join(filter(None, [prompt, domain.instructions, story]))


def _rebuilt(request: BotRequest) -> Iterator[Json]:
    """The messages so far of a dialogue that began under the first release, which did not save them."""
    names = [schema["name"] for schema in request.tools.schemas()]
    ids = (f"call{number:05}" for number in count())
    for turn in request.history:
        yield {"role": "user", "content": turn.heard}
        real = [call for call in turn.calls if call.tool in names]
        for call, call_id in zip(real, ids, strict=False):
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            calls = [{"id": call_id, "type": "function", "function": function}]
            yield {"role": "assistant", "content": None, "tool_calls": calls}
            yield _tool_message(call_id, call.result)
        yield {"role": "assistant", "content": turn.reply}


def _arguments(call: RequestedCall) -> Any:
    given = call.function.arguments or "{}"
    try:
        return from_json(given, allow_inf_nan=False) if isinstance(given, str) else given
    except ValueError:
        return given


def _well_formed(call: RequestedCall) -> Json:
    """A call as later requests repeat it. With a garbled name or arguments, servers would refuse every one of them."""
    name = re.sub(r"[^\w-]", "_", call.function.name[:64], flags=re.ASCII) or "_"
    given, arguments = call.function.arguments, _arguments(call)
    if not (isinstance(given, str) and given and isinstance(arguments, dict)):
        given = json.dumps(arguments if isinstance(arguments, dict) else {})
    return call.model_dump() | {"function": {"name": name, "arguments": given}}


def _tool_message(call_id: str, result: Any) -> Json:
    content = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return {"role": "tool", "tool_call_id": call_id, "content": content}
