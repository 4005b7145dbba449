"""Times as people write them: 8pm, 20.15, half past six, in 20 mins, noon."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from dm.domains.transit.clock import JUST_PAST

_MINUTES = r"(?:minutes?|mins?|m)"
_HOURS = r"(?:hours?|hrs?|h)"
_LENGTH = rf"""(?:
    (?P<half_hour>(?:a\ )?half\ (?:an\ )?hour) | (?P<quarter_hour>(?:a\ )?quarter\ (?:of\ )?(?:an\ )?hour)
  | (?:(?P<hours>\d{{1,2}}(?:\.\d\d?)?|an?)(?P<half_before>\ and\ a\ half)?\ {_HOURS}(?P<half_after>\ and\ a\ half)?
       (?:\ (?:and\ |,\ )?(?P<extra>\d{{1,2}})(?:\ {_MINUTES})?)?)
  | (?P<minutes>\d{{1,3}})\ {_MINUTES})\b"""
LENGTH = re.compile(rf"(?<![\w.:]){_LENGTH}", re.VERBOSE)
_RELATIVE = re.compile(
    rf"\b(?P<lead>(?:in|within)\ (?:about\ |around\ |the\ next\ )?)?{_LENGTH}(?P<from_now>\ from\ now)?",
    re.VERBOSE,
)
_CLOCK = re.compile(
    rf"""(?<![\w.:])(?:
        (?P<fraction>half|quarter|\d{{1,2}})(?:\ {_MINUTES})?\ (?P<side>past|after|to|till|before)
        \ (?=(?:1[0-2]|[1-9]|noon|midnight)\b(?![:.]))
    )?(?:
        (?P<named>(?:12(?:[:.]00)?\ )?(?:noon|midday|midnight))
      | (?P<packed>\d{{3,4}})
      | (?P<hour>\d{{1,2}})(?:(?P<separator>[:.]|\ h\ |\ (?:oh\ |o\ )?)(?P<minute>[0-5]\d|(?<=[ho]\ )\d))?
    )(?P<oclock>\ o\ ?clock|\ hours|\ hrs)?
    (?:\ (?P<half>[ap]\ ?m|p|a(?=$|\ ,)))?(?![\w:.])""",
    re.VERBOSE,
)
_CUE = re.compile(
    r"\b(at|by|around|about|before|after|for|till|until|than|time( is)?|leav\w+|depart\w*|arriv\w+|it|to) $"
)
_COUNTED = re.compile(
    rf" (transfers?|changes?|stops?|people|persons?|seats?|tickets?|different|of|train|line|{_MINUTES}|{_HOURS})\b"
)
_MORNING = re.compile(r"\bmorning\b")
_LATER = re.compile(r"\b(afternoon|evening|tonight|night)\b")


class TimeMention(NamedTuple):
    start: int  # in characters of the sentence
    end: int
    value: str


def find_times(sentence: str, now: datetime | None, expected: bool) -> Iterator[TimeMention]:
    """The times in a sentence of tokens. When one is `expected`, a bare number will do."""
    taken: list[range] = []
    for match in _RELATIVE.finditer(sentence):
        if match["lead"] or match["from_now"] or expected:
            taken.append(range(*match.span()))
            yield TimeMention(*match.span(), f"+{minutes_in(match)}")
    for match in _CLOCK.finditer(sentence):
        marked = (
            match["named"] or match["half"] or match["oclock"] or match["fraction"] or match["separator"] in (":", ".")
        )
        cue = _CUE.search(sentence, max(0, match.start() - 12), match.start())
        cued = expected or (cue and (cue[1] not in ("to", "it") or match["minute"] or sentence[match.end() :] == ""))
        cued = cued or sentence.startswith((" in the ", " tonight", " this "), match.end())
        if any(match.start() in span for span in taken) or not (
            marked or (cued and not _COUNTED.match(sentence, match.end()))
        ):
            continue
        if (minutes := _minutes_after_midnight(match, sentence, now)) is not None:
            yield TimeMention(*match.span(), f"{minutes // 60:02}:{minutes % 60:02}")


def minutes_in(length: re.Match[str]) -> int:
    if length["half_hour"] or length["quarter_hour"]:
        return 30 if length["half_hour"] else 15
    hours = 1 if length["hours"] in ("a", "an") else float(length["hours"] or 0)
    half = 30 if length["half_before"] or length["half_after"] else 0
    return round(60 * hours) + half + int(length["extra"] or length["minutes"] or 0)


def _minutes_after_midnight(match: re.Match[str], sentence: str, now: datetime | None) -> int | None:
    shift = {"half": 30, "quarter": 15, None: 0}.get(match["fraction"])
    shift = (int(match["fraction"]) if shift is None else shift) * (1 if match["side"] in ("past", "after") else -1)
    if match["named"]:
        return ((0 if "midnight" in match["named"] else 720) + shift) % 1440
    digits = match["packed"][:-2] if match["packed"] else match["hour"]
    hour, minute = int(digits), int(match["packed"][-2:] if match["packed"] else match["minute"] or 0)
    if hour > 24 or minute > 59:
        return None
    readings = [60 * hour + minute]
    if 1 <= hour <= 12:
        morning = readings[0] % 720
        if match["half"]:
            readings = [morning + (720 if match["half"][0] == "p" else 0)]
        elif _MORNING.search(sentence.replace("good morning", "")):
            readings = [morning]
        elif (later := _LATER.search(sentence)) and not sentence.endswith("good ", 0, later.start()):
            readings = [morning if "night" in later[0] and morning < 240 else morning + 720]
        elif not digits.startswith("0"):
            readings = [morning, morning + 720]
    # With no am or pm, take the reading that comes next; with no clock either, the one in the daytime.
    since = now - JUST_PAST if now else None
    reference = 60 * since.hour + since.minute if since else 7 * 60
    return (min(readings, key=lambda minutes: (minutes + shift - reference) % 1440) + shift) % 1440
