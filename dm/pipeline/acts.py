"""Dialogue acts. A turn is a list of items, each written `act(slot=value)`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from dm.errors import InputError

_WRITTEN = re.compile(r"\s*+(\w++)\s*+(?:\(\s*+(?:(\w++)\s*+(?:=(.*))?)?\))?\s*+", re.DOTALL)
_BETWEEN_ITEMS = re.compile(r"(?<=\))\s*+&\s*+(?=\w++\()")
# In a value, an & that follows a bracket is written twice, or it would seem to begin another item.
_AMPERSAND, _DOUBLED = re.compile(r"\)\s*+&"), re.compile(r"(\)\s*+&)&")


class Item(NamedTuple):
    """One part of a turn's meaning: an `act`, and perhaps a `slot` and its `value`.

    Example:
        str(dm.Item("confirm", "to", "Harlem")) == "confirm(to=Harlem)"
    """

    act: str
    slot: str = ""
    value: str = ""  # empty in an `inform` when the user named a place that we do not know

    def __str__(self) -> str:
        return f"{self.act}({self.slot}={self.value})" if self.value else f"{self.act}({self.slot})"

    @classmethod
    @lru_cache(maxsize=2**14)  # a log's items are a few acts with the values of one domain, over and over
    def read(cls, written: str) -> "Item":
        """Read an item from its written form."""
        if not (match := _WRITTEN.fullmatch(written)):
            raise InputError(f"{written!r:.80} is not an act. Write it as hello, request(to) or confirm(to=Harlem).")
        return cls(*(part.strip() for part in match.groups("")))


class Hypothesis(NamedTuple):
    """An item that may have been said, and the recogniser's confidence in it."""

    item: Item
    score: float


class ParsedItem(NamedTuple):
    """An item that an SLU has found, with where it stands in the text and, if it is a place, on the map."""

    item: Item
    span: tuple[int, int] | None = None  # in characters
    point: tuple[float, float] | None = None  # latitude and longitude


def written(items: Iterable[Item]) -> str:
    """Write a turn's `items` as one string, as the log keeps them.

    Example:
        dm.written([dm.Item("affirm"), dm.Item("request", "stops")]) == "affirm() & request(stops)"
    """
    return " & ".join(_AMPERSAND.sub(lambda found: f"{found[0]}&", str(item)) for item in items)


def read_items(turn: str) -> list[Item]:
    """Read a turn's items from what `written` gave."""
    items = filter(None, _BETWEEN_ITEMS.split(turn))
    return [Item.read(_DOUBLED.sub(r"\1", item) if "&&" in item else item) for item in items]
