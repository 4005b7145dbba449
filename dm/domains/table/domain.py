"""A table domain: finding rows, and the language around it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any

from numpy.random import Generator
from rapidfuzz import fuzz, process

from dm.domains.table.description import DOMAIN_FILE, Description, TableEntry, blanks, language
from dm.domains.table.keys import by_slot, key_of, merged, words_of
from dm.domains.table.nlg import BLANKS, Nlg
from dm.domains.table.slu import Slu
from dm.errors import InputError, suggest
from dm.files.settings import read_toml, validated
from dm.files.tables import read_tables
from dm.pipeline.acts import Item
from dm.provider import Columns, Tables
from dm.slot_domain import SlotDomain
from dm.slots import ANY, TASK, Offer, Ontology, Query, Slot, Span
from dm.tools import OPTION, WHICH_OPTION, Parameter, Tool

USERS_FILE = "users.toml"
CLOSE_ENOUGH = 85  # percent, for a typed answer
MAX_CHOICES = 30  # a tool lists the values of a slot that has no more than this
_NOT_KNOWN = re.compile(r"(?i)\b(no|not|none|unknown|n/a|\w+n'?t)\b")


class TableDomain(SlotDomain):
    data: Tables

    def __init__(self, description: Description, columns: Mapping[str, Columns], users: Path | None = None) -> None:
        self.description, self.data, self.users, self.credit = description, Tables(columns), users, description.credit
        table_of = {field: table for table in reversed(list(columns)) for field in columns[table]}
        slots = {
            name: Slot(tuple(self.data.index(table_of[name], name)), entry.required, ANY, group=table_of[name])
            for name, entry in description.slots.items()
            if entry.search
        }
        self.ontology = Ontology(f"{description.name} ({', '.join(slots)})", slots, tuple(description.slots))

    @classmethod
    def load(cls, folder: Path) -> "TableDomain":
        if not (path := folder / DOMAIN_FILE).is_file():
            raise InputError(
                f"{folder} has no {DOMAIN_FILE}. The domain is transit, travel, or a folder that "
                "`crowdstage domain new TABLE DIR` has made."
            )
        description = validated(Description, read_toml(path), path)
        return cls.build(description, [_read(folder, entry) for entry in description.tables], folder)

    @classmethod
    def build(cls, description: Description, read: Sequence[tuple[str, Columns]], folder: Path) -> "TableDomain":
        """From the tables as they are in their files."""
        searched = [name for name, entry in description.slots.items() if entry.search]
        tables = {
            name: {
                slot: merged(values) if slot in searched else values
                for slot, values in _with_titles(by_slot(columns), entry).items()
            }
            for entry, (name, columns) in zip(description.tables, read, strict=True)
        }
        if problem := next(_problems(description, tables), None):
            raise InputError(f"{folder / DOMAIN_FILE}: {problem}")
        return cls(description, tables, folder / USERS_FILE)

    @classmethod
    def from_snapshot(cls, snapshot: dict[str, Any]) -> "TableDomain":
        return cls(Description.model_validate(snapshot["description"]), snapshot["tables"])

    def snapshot(self) -> dict[str, Any]:
        slots = {
            name: {"search": entry.search, "required": entry.required} for name, entry in self.description.slots.items()
        }
        description = self.description.model_dump(include={"name", "noun", "tables"}) | {"slots": slots}
        return {"kind": "table", "description": description, "tables": self.data.columns}

    @cached_property
    def slu(self) -> Slu:
        return Slu(self.description, self.ontology, self.data)

    def warm_up(self) -> None:
        _ = self.slu

    def understand(
        self, text: str, system: Sequence[Item], now: datetime, believed: Collection[str] = ()
    ) -> list[Item]:
        return self.slu.understand(text, system)

    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        return Nlg(self.description, self.ontology, rng).say(acts, offer)

    def label(self, slot: str) -> str:
        return self.description.label(slot)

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
                f"{self.label(name)}. Leave it out if the user does not mind.",
                partial(self._value, name),
                slot.values if len(slot.values) <= MAX_CHOICES else (),
            )
            for name, slot in self.ontology.slots.items()
        }
        purpose = f"Find the {self.description.noun} that best matches the user's wishes, with all its details."
        return [Tool("search", purpose, parameters | {OPTION: WHICH_OPTION}, {})]

    def result(self, offer: Offer) -> dict[str, Any]:
        unmet = [slot for slot, value in offer.query.items() if value not in (ANY, offer.found[slot])]
        return {"match": " and ".join(offer.record["titles"]), "unmet": unmet, "details": offer.facts}

    def understand_with_spans(self, text: str, system: Sequence[Item], now: datetime) -> tuple[list[Item], list[Span]]:
        return self.slu.understand(text, system), self.slu.spans(text, system)

    def details_in(self, reply: str, offer: Offer, asked: Collection[str]) -> dict[str, str]:
        """A short value, such as 4 or yes, could turn up by chance: it needs a question, or its slot's name."""
        words = words_of(reply)
        named = {slot for mention in self.slu.lexicon.mentions(words) for slot in mention.slots}
        return {
            slot: fact
            for slot, fact in offer.facts.items()
            if (slot in asked or (fact and (slot in named or len(fact) > 3))) and self.is_right(slot, reply, fact)
        }

    def look_up(self, query: Query, now: datetime) -> Offer:
        """A row of each table. When none matches, the closest is offered, and the reply says so."""
        return self._offer(query, {table: self._closest(table, query)[0] for table in self.data.table_names()})

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        for table, row in offer.record["rows"].items():
            rows = self._closest(table, offer.query)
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

    def _closest(self, table: str, query: Query) -> Sequence[int]:
        """The rows that meet the most of the query, where an earlier slot counts for more than all later ones."""
        rows: Sequence[int] = self.data.matching(table, {})
        for name, slot in self.ontology.slots.items():
            if slot.group == table and name in query:
                rows = self.data.narrowed(table, rows, name, query[name]) or rows
        return rows

    def _offer(self, query: Query, rows: dict[str, int]) -> Offer:
        found = [self.data.row(table, row) for table, row in rows.items()]
        values = {name: value for row in reversed(found) for name, value in row.items()}
        titles = [entry.describe.format_map(row) for entry, row in zip(self.description.tables, found, strict=True)]
        facts = {name: values[name] for name in self.ontology.requestable}
        return Offer(
            query, facts, {"rows": rows, "titles": titles}, {name: values[name] for name in self.ontology.slots}
        )


def _read(folder: Path, entry: TableEntry) -> tuple[str, Columns]:
    tables = read_tables(folder / entry.file, entry.encoding)
    name = entry.name or next(iter(tables))
    if name not in tables:
        raise InputError(f"{folder / entry.file} has no table {name!r}. {suggest(name, tables)}")
    return name, tables[name]


def _with_titles(columns: Columns, entry: TableEntry) -> Columns:
    """A row that an offer could not name, such as a row of units, is left out."""
    titles = [columns[slot] for slot in blanks(entry.describe) if slot in columns]
    has_one = list(map(any, zip(*titles, strict=True)))
    return columns if all(has_one) else {slot: list(compress(values, has_one)) for slot, values in columns.items()}


def _problems(description: Description, tables: Mapping[str, Columns]) -> Iterator[str]:
    fields = {field: values for columns in tables.values() for field, values in columns.items()}
    if len(tables) < len(description.tables):
        yield "two tables have the same name. Rename one of their files."
    if not any(entry.search for entry in description.slots.values()):
        yield "no slot has search = true. Choose at least one that users find rows by."
    templates = [
        ("tables.describe", t.describe, list(c)) for t, c in zip(description.tables, tables.values(), strict=False)
    ]
    for name, entry in description.slots.items():
        if name not in fields:
            yield f"slots.{name} is not a column of the table. {suggest(name, fields)}"
        if entry.search and not any(fields[name]):
            yield f"slots.{name} has no value to search by. Set search = false."
        if entry.required and not entry.search:
            yield f"slots.{name} is required, so it needs search = true."
        values = {key_of(words_of(value)) for value in (ANY, *set(fields[name]))} if entry.synonyms else set()
        for value in entry.synonyms:
            if key_of(words_of(value)) not in values:
                yield f"slots.{name}.synonyms has {value!r}, which is in no row. Write the value as the table does."
        templates += [(f"slots.{name}", text, ["value", "label"]) for text in (entry.phrase, *entry.ask, *entry.tell)]
    for key, wordings in description.replies.items():
        if key not in language()["replies"]:
            yield f"replies.{key} is not a reply. {suggest(key, language()['replies'])}"
        templates += [(f"replies.{key}", text, ["noun", "slots", *BLANKS.get(key, ())]) for text in wordings]
    for act, slot, _ in map(Item.read, description.understanding):
        if slot and slot not in (known := [*description.slots, TASK, "alternative"]):
            yield f"understanding has {act}({slot}), but there is no such slot. {suggest(slot, known)}"
    for where, text, allowed in templates:
        if strange := [blank for blank in blanks(text) if blank not in allowed]:
            yield f"{where} has the blank {strange[0]!r} in {text!r}. {suggest(strange[0], allowed)}"
