"""A table domain: finding rows, and the language around it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

from numpy.random import Generator
from rapidfuzz import fuzz, process

from dm.domain import Flaw
from dm.domains.table.checking import TableChecker
from dm.domains.table.description import Description
from dm.domains.table.keys import key_of, words_of
from dm.domains.table.loading import prepared, read_folder
from dm.domains.table.nlg import TableNlg
from dm.domains.table.rows import TableRows
from dm.domains.table.slu import TableSlu
from dm.domains.table.wordings import plain_wordings
from dm.errors import InputError
from dm.pipeline.acts import Item, ParsedItem
from dm.provider import Columns
from dm.slot_domain import SlotDomain
from dm.slots import NO_BELIEF, Believed, Offer, Query, Span
from dm.tools import OPTION, WHICH_OPTION, Parameter, Tool

USERS_FILE = "users.toml"
CLOSE_ENOUGH = 85  # percent, for a typed answer
MAX_CHOICES = 30  # a tool lists the values of a slot that has no more than this
_NOT_KNOWN = re.compile(r"(?i)\b(no|not|none|unknown|n/a|\w+n'?t)\b")


class TableDomain(TableRows, SlotDomain):
    """A domain whose task is to find a row of a table, or one of each of several."""

    def __init__(self, description: Description, columns: Mapping[str, Columns], users: Path | None = None) -> None:
        super().__init__(description, columns, users)
        self.credit = description.credit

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

    def is_right(self, slot: str, typed: str, told: str) -> bool:
        """Case, spacing, a few words around it and a slip are allowed, but not another number."""
        if not told:
            return bool(_NOT_KNOWN.search(typed))
        if not any(map(str.isalnum, told)):  # $$$ has $$ in it
            return told in re.findall(f"[{re.escape(told)}]+", typed)
        given, wanted = words_of(typed), words_of(told)
        if any(given[at : at + len(wanted)] == wanted for at in range(len(given))):
            return True
        if any("." in word for word in wanted) and not re.search(r"\d[.,]\d", typed):  # 35 is not 3.5
            return False
        same_digits = re.findall(r"\d", key_of(given)) == re.findall(r"\d", key_of(wanted))
        is_number = bool(wanted) and not re.search(r"[a-z]{3}", told.lower()) and any(map(str.isdigit, told))
        return same_digits and (is_number or fuzz.ratio(key_of(given), key_of(wanted)) >= CLOSE_ENOUGH)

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
        return {"match": " and ".join(offer.record["titles"]), "unmet": self.unmet(offer), "details": details}

    def understand_with_spans(self, text: str, system: Sequence[Item], now: datetime) -> tuple[list[Item], list[Span]]:
        parse = self.slu.parse(text, system)
        spans = [Span(item, *span) for item, span, _ in parse if span and item.slot in self.ontology.slots]
        return [parsed.item for parsed in parse], spans

    def details_in(self, reply: str, offer: Offer, asked: Collection[str]) -> dict[str, str]:
        """A short value, such as 4 or yes, could turn up by chance: it needs a question, or its slot's name."""
        words = words_of(reply)
        named = {slot for _, _, phrase in self.slu.lexicon.phrases(words) for slot in phrase.names}
        return {
            slot: fact
            for slot, fact in offer.facts.items()
            if (slot in asked or (fact and (slot in named or len(fact) > 3))) and self.is_right(slot, reply, fact)
        }

    def look_up(self, query: Query, now: datetime) -> Offer:
        """A row of each table. When none matches, the closest is offered, and the reply says so."""
        return self._offer(query, {table: self.closest_rows(table, query)[0] for table in self.data.table_names()})

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        for table, row in offer.record["rows"].items():
            rows = self.closest_rows(table, offer.query)
            at = rows.index(row) + (1 if which == "next" else -1)
            if 0 <= at < len(rows):
                return self._offer(offer.query, offer.record["rows"] | {table: rows[at]})
        return None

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

    def _offer(self, query: Query, rows: dict[str, int]) -> Offer:
        found = [self.data.row(table, row) for table, row in rows.items()]
        values = {name: value for row in reversed(found) for name, value in row.items()}
        titles = [entry.describe.format_map(row) for entry, row in zip(self.description.tables, found, strict=True)]
        facts = {name: values[name] for name in self.ontology.requestable}
        return Offer(
            query, facts, {"rows": rows, "titles": titles}, {name: values[name] for name in self.ontology.slots}
        )
