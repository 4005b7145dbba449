"""The times and durations in a bot's reply that no look-up gave it."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from dm.domains.transit.language.times import LENGTH, minutes_in
from dm.words import tokenize

ROUNDING = 5  # the minutes by which a figure after "about" may be out
MINUTES_A_DAY = 24 * 60

_CLOCK = re.compile(
    r"(?i)(?<![\d:.$])(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d)(?::\d\d)?|\.(?P<dotted>[0-5]\d)(?=\s?[ap]\.?m\b))?"
    r"(?:\s?(?P<half>[ap])\.?\s?m\b)?(?!:?\d)"
)
_HEDGE = re.compile(r"(?i)(about|around|roughly|approximately|approx\.|nearly|almost|under|over|~)[\s*]*$")


class Figure(NamedTuple):
    """A time or a duration in a text."""

    words: str
    is_time: bool  # on the clock; or else a duration
    readings: set[int]  # in minutes. "8:15" has two
    slack: int

    def fits(self, other: "Figure") -> bool:
        """Say whether two figures can mean the same, allowing for this one's rounding."""
        gaps = (abs(one - another) for one in self.readings for another in other.readings)
        return self.is_time == other.is_time and any(min(gap, abs(MINUTES_A_DAY - gap)) <= self.slack for gap in gaps)


def contradictions(reply: str, results: Iterable[Any], typed: Iterable[str], now: datetime) -> list[str]:
    """A bot may also repeat what the user `typed`, tell the time, and count the minutes from now to a result's time."""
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


def _figures(text: str) -> Iterator[Figure]:
    for clock in _CLOCK.finditer(text):
        if clock["minute"] or clock["half"]:
            yield Figure(clock[0], True, _readings(clock), _slack(text, clock.start()))
    tokens = tokenize(text)
    words = " ".join(token.word for token in tokens)
    for length in LENGTH.finditer(words):
        if not length[0].endswith(" m") and not length[0].startswith(("a few", "a couple")):  # metres; too vague
            first, last = (tokens[words.count(" ", 0, at)] for at in length.span())
            yield Figure(text[first.start : last.end], False, {minutes_in(length)}, _slack(text, first.start))


def _readings(clock: re.Match[str]) -> set[int]:
    hour, minute = int(clock["hour"]), int(clock["minute"] or clock["dotted"] or 0)
    morning = 60 * (hour % 12) + minute
    if clock["half"]:
        return {morning + 720 * (clock["half"].lower() == "p")}
    return {60 * hour + minute} if hour > 12 or clock["hour"][0] == "0" else {morning, morning + 720}


def _slack(text: str, start: int) -> int:
    return ROUNDING if _HEDGE.search(text, max(0, start - 20), start) else 0
