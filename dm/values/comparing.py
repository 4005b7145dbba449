"""Comparing typed values with each other, with bounds, and with what a text says."""

import re
from functools import lru_cache
from math import inf, isclose
from typing import NamedTuple

from dm.values.reading import TRUTHS, Value, digits_of, find_values, read_as, read_value
from dm.words import sentence, tokenize

# How a bound is written: whether its value is the upper limit, and whether the limit itself is within it.
RELATIONS = {
    **dict.fromkeys(("under", "before"), (True, False)),
    **dict.fromkeys(("at most", "by"), (True, True)),
    **dict.fromkeys(("over", "after"), (False, False)),
    **dict.fromkeys(("at least", "from"), (False, True)),
}
_BOUND = re.compile(rf"({'|'.join(RELATIONS)}) (.+)|between (.+) and (.+)", re.IGNORECASE)
_NO = re.compile(r"\b(no|not|nope|false|none|without|\w+nt(?<=(?:es|do|is|re|as|ca)nt))\b")


class Bound(NamedTuple):
    """A range of values, which may be open at one end."""

    low: Value | None
    high: Value | None
    is_inclusive: bool

    def holds(self, value: Value) -> bool:
        """Whether the value is within the range."""
        above = difference(value, self.low) if self.low else inf
        below = difference(self.high, value) if self.high else inf
        if above is None or below is None:
            return False
        return min(above, below) >= 0 if self.is_inclusive else min(above, below) > 0


@lru_cache(maxsize=2**12)
def read_bound(text: str) -> Bound | None:
    """Read a bound: one of `RELATIONS` and a value, such as "under $1,000"; or "between 2 and 4"."""
    if not (match := _BOUND.fullmatch(text.strip())):
        return None
    if match[3]:
        low, high = read_value(match[3]), read_value(match[4])
        return Bound(low, high, True) if low and high else None
    limit, (is_upper, is_inclusive) = read_value(match[2]), RELATIONS[match[1].lower()]
    return limit and (Bound(None, limit, is_inclusive) if is_upper else Bound(limit, None, is_inclusive))


def relation_for(is_upper: bool, is_inclusive: bool, is_in_time: bool) -> str:
    """Choose the word for a bound: "under" for an amount, and "before" for a time."""
    return [name for name, meaning in RELATIONS.items() if meaning == (is_upper, is_inclusive)][is_in_time]


def difference(one: Value, other: Value) -> float | None:
    """One value minus the other, in the other's unit; None if they cannot be compared."""
    if one.kind != other.kind or not (alike := read_as(one, other.kind, other.unit)):
        return None
    first, second = alike.amount, other.amount
    if one.kind == "date" and min(first, second) < 10_000:  # one has no year
        first, second = first % 10_000, second % 10_000
    return 0 if isclose(first, second, rel_tol=1e-12) else first - second


def same_value(one: Value, other: Value) -> bool:
    """Whether two values can mean the same: 4pm and 16:00, 4:00 and 4:00 PM, 90 minutes and 1.5 hours."""
    return any(
        difference(one._replace(amount=first), other._replace(amount=second)) == 0
        for first in one.readings
        for second in other.readings
    )


def states(text: str, fact: str) -> bool | None:
    """Whether a text states a fact, however it is written; None if the fact is not a typed value.

    >>> states("it's 1199 dollars", "$1,199.00"), states("13", "3"), states("at 4pm", "16:00"), states("Kew", "Kew")
    (True, False, True, None)
    """
    if not (value := read_value(fact)):
        return None
    if value.kind == "yes/no":
        words = sentence(tokenize(text))
        is_no = TRUTHS.get(text.strip().lower()) is False or bool(_NO.search(words))
        is_yes = TRUTHS.get(text.strip().lower()) or re.search(r"\b(yes|yeah|yep|true|it (does|is|has))\b", words)
        return bool(is_yes and not is_no) if value.amount else is_no
    if value.kind == "phone" or (fact.isdigit() and len(fact) >= 7):
        return any(_is_same_phone(run, fact) for run in re.findall(r"\+?\d[\d ()./-]*", text))
    found = (read_as(one.value, value.kind, value.unit) for one in find_values(text))
    return any(one and same_value(one, value) for one in found)


def _is_same_phone(one: str, other: str) -> bool:
    """A country's code, which replaces a leading zero, may be on either."""
    short, long = sorted((one, other), key=lambda number: len(digits_of(number).lstrip("0")))
    few, many = digits_of(short).lstrip("0"), digits_of(long).lstrip("0")
    return few == many or (long.startswith("+") and many.endswith(few) and len(many) - len(few) <= 3)
