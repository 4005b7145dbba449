"""A table domain: finding rows, and the language around it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from numpy.random import Generator
from rapidfuzz import process

from dm.domain import Flaw
from dm.domains.table.checking import TableChecker
from dm.domains.table.description import Description
from dm.domains.table.loading import prepared, read_folder
from dm.domains.table.mentions import RowFinder, detail_of
from dm.domains.table.nlg import TableNlg
from dm.domains.table.rows import TableRows
from dm.domains.table.slu import TableSlu
from dm.domains.table.wordings import plain_wordings
from dm.errors import InputError
from dm.pipeline.acts import Item, ParsedItem
from dm.provider import Columns
from dm.replies.passage import Passage
from dm.replies.terms import Detail, Mention
from dm.slot_domain import SlotDomain
from dm.slots import NO_BELIEF, Believed, Offer, Span
from dm.tools import OPTION, WHICH_OPTION, Parameter, Tool

USERS_FILE = "users.toml"
MAX_CHOICES = 30  # a tool lists the values of a slot that has no more than this


class TableDomain(TableRows, SlotDomain):
    """A domain whose task is to find a row of a table, or one of each of several."""

    def __init__(self, description: Description, columns: Mapping[str, Columns], users: Path | None = None) -> None:
        super().__init__(description, columns, users)
        self.credit, self.parts = description.credit, self.data.table_names()

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder that has a domain.toml."""
        description, tables = read_folder(folder)
        return cls(description, prepared(description, tables, folder), folder / USERS_FILE)

    def snapshot(self) -> dict[str, Any]:
        slots = {
            name: entry.model_dump(include={"type", "unit", "bound"}, exclude_defaults=True)
            | {"search": entry.search, "required": entry.required}
            for name, entry in self.description.slots.items()
        }
        description = self.description.model_dump(include={"name", "noun", "tables"}) | {"slots": slots}
        return {"kind": "table", "description": description, "tables": self.data.columns}

    def check(self) -> Iterator[Flaw]:
        return TableChecker(self, self.slu).flaws()

    @cached_property
    def slu(self) -> TableSlu:
        """The SLU, which is built when it is first needed."""
        return TableSlu(self)

    def warm_up(self) -> None:
        self.slu.warm_up()

    def understand(
        self, text: str, system: Sequence[Item], now: datetime, believed: Believed = NO_BELIEF
    ) -> list[Item]:
        return self.slu.understand(text, system)

    def parse(self, text: str, system: Sequence[Item]) -> list[ParsedItem]:
        return self.slu.parse(text, system)

    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        return TableNlg(self, rng).say(acts, offer)

    def label(self, slot: str) -> str:
        return self.description.label(slot)

    def wordings(self, item: Item) -> list[str]:
        return plain_wordings(self, item)

    @cached_property
    def tools(self) -> Sequence[Tool]:
        parameters = {
            name: Parameter(
                f"{self.label(name)}{self._bound_example(name)}. Leave it out if the user does not mind.",
                partial(self._value, name),
                slot.values if len(slot.values) <= MAX_CHOICES and not self.columns[name].entry.bound else (),
            )
            for name, slot in self.ontology.slots.items()
        }
        purpose = f"Find the {self.description.noun} that best matches the user's wishes, with all its details."
        return [Tool("search", purpose, parameters | {OPTION: WHICH_OPTION}, {})]

    def result(self, offer: Offer) -> dict[str, Any]:
        details = {slot: self.show(slot, fact) for slot, fact in offer.facts.items()}
        return {"match": self.option_name(offer), "unmet": self.unmet(offer), "details": details}

    def understand_with_spans(self, text: str, system: Sequence[Item], now: datetime) -> tuple[list[Item], list[Span]]:
        parse = self.slu.parse(text, system)
        spans = [Span(item, *span) for item, span, _ in parse if span and item.slot in self.ontology.slots]
        return [parsed.item for parsed in parse], spans

    @cached_property
    def details(self) -> Mapping[str, Detail]:
        return {slot: detail_of(self, slot) for slot in self.ontology.requestable}

    def mentions(self, passage: Passage, offers: Sequence[Offer], now: datetime) -> Iterable[Mention]:
        return RowFinder(self, self.details, passage, offers).mentions()

    def option_name(self, offer: Offer) -> str:
        return " and ".join(offer.record["titles"])

    def _value(self, slot: str, text: str, _now: datetime) -> str:
        """A tool's argument is read as the answer to a question, so synonyms and slips are understood."""
        values = self.ontology.slots[slot].values
        items = self.slu.understand(text, [Item("request", slot)])
        understood = [item.value for item in items if item[:2] == ("inform", slot) and item.value]
        if text in values or len(understood) == 1:
            return text if text in values else understood[0]
        closest = [value for value, _, _ in process.extract(text, values, limit=MAX_CHOICES)]
        raise InputError(f"No {self.description.noun} has the {slot} {text!r}. Some that exist: {'; '.join(closest)}.")

    def _bound_example(self, slot: str) -> str:
        column = self.columns[slot]
        return f", such as {column.bound_around(column.choices[0])!r}" if column.entry.bound else ""
