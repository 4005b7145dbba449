"""The System: what is under test. Text and its own saved state go in; a reply, its tool calls and a trace come out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from numpy.random import Generator

from dm.domain import Domain
from dm.pipeline.acts import Hypothesis, Item
from dm.pipeline.policies.base import Policy
from dm.turn import Turn
from dm.waiting import Wait

if TYPE_CHECKING:
    from dm.bots.api import ToolsApi


class ActRecogniser(Protocol):
    """Stands in for a speech recogniser, by injecting errors into dialogue acts."""

    def hear(self, items: Iterable[Item], rng: Generator) -> tuple[list[Hypothesis], int]:
        """Turn dialogue acts into an N-best list, and count those that are no longer at the top."""


class Recogniser(ActRecogniser, Protocol):
    """Injects errors into what the user typed, for a system that takes acts or one that takes text."""

    def mishear(self, turn: Turn, context: "Context") -> str:
        """Give the turn's text with errors in it, and note them in the turn."""


class Context(NamedTuple):
    """All that a system is given for a turn, besides the text and its own state. It never holds the task."""

    domain: Domain
    recogniser: Recogniser
    now: datetime  # in the story
    key: str  # names the dialogue, and cannot be guessed
    greeting: str
    earlier: Sequence[Turn]
    rng: Generator  # the turn's own, so that a retry meets the same noise
    wait: Wait  # how to wait for anything slow, so that other chats go on
    tools_api: "ToolsApi | None"  # where a server offers the tools over HTTP


class System(ABC):
    """A dialogue system. One object serves many dialogues at once, so it keeps nothing of them itself."""

    policy: Policy | None = None  # its decisions, if they come from a policy that a study can save and teach
    reads_the_record = True  # it needs earlier turns whole; if not, a server loads only their words, which is quicker
    reports_offers = True  # the record shows every offer that it makes, so that no offer means failure

    @classmethod
    @abstractmethod
    def configured(cls, name: str, where: Mapping[str, str], settings: Mapping[str, Any], folder: Path) -> "System":
        """Make the system from a condition's keys, or raise an InputError. Nothing is called, and no key is read."""

    def check(self, domain: Domain) -> None:  # noqa: B027
        """Raise an InputError if the system cannot talk about this domain, or lacks a key that it needs."""

    @abstractmethod
    def respond(self, turn: Turn, state: str, context: Context) -> str:
        """Answer `turn.text` by filling in the turn, and return the state for the next turn.

        `state` is empty at first. A system that has no reply raises a BotError, and its state stays as it was.
        """
