"""A client of OpenAI's chat completions API, for bots and for simulated users, with its providers' differences."""

from collections.abc import Sequence
from typing import Annotated, Any, Protocol

from pydantic import AfterValidator, BaseModel, Field, JsonValue, TypeAdapter

from dm.bots.endpoint import LOOPBACK, Endpoint, EndpointSettings
from dm.bots.reasoning import without_reasoning
from dm.errors import BotError
from dm.turn import Json
from dm.waiting import Deadline

USUAL_VARIABLE = "OPENAI_API_KEY"
USUAL_HOSTS = ("api.openai.com", *LOOPBACK)  # any other gets only a key that its settings name
_OURS = ("model", "messages", "tools", "tool_choice", "stream")
_CUT_SHORT = (
    "It reached its limit of tokens, which reasoning counts towards. Raise max_completion_tokens (or max_tokens) in "
    "parameters, or a local server's context size."
)
_UNFINISHED = {  # by `finish_reason`
    "length": _CUT_SHORT,
    "model_length": _CUT_SHORT,  # Mistral
    "content_filter": "The provider's content filter stopped it.",
    "error": "The provider failed part of the way through.",  # OpenRouter, Mistral
    "insufficient_system_resource": "The provider ran short of capacity.",  # DeepSeek
}


def _not_ours(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if taken := [name for name in parameters if name in _OURS]:
        raise ValueError(f"crowdstage sets {taken[0]} itself. Remove it.")
    if "api_key" in parameters:
        raise ValueError("the log would keep api_key. Remove it, and name the key with key_variable.")
    return parameters


class ModelSettings(EndpointSettings):
    """The settings of a language model's endpoint."""

    parameters: Annotated[dict[str, JsonValue], AfterValidator(_not_ours)] = Field(default_factory=dict)


class Usage(Protocol):
    """Where the cost of requests is added up. One that fails after the model has written costs too."""

    prompt_tokens: int | None
    completion_tokens: int | None
    model: str | None  # as the server last named it


class _Function(BaseModel):
    name: str
    arguments: JsonValue = ""  # JSON in a string, which a few servers have already parsed


class RequestedCall(BaseModel, extra="allow"):
    """A tool call that a model asks for. Its extra fields, such as Gemini's thought signature, must be sent back."""

    id: str
    type: str = "function"
    function: _Function


class AssistantMessage(BaseModel):
    """What a model wrote, with every field that its provider wants to see again in later requests."""

    content: str | list[Json] | None = None
    refusal: str | None = None
    tool_calls: list[RequestedCall] | None = None
    reasoning_content: JsonValue = None  # DeepSeek, Kimi, llama.cpp
    reasoning_details: JsonValue = None  # OpenRouter
    reasoning: JsonValue = None  # OpenRouter, vLLM, Ollama
    extra_content: JsonValue = None  # Gemini

    @property
    def text(self) -> str:
        """The words that are meant to be read, without any reasoning."""
        words = self.content or ""
        if isinstance(words, list):
            words = "".join(str(part.get(kind) or "") for part in words if (kind := part.get("type")) in _SPOKEN)
        return without_reasoning(words) or self.refusal or ""

    def for_history(self) -> Json:
        """Give the message as later requests repeat it."""
        fields = {name: value for name, value in self.model_dump(exclude={"refusal"}).items() if value is not None}
        if not self.tool_calls:
            fields.pop("tool_calls", None)  # OpenAI refuses an empty list
        return {"role": "assistant", "content": self.refusal} | fields


class _Choice(BaseModel):
    message: AssistantMessage = AssistantMessage()  # a filtered answer may have none
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: Annotated[int, Field(ge=0, lt=2**31)] = 0
    completion_tokens: Annotated[int, Field(ge=0, lt=2**31)] = 0


class _Completion(BaseModel):
    choices: Annotated[list[_Choice], Field(min_length=1)]
    usage: _Tokens | None = None
    model: str | None = None


_SPOKEN = ("text", "refusal")  # the types of content part; each has its words under its own name
_COMPLETION = TypeAdapter(_Completion)


class UnfinishedReply(BotError):
    """The model was stopped before the end of its reply."""


class ChatModel:
    """One model at one address. It keeps nothing of a conversation, so many can use it at once."""

    def __init__(self, url: str, name: str, settings: ModelSettings) -> None:
        self.name, self.parameters = name, settings.parameters
        self.endpoint = Endpoint(url, "/chat/completions", settings, is_repeatable=True)
        if not settings.key_variable and self.endpoint.host in USUAL_HOSTS:
            self.endpoint.variable = USUAL_VARIABLE

    def complete(self, messages: Sequence[Json], deadline: Deadline, usage: Usage, **fields: Any) -> AssistantMessage:
        """Get the model's next message, whole, or raise a BotError. `fields` go into the request."""
        body = {"model": self.name, "messages": messages, **self.parameters, **fields}
        completion = self.endpoint.post(body, _COMPLETION, deadline)
        usage.model = completion.model[:200] if completion.model else usage.model
        if tokens := completion.usage:
            usage.prompt_tokens = (usage.prompt_tokens or 0) + tokens.prompt_tokens
            usage.completion_tokens = (usage.completion_tokens or 0) + tokens.completion_tokens
        choice = completion.choices[0]
        if cause := _UNFINISHED.get(choice.finish_reason or ""):
            raise UnfinishedReply(f"Its reply was cut short (finish_reason: {choice.finish_reason}). {cause}")
        return choice.message
