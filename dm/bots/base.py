"""What every outside bot is given for a turn, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field

from dm.bots.look_ups import Call, LookUps
from dm.files.settings import Settings
from dm.waiting import Deadline


class BotSettings(Settings):
    timeout: Annotated[float, Field(gt=0, le=300)] = 30  # seconds for a whole turn, with its retries and tool rounds
    max_reply: Annotated[int, Field(ge=20, le=20_000)] = 2000  # characters
    reports_offers: bool = False  # it looks up or attaches every offer, so that no offer is a failure, not "unknown"


@dataclass(frozen=True)
class PastTurn:
    text: str  # as the bot received it
    calls: Sequence[Call]
    reply: str


@dataclass
class Request:
    text: str
    greeting: str
    history: Sequence[PastTurn]
    sender: str  # names the dialogue, and cannot be guessed
    memory: dict[str, Any]  # the bot's own notes
    look_ups: LookUps
    tools_url: str  # where the same look-ups are served until the turn ends
    deadline: Deadline
    prompt_tokens: int | None = None  # a bot that counts them adds to these as it goes: a failed turn costs too
    completion_tokens: int | None = None


class Reply(NamedTuple):
    text: str
    offer: Mapping[str, Any] | None = None  # attached: the arguments of a look-up


class Bot(ABC):
    NEEDS: ClassVar[dict[str, str]]  # the keys of a condition that it must have, each with an example
    TAKES: ClassVar[tuple[str, ...]] = ()  # and those that it may have
    SETTINGS: ClassVar[type[BotSettings]] = BotSettings

    def __init__(self, settings: BotSettings, folder: Path) -> None:
        self.settings, self.folder = settings, folder

    def require_key(self) -> None:  # noqa: B027
        """Raise an InputError if the bot is meant to have a key, and the environment has none."""

    @abstractmethod
    def reply(self, request: Request) -> Reply:
        """It waits only through `request.deadline`, and fails only with a BotError."""
