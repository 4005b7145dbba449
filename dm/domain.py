"""What the dialogue manager has to know about a domain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Protocol

Query = dict[str, str]  # slot -> value


class Slot(NamedTuple):
    values: Sequence[str]  # what the noise may turn a value into
    required: bool = False
    default: str = ""  # what a query that leaves the slot out means
    rival: str = ""  # a slot that a new value of this one replaces
    topic: bool = False  # says what the dialogue is about; only its default can be looked up


@dataclass(frozen=True)
class Ontology:
    slots: Mapping[str, Slot]
    requestable: tuple[str, ...]
    either_way: tuple[str, ...] = ()  # details that stay the same when the required slots swap values
    # The thesis's own manager: it expects one goal, and so never forgets a value that it has offered.
    thesis_rules: bool = False

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(name for name, slot in self.slots.items() if slot.required)


@dataclass(frozen=True)
class Offer:
    query: Query  # what was looked up: the judge compares this with the goal
    facts: dict[str, str]  # the answer for each requestable slot
    record: dict[str, Any] = field(default_factory=dict)  # the domain's own description of what it found


class Domain(Protocol):
    @property
    def ontology(self) -> Ontology: ...

    def look_up(self, query: Query, now: datetime) -> Offer | None:
        """The best match for `query`, if there is one."""

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        """Another match for the same query: the next, the previous, and so on."""

    def is_ambiguous(self, slot: str, value: str) -> bool:
        """Whether `value` names several things, so that the user has to choose."""
