"""A domain whose tasks are to find something by the values of its slots. It adds an SLU and an NLG to the ontology."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from numpy.random import Generator, default_rng

from dm.domain import Domain, Flaw, Toolbox
from dm.errors import InputError
from dm.look_ups import LookUps
from dm.pipeline.acts import Item, ParsedItem, written
from dm.pipeline.state import GREETING
from dm.replies.passage import Passage
from dm.replies.reading import read_reply
from dm.replies.terms import Detail, Mention
from dm.slots import NO_BELIEF, ActLevelDomain, Believed, Offer, Span
from dm.tools import Tool
from dm.turn import Turn

VALUES_TRIED = 100  # of each slot, by `check`


class SlotDomain(ActLevelDomain, Domain):
    """A slot-filling domain that people can talk to."""

    parts: Sequence[str] = ()  # the kinds of mention that an option needs all of, if it is several things

    @abstractmethod
    def understand(
        self, text: str, system: Sequence[Item], now: datetime, believed: Believed = NO_BELIEF
    ) -> list[Item]:
        """Parse a turn, given the system's last turn and the values believed so far. The least is `null()`."""

    @abstractmethod
    def understand_with_spans(self, text: str, system: Sequence[Item], now: datetime) -> tuple[list[Item], list[Span]]:
        """Parse a turn, and also find, from left to right, the values in it that noise may strike."""

    @abstractmethod
    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        """Put the system's acts into words."""

    @property
    @abstractmethod
    def tools(self) -> Sequence[Tool]:
        """The look-ups that an outside bot can call, the main task's first."""

    def parse(self, text: str, system: Sequence[Item]) -> list[ParsedItem]:
        """Parse a turn outside any dialogue, for the `parse` command."""
        return [ParsedItem(item) for item in self.understand(text, system, self.draw_clock(default_rng(0)))]

    def wordings(self, item: Item) -> list[str]:
        """List plain ways to say an `inform` or a `request`, for a simulated worker's {wording}."""
        name = item.slot.replace("_", " ")
        return [f"what's the {name}?" if item.act == "request" else f"{name} {self.show(item.slot, item.value)}"]

    def check(self) -> Iterator[Flaw]:
        """Try whether each required slot's values are understood as answers, and each detail as a question."""
        now = self.draw_clock(default_rng(0))
        for slot in self.ontology.required:
            values = self.ontology.slots[slot].values
            for value in values[:: 1 + len(values) // VALUES_TRIED]:
                parse = self.understand(text := self.show(slot, value), [Item("request", slot)], now)
                if not any(
                    one.slot == slot and (one.value == value or self.agrees(slot, value, one.value, now))
                    for one in parse
                ):
                    yield Flaw(slot, f'the answer "{text}" gives {written(parse)}.')
        for item in (Item("request", slot) for slot in self.ontology.requestable if slot not in self.ontology.slots):
            for text in self.wordings(item):
                if item not in (parse := self.understand(text, [Item("offer")], now)):
                    yield Flaw(item.slot, f'"{text}" gives {written(parse)}.')

    def label(self, slot: str) -> str:
        """Name a slot, as a card shows it."""
        return slot.capitalize()

    def result(self, offer: Offer) -> dict[str, Any]:
        """Describe an offer to a bot. The result has `details`: each fact as people read it."""
        return {"details": offer.facts}

    @cached_property
    def details(self) -> Mapping[str, Detail]:
        """What each slot that users can ask about is like, so that a reply can be read and an answer marked."""
        return {slot: Detail([self.label(slot)]) for slot in self.ontology.requestable}

    @abstractmethod
    def mentions(self, passage: Passage, offers: Sequence[Offer], now: datetime) -> Iterable[Mention]:
        """Find the words that point to any of some offers on one topic, and those that point to an invented one."""

    def greeting(self, now: datetime, rng: Generator) -> str:
        return self.say([GREETING], None, now, rng)

    def toolbox(self, now: datetime, earlier: Sequence[Turn]) -> Toolbox:
        return LookUps(self, now)

    def read_reply(self, turn: Turn, earlier: Sequence[Turn], now: datetime, wanted: Sequence[str] = ()) -> None:
        read_reply(self, turn, earlier, now, wanted)


def with_slots(domain: Domain, what: str, fix: str) -> SlotDomain:
    """Give the domain back if it has slots, and otherwise refuse `what` needs them."""
    if not isinstance(domain, SlotDomain):
        raise InputError(f"{what} needs slots, and this domain has none. {fix}")
    return domain
