"""The times and durations in a bot's reply that no look-up gave it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from dm.replies.amounts import amounts_in
from dm.replies.passage import Passage
from dm.values.reading import read_as

ROUNDING = 5  # the minutes by which a figure after "about" may be out
MINUTES_A_DAY = 24 * 60

_A_CODE = re.compile(r"\d+[AP]")  # such as exit 2A
_HEDGE = re.compile(r"(?i)(about|around|roughly|approximately|approx\.|nearly|almost|under|over|~)[\s*]*$")


class Figure(NamedTuple):
    """A time or a duration in a text."""

    words: str
    is_time: bool  # on the clock; or else a duration
    readings: set[float]  # in minutes. "8:15" has two
    slack: int

    def fits(self, other: "Figure") -> bool:
        """Say whether two figures can mean the same, allowing for this one's rounding."""
        gaps = (abs(one - another) for one in self.readings for another in other.readings)
        return self.is_time == other.is_time and any(min(gap, abs(MINUTES_A_DAY - gap)) <= self.slack for gap in gaps)


def contradictions(reply: str, results: Iterable[Any], typed: Iterable[str], now: datetime) -> list[str]:
    """List the reply's times and durations that are in none of the `results`.

    A bot may also repeat what the user `typed`, tell the time, and count the minutes from now to a result's time.
    """
    given = list(_figures_of(list(results)))
    minute = 60 * now.hour + now.minute
    waits = {(reading - minute) % MINUTES_A_DAY for figure in given if figure.is_time for reading in figure.readings}
    known = [*given, *_figures_of(list(typed)), Figure("", True, {minute}, 0), Figure("", False, waits, 0)]
    kinds = {figure.is_time for figure in given}
    wrong = (figure for figure in _figures(reply) if figure.is_time in kinds and not any(map(figure.fits, known)))
    return list(dict.fromkeys(figure.words for figure in wrong))


def _figures_of(data: Any) -> Iterator[Figure]:
    if isinstance(data, str):
        yield from _figures(data)
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _figures_of(value)


@lru_cache(maxsize=2**12)  # every turn reads the standing offer and the user's messages again
def _figures(text: str) -> Sequence[Figure]:
    figures = []
    for value, where, words in amounts_in(Passage(text)):
        if value.kind == "time" and not _A_CODE.fullmatch(words):
            figures.append(Figure(words, True, set(value.readings), _slack(text, where.start)))
        elif value.unit in ("minutes", "hours") and (length := read_as(value, "number", "minutes")):
            figures.append(Figure(words, False, {round(length.amount)}, _slack(text, where.start)))
    return figures


def _slack(text: str, start: int) -> int:
    return ROUNDING if _HEDGE.search(text, max(0, start - 20), start) else 0
