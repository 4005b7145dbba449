"""A table domain at act level: its slots, which rows meet a wish, and the goals that can be set."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dm.chance import pick
from dm.domains.table.description import Description
from dm.domains.table.typed_column import ORDERED, TypedColumn
from dm.provider import Columns, Tables
from dm.slots import ANY, ActLevelDomain, Offer, Ontology, Query, Slot

REMEMBERED = 2**14  # look-ups, since a simulation makes the same ones again and again


class TableRows(ActLevelDomain):
    """The rows of a table domain, and how their values compare with what a user wants."""

    data: Tables

    def __init__(self, description: Description, columns: Mapping[str, Columns], users: Path | None = None) -> None:
        self.description = description
        self.data = Tables(columns)
        self.users = users
        table_of = {field: table for table in reversed(list(columns)) for field in columns[table]}
        entries = description.slots
        self.columns = {name: TypedColumn(entry, columns[table_of[name]][name]) for name, entry in entries.items()}
        slots = {
            name: Slot(self.columns[name].choices, entry.required, ANY, group=table_of[name])
            for name, entry in entries.items()
            if entry.search
        }
        self.ontology = Ontology(f"{description.name} ({', '.join(slots)})", slots, tuple(entries))
        self._slots_of = {table: [name for name in slots if table_of[name] == table] for table in columns}
        self._closest: dict[tuple[str | None, ...], int] = {}  # by table and wishes
        self._described: dict[tuple[int, ...], tuple[Query, dict[str, Any], Query]] = {}  # by rows

    @staticmethod
    def from_snapshot(snapshot: dict[str, Any]) -> "TableRows":
        """Rebuild the rows from what a log keeps of their domain."""
        return TableRows(Description.model_validate(snapshot["description"]), snapshot["tables"])

    def agrees(self, slot: str, wanted: str, given: str, now: datetime) -> bool:
        """Whether `given` is the value wanted, is within it if that is a bound, or is a list that has it."""
        return slot in self.columns and self.columns[slot].accepts(wanted, given)

    def show(self, slot: str, value: str) -> str:
        """A value as people read it, with its unit."""
        return self.columns[slot].show(value) if slot in self.columns else value

    def fit(self, goal: Query, earlier: Sequence[Query], now: datetime, rng: Generator) -> Query | None:
        """Turn the cells that were drawn into wishes: a bound where the slot has one, and one value of a list."""
        return super().fit({slot: self._wish(slot, cell, rng) for slot, cell in goal.items()}, earlier, now, rng)

    def look_up(self, query: Query, now: datetime) -> Offer:
        """A row of each table. When none matches, the closest is offered, and the reply says so."""
        return self._offer(query, tuple([self._closest_row(table, query) for table in self._slots_of]))

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        """The row after the offer's, or before it, in the first table that has one."""
        for table, row in offer.record["rows"].items():
            rows = self.closest_rows(table, offer.query)
            at = rows.index(row) + (1 if which == "next" else -1)
            if 0 <= at < len(rows):
                numbers = offer.record["rows"] | {table: rows[at]}
                return self._offer(offer.query, tuple(numbers[name] for name in self._slots_of))
        return None

    def unmet(self, offer: Offer) -> list[str]:
        """The slots of an offer's query that its rows do not meet."""
        wishes = ((slot, wanted) for slot, wanted in offer.query.items() if wanted != ANY)
        return [slot for slot, wanted in wishes if not self.columns[slot].accepts(wanted, offer.found[slot])]

    def closest_rows(self, table: str, query: Query) -> Sequence[int]:
        """The rows that meet the most of the query, where an earlier slot counts for more than all later ones."""
        rows: Sequence[int] = self.data.matching(table, {})
        wishes = {
            name: query[name] for name, slot in self.ontology.slots.items() if slot.group == table and name in query
        }
        for name, wanted in wishes.items():
            rows = rows if wanted == ANY else self._narrowed(table, rows, name, wanted) or rows
        for name, wanted in reversed(wishes.items()):
            if self.columns[name].type == "time" and wanted != ANY:  # the first train after five, not the last
                rows = self.columns[name].nearest_first(rows, wanted)
        return rows

    def _closest_row(self, table: str, query: Query) -> int:
        if (key := (table, *map(query.get, self._slots_of[table]))) not in self._closest:
            if len(self._closest) > REMEMBERED:
                self._closest.clear()
            self._closest[key] = self.closest_rows(table, query)[0]
        return self._closest[key]

    def _offer(self, query: Query, rows: tuple[int, ...]) -> Offer:
        if rows not in self._described:
            self._described[rows] = self._describe(rows)
        return Offer(query, *self._described[rows])

    def _describe(self, numbers: tuple[int, ...]) -> tuple[dict[str, str], dict[str, Any], Query]:
        """Give the `facts`, `record` and `found` of the offer of these rows, one from each table."""
        rows = dict(zip(self._slots_of, numbers, strict=True))
        found = [self.data.row(table, row) for table, row in rows.items()]
        values = {name: value for row in reversed(found) for name, value in row.items()}
        titles = [entry.describe.format_map(row) for entry, row in zip(self.description.tables, found, strict=True)]
        facts = {name: values[name] for name in self.ontology.requestable}
        return facts, {"rows": rows, "titles": titles}, {name: values[name] for name in self.ontology.slots}

    def _narrowed(self, table: str, rows: Sequence[int], slot: str, wanted: str) -> Sequence[int]:
        """Those of `rows` that meet a wish; or, of an ordered slot, those that come nearest to it."""
        column, cells = self.columns[slot], self.data.columns[table][slot]
        if column.entry.type == "list":
            good = {cell for cell in column.distinct if column.accepts(wanted, cell)}
            return [row for row in rows if cells[row] in good]
        nearest = column.within_or_nearest(rows, wanted) if column.type in ORDERED else []
        return nearest or self.data.narrowed(table, rows, slot, wanted)

    def _wish(self, slot: str, cell: str, rng: Generator) -> str:
        if not (column := self.columns.get(slot)):
            return cell
        if column.entry.type == "list":
            return pick(rng, [choice for choice in column.choices if column.accepts(choice, cell)] or [cell])
        return column.bound_around(cell)
