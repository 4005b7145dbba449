"""The User: a card and the transcript go in; a message, or the end of the stage, comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from numpy.random import Generator

from dm.domain import Domain
from simulator.dialogue.record import Dialogue
from simulator.metadata.schema import Metadata


class View(NamedTuple):
    """What a user has before them."""

    card: Mapping[str, Any]  # as the worker's page gets it
    transcript: Sequence[Mapping[str, str]]
    can_finish: bool
    can_give_up: bool
    # For a user that cannot read English: the card as values, and the replies as acts. It reads nothing else there.
    record: Dialogue
    options: Sequence[str] = ()  # to choose from as the stage ends, if the chat leaves it open which one stands
    stage: int = 1
    turns: int = 0  # in this stage
    longest_message: int = 500  # characters


class EndStage(NamedTuple):
    """A user's decision to move on, with "I have it" or "Give up"."""

    found: bool
    answer: Mapping[str, str] = {}  # to what the card asks, by slot
    option: int | None = None  # of `View.options`, from 1; 0 for none of them


class FormField(NamedTuple):
    """A question on the page: one of the survey's, or a detail that the card asks for."""

    name: str
    label: str
    choices: Sequence[str] = ()  # with none, the answer is typed


@dataclass(frozen=True)
class UserTurn:
    """What a researcher's function is given, to play the worker. docs/simulated-users.md describes it."""

    card: Mapping[str, Any]
    transcript: Sequence[Mapping[str, str]]
    text: str  # the system's last words
    stage: int
    turns: int  # in this stage
    can_finish: bool
    can_give_up: bool
    questions: Sequence[FormField]  # if there are any, their answers are due in place of a message
    persona: str
    messages: Sequence[dict[str, Any]]  # all of this as a chat completions request would have it
    rng: Generator


class Spoiled(Exception):
    """A simulated user has gone wrong, so that its dialogue says nothing of the system."""

    def __init__(self, kind: Literal["failure", "loop", "role"], reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class User(Protocol):
    """One simulated person, through all of their tasks. A real one does the same on the worker's page."""

    def move(self, view: View) -> str | EndStage:
        """Type the next message, or end the stage. It may raise `Spoiled`."""


@runtime_checkable
class Respondent(Protocol):
    """A user that has opinions. Any other answers the survey at random."""

    def fill_in(self, view: View, fields: Sequence[FormField]) -> dict[str, str]:
        """Answer as many of the questions as it can, by name. It may raise `Spoiled`."""


MakeUser = Callable[[Domain, Metadata, Generator], User]
