"""The User: a card and the transcript go in; a message, or the end of the stage, comes out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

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


class EndStage(NamedTuple):
    """A user's decision to move on, with "I have it" or "Give up"."""

    found: bool
    answer: Mapping[str, str] = {}  # to what the card asks, by slot
    option: int | None = None  # of `View.options`, from 1; 0 for none of them


class User(Protocol):
    """One simulated person, through all of their tasks. A real one does the same on the worker's page."""

    def move(self, view: View) -> str | EndStage:
        """Type the next message, or end the stage."""


MakeUser = Callable[[Domain, Metadata, Generator], User]
