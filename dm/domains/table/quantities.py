"""What a number, time or date in a turn would mean as one slot's value, and how well it suits that slot."""

import re
from typing import NamedTuple

from dm.domains.table.typed_column import TypedColumn
from dm.domains.table.utterance import Term, Utterance
from dm.values.comparing import RELATIONS, relation_for
from dm.values.reading import NOON, Value, read_as
from dm.values.units import CURRENCIES, UNITS

SAME_KIND, OTHER_UNIT = 3, -4  # fits: the first is enough by itself, and the second needs the slot's name
EARLIEST = 7 * 60  # "at 5" is in the afternoon, if the table has both
# A column with no unit takes amounts of this dimension, if its slot has one of these words.
_WORDS_FOR = {
    "money": {"price", "cost", "salary"},
    "duration": {"duration", "how long"},
    "length": {"distance", "how far", "height"},
    "mass": {"weight", "weigh"},
    "months": {"age", "how old", "experience"},
}
_ORDINAL = re.compile(r"(?i)(\dst|nd|rd|th)$")


class Limit(NamedTuple):
    """How a turn limits a value: from above or below, and whether the value itself will do."""

    is_upper: bool
    is_inclusive: bool

    @property
    def opposite(self) -> "Limit":
        """The limit that allows everything else: "not over 5" is "at most 5"."""
        return Limit(not self.is_upper, not self.is_inclusive)


class QuantityReading(NamedTuple):
    """A quantity as a slot's value. The higher its fit, the less it needs the slot's name beside it."""

    value: str
    fit: float
    is_denied: bool = False


def limit_of(term: Term, utterance: Utterance) -> Limit | None:
    """The "under" or "or more" that goes with a quantity."""
    is_a_number = term.quantity is not None and term.quantity.kind == "number"
    for name in ("under", "over", "at most", "at least", "by", *(() if is_a_number else ("from",))):
        if utterance.has(name, term):
            return Limit(*RELATIONS[name])
    return None


def read_quantity(term: Term, slot: str, column: TypedColumn, utterance: Utterance) -> QuantityReading | None:
    """Read a term's quantity as this slot's value; None if it cannot be that."""
    assert term.quantity
    quantity = term.quantity._replace(unit=term.quantity.unit or (term.up_to.unit if term.up_to else ""))
    if _is_a_year(quantity, column):
        return _read_year(quantity, term, column, utterance)
    if not (converted := _converted(quantity, term, slot, column, utterance)):
        return None
    (value, fit), (low, high) = converted, column.extremes
    if value.kind == "number" and 10 * value.amount < low and 1000 * value.amount <= 2 * high:  # 30.000, or 30 for 30k
        value, fit = value._replace(amount=1000 * value.amount), fit - 1
    limit = limit_of(term, utterance)
    fit += _fit_of_amount(value, column, limit, is_limited=bool(limit or term.up_to), has_unit=bool(quantity.unit))

    if term.up_to and column.is_a_span(span := column.write(value)):
        return QuantityReading(span, fit)
    if term.up_to and (other := _converted(term.up_to, term, slot, column, utterance)):
        return QuantityReading(column.write_range(*sorted((value, other[0]))), fit + 0.5)
    usual = _usual_limit(column)
    if limit and limit.is_inclusive and not usual and ("max" if limit.is_upper else "min") in slot.split("_"):
        limit, fit = None, fit + 1  # "max 4 players" is the value of a column called Max players
    if limit and utterance.has("negated", term):
        if (slot, shown := _written(value, limit, column)) in utterance.shown:
            return QuantityReading(shown, fit, is_denied=True)
        limit = limit.opposite
    is_denied = not limit and utterance.has("denial", term)
    if usual and not is_denied and (not limit or (value.kind == "time" and utterance.has("at least", term))):
        limit = Limit(usual.is_upper, is_inclusive=True)
    return QuantityReading(_written(value, limit, column), fit, is_denied)


def _is_a_year(quantity: Value, column: TypedColumn) -> bool:
    """Whether a bare number is among the years of a column of dates, if it has more than one."""
    first, last = (day // 10_000 for day in column.extremes)
    is_whole = quantity.kind == "number" and not quantity.unit and not quantity.amount % 1
    return column.type == "date" and is_whole and 0 < first < last and first <= quantity.amount <= last


def _read_year(year: Value, term: Term, column: TypedColumn, utterance: Utterance) -> QuantityReading:
    """A year is all of its days, so "after 1975" is after its last. If the table has only one of them, it is that."""
    years = [year, term.up_to] if term.up_to and _is_a_year(term.up_to, column) else [year]
    first, last = Value("date", 10_000 * min(years).amount + 101), Value("date", 10_000 * max(years).amount + 1231)
    limit, a_cell = limit_of(term, utterance), Value("date", column.extremes[0])  # it fits as well as any cell does
    fit = _fit_of_amount(a_cell, column, limit, is_limited=bool(limit or term.up_to), has_unit=False)
    if limit:
        limit = limit.opposite if utterance.has("negated", term) else limit
        return QuantityReading(_written(last if limit.is_upper == limit.is_inclusive else first, limit, column), fit)
    cells = [cell for day, cell in column.cell_of.items() if first.amount <= day <= last.amount]
    value = cells[0] if len(cells) == 1 else column.write_range(first, last)
    return QuantityReading(value, fit, is_denied=utterance.has("denial", term))


def _usual_limit(column: TypedColumn) -> Limit | None:
    return Limit(*RELATIONS[column.entry.bound]) if column.entry.bound else None


def _fit_of_amount(value: Value, column: TypedColumn, limit: Limit | None, is_limited: bool, has_unit: bool) -> float:
    """How far an amount looks like one of the column's, and its limit like the one that people put on it."""
    (low, high), usual, fit = column.extremes, _usual_limit(column), 0.0
    is_near = low - 0.75 * abs(low) <= value.amount <= high + 3 * abs(high)
    if value.amount in column.cell_of and not (limit and usual and value.kind == "time"):  # any time can be a limit
        fit += 2.75 if value.amount > 12 else 2  # a small number could count anything
    elif low <= value.amount <= high:
        fit += 1.5 if usual else 0.5
    elif value.kind == "number" and not (has_unit or is_near):
        fit -= 2 if limit else 4
    if column.entry.search:
        fit += 1.5 if is_limited else 0.25
    if is_limited and is_near:
        fit += 0.75
    if limit and usual and limit.is_upper == usual.is_upper:
        fit += 1 if value.kind == "time" else 0.75
    return fit


def _converted(
    quantity: Value, term: Term, slot: str, column: TypedColumn, utterance: Utterance
) -> tuple[Value, float] | None:
    """The quantity in the column's type and unit, and how far its own type and unit speak for that."""
    if column.type == "time" and (time := read_as(quantity, "time")):
        time = _half_of_day(time, column, is_bare=quantity.kind != "time" or column.has_twelve_hours)
        if quantity.kind == "time" or utterance.has("clock", term):
            return time, SAME_KIND
        return time, -1 if len(utterance.terms) > 1 else -1.5
    if column.type == "date":
        return _date(quantity, column, is_ordinal=bool(_ORDINAL.search(utterance.typed(term))))
    return _number(quantity, term, slot, column) if column.type == quantity.kind == "number" else None


def _number(quantity: Value, term: Term, slot: str, column: TypedColumn) -> tuple[Value, float]:
    if not quantity.unit:
        return quantity._replace(unit=column.unit), 0
    if column.unit and (converted := read_as(quantity, "number", column.unit)):
        return converted, SAME_KIND + 0.5 * (quantity.unit == column.unit)
    dimension = "money" if quantity.unit in CURRENCIES else UNITS[quantity.unit].dimension
    if not column.unit:
        is_its_unit = slot in term.names or not _WORDS_FOR.get(dimension, set()).isdisjoint([*column.entry.words, slot])
        if quantity.unit == "hours" and column.extremes[1] > 24:  # so the column is in minutes
            quantity = quantity._replace(amount=60 * quantity.amount)
    elif dimension == "money":  # people in a hurry type their own currency
        is_its_unit = column.unit in CURRENCIES
    else:  # the g of "64g"
        is_its_unit = column.unit.lower().startswith(quantity.unit)
    return quantity._replace(unit=column.unit), SAME_KIND if is_its_unit else OTHER_UNIT


def _half_of_day(time: Value, column: TypedColumn, is_bare: bool) -> Value:
    low, high = column.extremes

    def likelihood(minutes: float) -> tuple[bool, bool]:
        is_usual = EARLIEST <= minutes < EARLIEST + NOON
        return low - 60 <= minutes <= high + 60, is_bare and is_usual

    return Value("time", max(time.readings, key=likelihood))


def _date(quantity: Value, column: TypedColumn, is_ordinal: bool) -> tuple[Value, float] | None:
    """A date may leave out its year, and even its month, if the table has only one such day."""
    if quantity.kind == "time" or quantity.unit:
        return None
    known = 100 if quantity.kind == "number" else 10_000 if quantity.amount < 10_000 else 10**8
    for reading in quantity.readings:
        if len(days := [day for day in column.cell_of if day % known == reading]) == 1:
            return Value("date", days[0]), SAME_KIND if quantity.kind == "date" else 1.5 if is_ordinal else -1.5
    return (Value("date", quantity.amount), SAME_KIND) if quantity.kind == "date" else None


def _written(value: Value, limit: Limit | None, column: TypedColumn) -> str:
    is_in_time = value.kind != "number" or column.entry.bound in ("before", "by", "after", "from")
    return column.write(value, relation_for(*limit, is_in_time) if limit else "")
