"""Slots, offers, and a slot-filling domain at act level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.random import Generator

from dm.pipeline.acts import Item
from dm.provider import Provider

if TYPE_CHECKING:
    from dm.pipeline.manager import Manager

Query = dict[str, str]  # slot -> value
Believed = Mapping[str, Mapping[str, float]]  # slot -> value -> probability

NO_BELIEF: Believed = {}
ANY = "any"
TASK = "task"  # the slot that says what the user has come for


class Slot(NamedTuple):
    """Something that a user can search by, with its values."""

    values: Sequence[str]  # what the noise may turn a value into
    required: bool = False
    default: str = ""  # what a query that leaves the slot out means
    assumed: bool = False  # a goal that leaves the slot out means the default too, where others are left free
    rival: str = ""  # a slot that a new value of this one replaces
    form_of: str = ""  # a slot that this one says in another way
    group: str = ""  # the part of the goal that it belongs to, if the goal has several


@dataclass(frozen=True, eq=False)
class Ontology:
    """A domain's `slots`, the details that can be asked about, and its side tasks. A policy is given it at each turn.

    Example:
        missing = [slot for slot in ontology.required if not belief.best(slot)[0]]
    """

    name: str  # a saved policy runs only on the ontology of this name
    slots: Mapping[str, Slot]
    requestable: tuple[str, ...] = ()
    asides: Mapping[str, "Ontology"] = field(default_factory=dict)  # other tasks, which leave the main offer standing

    @cached_property
    def required(self) -> tuple[str, ...]:
        """The slots without which nothing can be looked up."""
        return tuple(name for name, slot in self.slots.items() if slot.required)

    @cached_property
    def searchable(self) -> tuple[str, ...]:
        """The slots of a query for the main task."""
        elsewhere = {TASK, *(slot for aside in self.asides.values() for slot in aside.required)}
        return tuple(name for name in self.slots if name not in elsewhere)

    @cached_property
    def every_slot(self) -> Mapping[str, Slot]:
        """All slots, including those of side tasks such as the weather."""
        return {name: slot for part in (*self.asides.values(), self) for name, slot in part.slots.items()}


@dataclass(frozen=True)
class Offer:
    """A match that a look-up found, which the system can present."""

    query: Query  # what was looked up: the judge compares this with the goal
    facts: dict[str, str]  # the answer for each requestable slot
    record: dict[str, Any] = field(default_factory=dict)  # the domain's own description of what it found
    found: Query = field(default_factory=dict)  # the match's own values, which outrank the query's for the judge


class Span(NamedTuple):
    """Where a turn gives a slot's value."""

    item: Item
    start: int  # in characters
    end: int
    wording: str = "{}"  # how another value would be written in its place


@dataclass(eq=False)
class ActLevelDomain:
    """A domain at act level. Here every query finds a match at once, which is all that simulation needs."""

    ontology: Ontology
    data: Provider  # what goals are drawn from
    users: Path | None = None  # the file that describes its goals, stages and users
    manager: "type[Manager] | None" = None  # a dialogue manager with rules of the domain's own

    def look_up(self, query: Query, now: datetime) -> Offer | None:
        """Find the best match for `query`, if there is one."""
        return Offer(query, dict.fromkeys(self.ontology.requestable, "?"))

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        """Find another match for the same query: the next, the previous, and so on."""
        return offer

    def is_ambiguous(self, slot: str, value: str) -> bool:
        """Whether `value` names several things, so that the user has to choose."""
        return False

    def agrees(self, slot: str, wanted: str, given: str, now: datetime) -> bool:
        """Whether two values that are written differently mean the same."""
        return False

    def show(self, slot: str, value: str) -> str:
        """Write a value as people read and say it."""
        return value

    def draw_clock(self, rng: Generator) -> datetime:
        """Draw the day and time of a new task's story."""
        return datetime(2026, 10, 20, 12)

    def fit(self, goal: Query, earlier: Sequence[Query], now: datetime, rng: Generator) -> Query | None:
        """Make a drawn goal suit its story. None means that it cannot be solved, or is too like an earlier one."""
        return None if any(other.items() <= goal.items() for other in earlier) else goal
