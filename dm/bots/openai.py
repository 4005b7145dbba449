"""A language model behind OpenAI's chat completions API, which is offered the domain's look-ups as tools."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, Field, JsonValue, TypeAdapter
from pydantic_core import from_json

from dm.bots.base import Bot, BotReply, BotRequest
from dm.bots.endpoint import LOOPBACK, Endpoint, EndpointSettings
from dm.domain import Domain
from dm.errors import BotError
from dm.files import MB, read_text
from dm.turn import Json

PROMPT = Path(__file__).with_name("prompt.txt")
USUAL_VARIABLE = "OPENAI_API_KEY"
USUAL_HOSTS = ("api.openai.com", *LOOPBACK)  # any other gets only a key that its condition names
_OURS = ("model", "messages", "tools", "tool_choice", "stream")


def _not_ours(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if taken := [name for name in parameters if name in _OURS]:
        raise ValueError(f"crowdstage sets {taken[0]} itself. Remove it.")
    if "api_key" in parameters:
        raise ValueError("the log would keep api_key. Remove it, and name the key with key_variable.")
    return parameters


class OpenAiSettings(EndpointSettings):
    reports_offers: bool = True
    tool_rounds: Annotated[int, Field(ge=1, le=100)] | None = None
    parameters: Annotated[dict[str, JsonValue], AfterValidator(_not_ours)] = Field(default_factory=dict)


class _Function(BaseModel):
    name: str
    arguments: str


class _ToolCall(BaseModel, extra="allow"):  # some servers want their own additions sent back
    id: str
    type: str = "function"
    function: _Function


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: Annotated[int, Field(ge=0, lt=2**31)] = 0
    completion_tokens: Annotated[int, Field(ge=0, lt=2**31)] = 0


class _Completion(BaseModel):
    choices: Annotated[list[_Choice], Field(min_length=1)]
    usage: _Usage | None = None


_COMPLETION = TypeAdapter(_Completion)


class OpenAiBot(Bot):
    """Sends the whole dialogue to a chat completions API, and runs the tools that the model calls."""

    NEEDS: ClassVar = {"url": "https://api.openai.com/v1", "model": "the name that its server lists"}
    TAKES = ("prompt",)
    SETTINGS = OpenAiSettings
    settings: OpenAiSettings

    def __init__(self, settings: OpenAiSettings, folder: Path, url: str, model: str, prompt: str = "") -> None:
        super().__init__(settings, folder)
        self.model, self.prompt = model, read_text(folder / prompt if prompt else PROMPT, limit=MB).strip()
        self.has_own_prompt = bool(prompt)
        self.endpoint = Endpoint(url, "/chat/completions", settings, is_repeatable=True)
        if not settings.key_variable and self.endpoint.host in USUAL_HOSTS:
            self.endpoint.variable = USUAL_VARIABLE

    def check(self, domain: Domain) -> None:
        self.endpoint.key()

    def reply(self, request: BotRequest) -> BotReply:
        messages = list(self._messages(request))
        rounds = self.settings.tool_rounds or request.context.domain.bot_limits.tool_rounds
        for rounds_left in range(rounds, -1, -1):
            message = self._complete(request, messages, may_call=rounds_left > 0)
            if not message.tool_calls:
                return BotReply(message.content or message.refusal or "")
            calls = [call.model_dump() for call in message.tool_calls]
            messages.append({"role": "assistant", "content": message.content, "tool_calls": calls})
            for call in message.tool_calls if rounds_left else ():
                result = request.call(call.function.name, _arguments(call.function.arguments))
                messages.append(_tool_message(call.id, result))
        raise BotError(f"It was still calling tools after {rounds} rounds.")

    def _complete(self, request: BotRequest, messages: list[Json], may_call: bool) -> _Message:
        tools = [{"type": "function", "function": schema} for schema in request.tools.schemas()]
        body = {"model": self.model, "messages": messages, "tools": tools, **self.settings.parameters}
        last_word = {} if may_call else {"tool_choice": "none"}
        completion = self.endpoint.post(body | last_word, _COMPLETION, request.deadline)
        if usage := completion.usage:
            request.turn.prompt_tokens = (request.turn.prompt_tokens or 0) + usage.prompt_tokens
            request.turn.completion_tokens = (request.turn.completion_tokens or 0) + usage.completion_tokens
        return completion.choices[0].message

    def _messages(self, request: BotRequest) -> Iterator[Json]:
        """The greeting is in the prompt, since some models' templates demand that the user speaks first."""
        domain, now, greeting = request.context.domain, request.context.now, request.context.greeting
        story = f"It is now {now:%A %Y-%m-%d, %H:%M}. " * domain.has_clock + f"You have greeted the user: {greeting}"
        prompt = self.prompt if self.has_own_prompt or not domain.instructions else ""  # ours is about look-ups
        yield {"role": "system", "content": "\n\n".join(filter(None, [prompt, domain.instructions, story]))}
        names = [schema["name"] for schema in request.tools.schemas()]
        ids = (f"call{number:05}" for number in count())
        for turn in request.history:
            yield {"role": "user", "content": turn.heard}
            real = [call for call in turn.calls if call.tool in names]  # a made-up name may be refused
            for call, call_id in zip(real, ids, strict=False):
                function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
                calls = [{"id": call_id, "type": "function", "function": function}]
                yield {"role": "assistant", "content": None, "tool_calls": calls}
                yield _tool_message(call_id, call.result)
            yield {"role": "assistant", "content": turn.reply}
        yield {"role": "user", "content": request.text}


def _arguments(text: str) -> Any:
    try:
        return from_json(text or "{}", allow_inf_nan=False)
    except ValueError:
        return text


def _tool_message(call_id: str, result: Any) -> Json:
    content = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return {"role": "tool", "tool_call_id": call_id, "content": content}
