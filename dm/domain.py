"""The Domain: what a dialogue is about. It greets the user, and gives systems the tools that reach its data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from numpy.random import Generator

from dm.slots import Offer
from dm.turn import Json, ToolCall, Turn
from dm.waiting import Wait


class Flaw(NamedTuple):
    """Something in a domain that would fail people, as `domain check` reports it."""

    where: str  # such as a slot, a tool or a task
    problem: str
    fix: str = ""
    is_fault: bool = True  # otherwise it is only a warning


class Toolbox(Protocol):
    """A domain's tools, for the length of one turn. We run the calls, so the log has all that a system was told."""

    calls: list[ToolCall]
    may_block: bool  # the tools are the researcher's code, so a server must not wait for them on its loop
    fault: str | None  # a tool has broken, which costs the turn

    def schemas(self) -> list[Json]:
        """Describe each tool as a function in OpenAI's chat API, the main one first."""

    def call(self, tool: str, arguments: object, attached: bool = False) -> Any:
        """Run a tool. A bad call is answered with {"error": advice}, so that the system can put it right."""


class BotLimits(NamedTuple):
    """The limits on a bot whose own settings do not give them."""

    timeout: float = 30  # seconds for a whole turn, with its retries and tool rounds
    max_reply: int = 2000  # characters
    tool_rounds: int = 4  # in a turn


class Domain(ABC):
    """A subject that people can talk about, with the data behind it."""

    credit = ""  # a line about its data, shown to workers
    instructions = ""  # the policy that every bot is given
    has_clock = True  # its stories have a day and a time, which users and bots are told
    bot_limits = BotLimits()

    @abstractmethod
    def greeting(self, now: datetime, rng: Generator) -> str:
        """Open a dialogue. Every system begins with these words, so that they do not show the condition."""

    @abstractmethod
    def toolbox(self, now: datetime, earlier: Sequence[Turn]) -> Toolbox:
        """Make the tools for the turn that follows `earlier`."""

    @abstractmethod
    def snapshot(self) -> dict[str, Any]:
        """Describe the domain as JSON, from which `dm.domains.from_snapshot` rebuilds what a report needs of it."""

    def check(self) -> Iterator[Flaw]:
        """Try the domain against its contract, for `domain check`."""
        yield from ()

    def read_reply(self, turn: Turn, earlier: Sequence[Turn], now: datetime, wanted: Sequence[str] = ()) -> None:  # noqa: B027
        """Fill in what a free-text reply told the user, who has to find out the details that are `wanted`."""

    def option_name(self, offer: Offer) -> str:
        """Name an option in a few words, for a user who has to say which of several they take."""
        return ", ".join(offer.facts.values())

    def warm_up(self) -> None:  # noqa: B027
        """Build now whatever would otherwise hold up the first turn that needs it."""

    def wait_with(self, wait: Wait) -> None:  # noqa: B027
        """Let a look-up that asks another machine wait in this way, so that a server's other work goes on."""
