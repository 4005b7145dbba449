"""What every outside bot shares: the noise before it, its time limit, its memory, and the limits on its reply."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
from pydantic import Field

from dm.bots.reasoning import without_reasoning
from dm.domain import Toolbox
from dm.errors import BotError, InputError
from dm.files.settings import Settings, validated
from dm.saved_state import SavedState, load_state, save_state
from dm.system import Context, System
from dm.turn import Json, Turn
from dm.waiting import Deadline


class BotSettings(Settings):
    """The settings that every kind of bot takes."""

    timeout: Annotated[float, Field(gt=0, le=300)] | None = None  # by default, as the domain's `BotLimits` has it
    max_reply: Annotated[int, Field(ge=20, le=20_000)] | None = None
    reports_offers: bool = False  # it looks up or attaches every offer, so that no offer is a failure, not "unknown"


class BotState(SavedState):
    """What a bot keeps between turns."""

    memory: Json = msgspec.field(default_factory=dict)  # the bot's own notes
    messages: list[Json] = msgspec.field(default_factory=list)  # a model's history, with its reasoning


class BotRequest(NamedTuple):
    """What a bot is given for a turn."""

    text: str  # after the noise
    history: Sequence[Turn]  # without the turns that failed
    state: BotState
    tools: Toolbox
    deadline: Deadline
    context: Context
    turn: Turn  # for its count of tokens, which it adds to as it goes: a failed turn costs too

    def briefing(self) -> Json:
        """Give a bot in another process the story's time, and the domain's instructions if it has any."""
        instructions = self.context.domain.instructions
        return {"now": self.context.now.isoformat()} | ({"instructions": instructions} if instructions else {})

    def call(self, tool: str, arguments: object) -> Any:
        """Call one of the domain's tools, within the turn's time. A bot on a thread of its own uses `tools`."""
        if self.tools.may_block:
            return self.deadline.run(lambda: self.tools.call(tool, arguments))
        return self.tools.call(tool, arguments)


class BotReply(NamedTuple):
    """What a bot gives back."""

    text: str
    offer: Mapping[str, Any] | None = None  # attached: the arguments of a look-up


class Bot(System):
    """A system outside crowdstage. A kind of bot says which keys it needs, and implements `reply`."""

    NEEDS: ClassVar[dict[str, str]] = {}  # the keys of a condition that it must have, each with an example
    TAKES: ClassVar[tuple[str, ...]] = ()  # and those that it may have
    SETTINGS: ClassVar[type[BotSettings]] = BotSettings

    def __init__(self, settings: BotSettings, folder: Path) -> None:
        self.settings, self.folder, self.reports_offers = settings, folder, settings.reports_offers

    @classmethod
    def configured(cls, name: str, where: Mapping[str, str], settings: Mapping[str, Any], folder: Path) -> System:
        if missing := [key for key in cls.NEEDS if key not in where]:
            raise InputError(f"{name} needs {missing[0]}. Give one, such as {cls.NEEDS[missing[0]]}.")
        if strange := [key for key in where if key not in (*cls.NEEDS, *cls.TAKES)]:
            raise InputError(f"{name} takes no {strange[0]}. Remove it.")
        return cls(validated(cls.SETTINGS, settings, f"the settings of {name}"), folder, **where)

    @abstractmethod
    def reply(self, request: BotRequest) -> BotReply:
        """Answer one message. Wait only through `request.deadline`, and fail only with a BotError."""

    def respond(self, turn: Turn, state: str, context: Context) -> str:
        started = perf_counter()
        turn.heard = context.recogniser.mishear(turn, context)
        turn.understand_ms = 1000 * (perf_counter() - started)
        history = [earlier for earlier in context.earlier if not earlier.fault]
        memory = load_state(state, BotState) if state else BotState()
        tools, limits = context.domain.toolbox(context.now, history), context.domain.bot_limits
        deadline = Deadline(self.settings.timeout or limits.timeout, context.wait)
        try:
            text, offer = self.reply(BotRequest(turn.heard, history, memory, tools, deadline, context, turn))
            if tools.fault:
                raise BotError(tools.fault)
            if offer is not None:
                arguments = dict(offer)
                result = tools.call(str(arguments.pop("tool", tools.schemas()[0]["name"])), arguments, attached=True)
                if not text.strip() and isinstance(result, dict):  # this chat can show an offer only as words
                    text = str(result.get("summary", ""))
            turn.reply = _fit_to_show(without_reasoning(text), self.settings.max_reply or limits.max_reply)
        finally:
            turn.calls = list(tools.calls)  # a bot that has run out of time may still be calling
        return save_state(memory)


def _fit_to_show(reply: str, longest: int) -> str:
    text = "".join(character for character in reply[: 2 * longest] if character >= " " or character in "\n\t")
    if not (text := text.strip()):
        raise BotError("Its reply has no text.")
    return text if len(text) <= longest else f"{text[: longest - 1]}\u2026"
