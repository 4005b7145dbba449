"""A slot's values, by their type: how they are shown, compared, and turned into bounds."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import ceil, floor, inf, log10, nan

import numpy as np
from numpy.typing import NDArray

from dm.domains.table.cells import guess_type, parts_of, read_cell, sample_of
from dm.domains.table.description import SlotEntry
from dm.domains.table.keys import text_key
from dm.values.comparing import RELATIONS, read_bound, relation_for
from dm.values.reading import Value, read_as, read_value
from dm.values.showing import show_value, with_unit
from dm.values.units import SPELLINGS

ORDERED = ("number", "time", "date")


class TypedColumn:
    """One slot's column. If users do not search by it, only a sample of its values is read."""

    def __init__(self, entry: SlotEntry, cells: Sequence[str]) -> None:
        self.entry, self._cells = entry, cells

    @cached_property
    def distinct(self) -> list[str]:
        """The different cells, in the table's order."""
        return list(filter(None, dict.fromkeys(self._cells))) if self.entry.search else sample_of(self._cells)

    @cached_property
    def type(self) -> str:
        """The slot's `type`, or else a guess. Cells are lists only if the slot says so."""
        return self.entry.type or guess_type(self.distinct).replace("list", "text")

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """The values that a user can ask for."""
        if self.entry.type != "list":
            return tuple(self.distinct)
        return tuple({text_key(part): part for cell in self.distinct for part in parts_of(cell)}.values())

    @cached_property
    def keys(self) -> frozenset[str]:
        """The keys of the values that a user can ask for, if the slot is searched."""
        return frozenset(map(text_key, self.choices) if self.entry.search else ())

    @cached_property
    def unit(self) -> str:
        """The slot's `unit`, or else the commonest in its cells."""
        units = Counter(value.unit for value in map(read_value, sample_of(self.distinct)) if value and value.unit)
        return SPELLINGS.get(self.entry.unit.lower(), self.entry.unit) or max(units, key=units.__getitem__, default="")

    @cached_property
    def amounts(self) -> dict[str, float]:
        """Each cell that is a number, time or date, as an amount of the column's unit."""
        values = {cell: self._read(cell) for cell in self.distinct} if self.type in ORDERED else {}
        return {cell: value.amount for cell, value in values.items() if value}

    @cached_property
    def cell_of(self) -> dict[float, str]:
        """How the table writes each amount."""
        return {amount: cell for cell, amount in reversed(self.amounts.items())}

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least amount and the greatest."""
        return min(self.cell_of, default=0), max(self.cell_of, default=0)

    @cached_property
    def has_twelve_hours(self) -> bool:
        """Whether its times have AM and PM."""
        return any("m" in cell.lower() for cell in self.amounts)

    def is_a_span(self, cell: str) -> bool:
        """Whether it is one of the column's spans of time, which only an equal span meets."""
        return self.type == "time" and cell in self.amounts and not read_value(cell)

    def show(self, cell: str) -> str:
        """A cell as people read it: with the slot's unit, and with a date's month in words."""
        value = read_value(cell) if self.entry.type in ORDERED else None
        if value and value.kind == "date" and cell[:4].isdigit():
            return show_value(value)
        return with_unit(cell, self.unit) if value and self.entry.unit and not value.unit else cell

    def write(self, value: Value, relation: str = "") -> str:
        """A value as the table writes it; or, with a relation such as "under", a bound."""
        shown = show_value(
            value._replace(unit=self.unit if self.unit in SPELLINGS.values() else ""), self.has_twelve_hours
        )
        return f"{relation} {shown}" if relation else self.cell_of.get(value.amount, shown)

    def write_range(self, low: Value, high: Value) -> str:
        """A bound with two limits."""
        return f"{self.write(low, 'between')} {self.write(high, 'and')}"

    def rewrite(self, text: str) -> str:
        """A bound, with its limits written as the column's values are."""
        low, high, is_inclusive = read_bound(text) or (None, None, False)
        if not (limit := low or high):
            return text
        if low and high:
            return self.write_range(low, high)
        return self.write(limit, relation_for(bool(high), is_inclusive, is_in_time=self.type != "number"))

    def accepts(self, wanted: str, given: str) -> bool:
        """Whether a cell is what is wanted: the same value, within a bound, or a list that has it."""
        if self.entry.type == "list":
            return text_key(wanted) in map(text_key, parts_of(given))
        if self.type not in ORDERED or self.is_a_span(wanted):
            return wanted == given
        bound, value = read_bound(wanted), self._read(given)
        if bound:
            return bound.holds(value) if value else (other := read_bound(given)) is not None and other[:2] == bound[:2]
        return wanted == given or bool(value and (goal := self._read(wanted)) and goal.amount == value.amount)

    def within_or_nearest(self, rows: Sequence[int], wanted: str) -> list[int]:
        """Those of `rows` that meet a value or a bound; or else those that miss it by the least."""
        if self.is_a_span(wanted) and (equal := [row for row in rows if self._cells[row] == wanted]):
            return equal
        amounts, (low, high, is_inclusive) = self._by_row[np.asarray(rows)], self._limits(wanted)
        misses = np.maximum(low - amounts, amounts - high)  # below 0 inside the limits, and NaN for a cell in words
        is_within = misses <= 0 if is_inclusive else misses < 0
        chosen = is_within if is_within.any() else misses == np.fmin.reduce(misses)
        return np.asarray(rows)[chosen].tolist()  # type: ignore[no-any-return]

    def nearest_first(self, rows: Sequence[int], wanted: str) -> list[int]:
        """The rows in order of their distance from a value, or from the nearer limit of a bound."""
        amounts, (low, high, _) = self._by_row[np.asarray(rows)], self._limits(wanted)
        distances = np.minimum(abs(amounts - low), abs(amounts - high))
        return np.asarray(rows)[np.argsort(distances, kind="stable")].tolist()  # type: ignore[no-any-return]

    @cached_property
    def _by_row(self) -> NDArray[np.float64]:
        return np.array([self.amounts.get(cell, nan) for cell in self._cells])

    def _limits(self, wanted: str) -> tuple[float, float, bool]:
        """The least and the greatest amount that a wish allows, and whether it allows those themselves."""
        if not (bound := read_bound(wanted)):
            return (amount := self._amount(read_cell(wanted))), amount, True
        low = self._amount(bound.low) if bound.low else -inf
        high = self._amount(bound.high) if bound.high else inf
        return low, high, bound.is_inclusive

    def _amount(self, value: Value | None) -> float:
        alike = read_as(value, value.kind, self.unit) if value and value.kind == self.type else None
        return alike.amount if alike else nan

    def bound_around(self, cell: str) -> str:
        """The slot's `bound` at a round limit that the cell is within, as "under $1,000" is for $899."""
        if not (self.entry.bound and (value := self._read(cell))):
            return cell
        is_upper, is_inclusive = RELATIONS[self.entry.bound]
        if value.kind == "date":
            return self.write(value, relation_for(is_upper, True, is_in_time=True))
        step = self._step(value.amount) * (1 if is_upper else -1)
        limits = [round((ceil(round(value.amount / step, 6)) + more) * step, 6) for more in range(3)]
        if not is_inclusive:  # nobody should have to wonder whether a row at the very limit counts
            limits = [limit for limit in limits if limit not in self.cell_of] or limits[1:]
        if limits[0] <= 0 <= value.amount or (value.kind == "time" and limits[0] >= 24 * 60):
            return self.write(value, relation_for(is_upper, True, is_in_time=value.kind == "time"))
        return self.write(value._replace(amount=limits[0]), self.entry.bound)

    def _step(self, amount: float) -> float:
        if self.type == "time":
            return 30
        low, high = self.extremes
        rough = min((high - low) / 5, abs(amount) / 2) or 1
        power = 10.0 ** floor(log10(rough))
        step = 5 * power if 5 * power <= rough else power
        return max(step, 1) if float(amount).is_integer() else step

    def _read(self, cell: str) -> Value | None:
        value = read_cell(cell)
        return read_as(value, value.kind, self.unit) if value and value.kind == self.type else None
