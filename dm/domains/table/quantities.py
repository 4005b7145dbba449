"""What a number, time or date in a turn would mean as one slot's value, and how well it suits that slot."""

import re
from typing import NamedTuple

from dm.domains.table.typed_column import TypedColumn
from dm.domains.table.utterance import Term, Utterance
from dm.values.comparing import RELATIONS, relation_for
from dm.values.reading import NOON, Value, read_as
from dm.values.units import CURRENCIES, UNITS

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
    """None if the quantity cannot be this slot's."""
    assert term.quantity
    limit = limit_of(term, utterance)
    quantity = term.quantity._replace(unit=term.quantity.unit or (term.up_to.unit if term.up_to else ""))
    if not (typed := _as_the_columns(quantity, term, slot, column, utterance)):
        return None
    (value, fit), (low, high) = typed, column.extremes
    if value.kind == "number" and 10 * value.amount < low and 1000 * value.amount <= 2 * high:  # 30.000, or 30 for 30k
        value, fit = value._replace(amount=1000 * value.amount), fit - 1
    is_listed, is_near = value.amount in column.cell_of, low - abs(low) * 0.75 <= value.amount <= high + abs(high) * 3
    if value.kind == "number" and not quantity.unit and not is_near:
        fit -= 2 if limit else 4
    fit += 2 if is_listed else (low <= value.amount <= high) * (1.5 if column.entry.bound else 0.5)
    fit += 0.75 * (value.amount > 12 and is_listed) + column.entry.search * (1.5 if limit or term.up_to else 0.25)
    usual = Limit(*RELATIONS[column.entry.bound]) if column.entry.bound else None
    if limit or term.up_to:
        fit += 0.75 * is_near + (1 if value.kind == "time" else 0.75) * bool(
            limit and usual and limit.is_upper == usual.is_upper
        )
    if limit and limit.is_inclusive and not usual and ("max" if limit.is_upper else "min") in slot.split("_"):
        limit, fit = None, fit + 1  # "max 4 players" is the value of a column called Max players
    if term.up_to and column.is_a_span(span := column.write(value)):
        return QuantityReading(span, fit)
    if term.up_to and (other := _as_the_columns(term.up_to, term, slot, column, utterance)):
        return QuantityReading(column.write_range(*sorted((value, other[0]))), fit + 0.5)
    if limit and utterance.has("negated", term):
        if (slot, shown := _written(value, limit, column)) in utterance.shown:
            return QuantityReading(shown, fit, is_denied=True)
        limit = Limit(not limit.is_upper, not limit.is_inclusive)
    is_denied = not limit and utterance.has("denial", term)
    if usual and not is_denied and (not limit or (value.kind == "time" and utterance.has("at least", term))):
        limit = Limit(usual.is_upper, is_inclusive=True)
    return QuantityReading(_written(value, limit, column), fit, is_denied)


def _as_the_columns(
    quantity: Value, term: Term, slot: str, column: TypedColumn, utterance: Utterance
) -> tuple[Value, float] | None:
    """The quantity in the column's type and unit, and how far its own type and unit speak for that."""
    if column.type == "time":
        time = read_as(quantity, "time")
        is_clock = quantity.kind == "time" or utterance.has("clock", term)
        is_bare = quantity.kind != "time" or column.has_twelve_hours
        return time and (
            _half_of_day(time, column, is_bare),
            3 if is_clock else -1 if len(utterance.terms) > 1 else -1.5,
        )
    if column.type == "date":
        return _date(quantity, column, is_ordinal=bool(_ORDINAL.search(utterance.text[slice(*utterance.span(term))])))
    if column.type != "number" or quantity.kind != "number":
        return None
    if not quantity.unit:
        return quantity._replace(unit=column.unit), 0
    if column.unit and (converted := read_as(quantity, "number", column.unit)):
        return converted, 3 + (quantity.unit == column.unit) / 2
    dimension = "money" if quantity.unit in CURRENCIES else UNITS[quantity.unit].dimension
    if column.unit:  # another currency will do, and so will the g of "64g"
        is_its_unit = (
            column.unit in CURRENCIES if dimension == "money" else column.unit.lower().startswith(quantity.unit)
        )
    else:
        is_its_unit = slot in term.names or not _WORDS_FOR.get(dimension, set()).isdisjoint([*column.entry.words, slot])
        quantity = (
            quantity.unit == "hours" and column.extremes[1] > 24 and read_as(quantity, "number", "minutes")
        ) or quantity
    return quantity._replace(unit=column.unit), 3 if is_its_unit else -4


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
            return Value("date", days[0]), 3 if quantity.kind == "date" else 1.5 if is_ordinal else -1.5
    return (Value("date", quantity.amount), 3) if quantity.kind == "date" else None


def _written(value: Value, limit: Limit | None, column: TypedColumn) -> str:
    is_in_time = value.kind != "number" or column.entry.bound in ("before", "by", "after", "from")
    return column.write(value, relation_for(*limit, is_in_time) if limit else "")
