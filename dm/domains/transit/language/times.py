"""Times as people write them: 8pm, 20.15, half past six, in 20 mins, noon."""

import re
from datetime import datetime
from typing import NamedTuple

from dm.domains.transit.clock import JUST_PAST

_MINUTES = r"(?:minutes?|mins?|m)"
_HOURS = r"(?:hours?|hrs?|h)"
_LENGTH = rf"""(?:
    (?P<half_hour>(?:an?\ )?half\ (?:an?\ )?hour) | (?P<quarter_hour>(?:a\ )?quarter\ (?:of\ )?(?:an\ )?hour)
  | (?:(?P<hours>\d{{1,2}}(?:\.\d\d?)?|an?|a\ couple(?:\ of)?)(?P<half_before>\ and\ a\ half)?
       \ {_HOURS}(?P<half_after>\ and\ a\ half)?
       (?:\ (?:and\ |,\ )?(?P<extra>\d{{1,2}})(?:\ {_MINUTES})?)?)
  | (?P<minutes>\d{{1,3}}|a\ few|a\ couple(?:\ of)?)\ {_MINUTES})\b"""
_RELATIVE = re.compile(
    rf"\b(?P<lead>(?:in|within|after)\ (?:about\ |around\ |like\ |the\ next\ )?)?{_LENGTH}(?P<from_now>\ from\ now)?",
    re.VERBOSE,
)
_CLOCK = re.compile(
    rf"""(?<![\w.:])(?:
        (?P<fraction>half|quarter|(?<!from\ )\d{{1,2}})(?:\ {_MINUTES})?
        \ (?:(?P<side>past|after|to|till|til|before)\ |(?<=half\ ))
        (?=(?:1[0-2]|[1-9]|noon|midnight)\b(?![:.]))
    )?(?:
        (?P<named>(?:12(?:[:.]00)?\ )?(?:noon|midday|midnight))
      | (?P<packed>\d{{3,4}})
      | (?P<hour>\d{{1,2}})(?:(?P<separator>[:.]|\ h\ |\ ,\ (?=\d\d(?:$|\ [ap]\ ?m\b))|\ (?:oh\ |o\ )?)
        (?P<minute>[0-5]\d|(?<=[ho]\ )\d))?
    )(?:\ 00(?=$|\ [ap]\ ?m\b))?(?P<oclock>\ o\ ?clock|\ hours|\ hrs|\ ish)?
    (?:\ (?P<half>[ap]\ ?m|p|a(?=$|\ ,)))?(?![\w:.])""",
    re.VERBOSE,
)
# Each of the two above is tried only if a far quicker pattern allows it.
_UNIT = re.compile(rf" (?:{_MINUTES}|{_HOURS})\b")
_FIGURE = re.compile(r"\d|noon|mid")
_CUE = re.compile(
    r"\b(at|by|around|about|before|after|for|till|until|than|time( is)?|leav\w+|depart\w*|arriv\w*|tomorrow"
    r"|instead of|not|it|to) $"
)
# The words before and after a number that counts something: "a ticket for 2", "the later 1", "3 people".
_COUNTING = re.compile(
    r"\b((?<!PLACE )(?<!there )for|(?<!instead )of|the|that|this|which|is there|next|(an)?other|\w+er|\w+est)"
    r" $(?<!after )"
)
_COUNTED = re.compile(
    r" (transfers?|changes?|stops?|people|persons?|seats?|tickets?|passengers?|adults?|travell?ers?|different|of"
    rf"|train|line|{_MINUTES}|{_HOURS})\b"
)
# With no cue, "855" or "10 45" is a time unless the words around make it an address, a line or a year.
_BEFORE_A_NUMBER = re.compile(r"\b(DATE( ,)?|[a-z]|bx|number|route|line|flight|room|gate|exit|code|id|\d+) $")
_AFTER_A_NUMBER = re.compile(r" (PLACE|TOWN|\d|[nsew]\b|(north|south|east|west|st|street|ave?|avenue|dollars|bucks)\b)")
_VEHICLE = re.compile(r"\b(bus|subway|train|ferry)\b")
_ENDS = re.compile(r"$| ,| instead| not| please")
_PART_OF_DAY = re.compile(r"(?<!good )\b(morning|afternoon|evening|tonight|night)\b")
_ANOTHER_DAY = re.compile(r"\b(tomorrow|(mon|tues|wednes|thurs|fri|satur|sun)day|DATE)\b")
_HALF_ALONE = re.compile(
    r"(?:(?:no|sorry|i|meant?|said|its|not [ap]m|,) )*(?P<half>[ap])m(?<!i am)(?: ,| please| not [ap]m)*"
)
_NEARBY = 60  # characters on either side of a time that can say which half of the day it is in


class TimeMention(NamedTuple):
    """Where a sentence gives a time or a date, and the slot value that it stands for."""

    start: int  # in characters of the sentence
    end: int
    value: str


def may_hold_a_time(sentence: str) -> bool:
    """A quick test that passes every sentence with a time in it."""
    return bool(_FIGURE.search(sentence) or _UNIT.search(sentence))


def find_times(sentence: str, now: datetime | None, expected: bool, may_be_street: bool = False) -> list[TimeMention]:
    """The times in a sentence of tokens, in order.

    When one is `expected`, any bare number will do. Otherwise "855" and "10 45" do, unless they `may_be_street`s.
    """
    found = [
        TimeMention(*match.span(), f"+{_minutes_in(match)}")
        for match in (_RELATIVE.finditer(sentence) if _UNIT.search(sentence) else ())
        if match["lead"] or match["from_now"] or expected
    ]
    if not _FIGURE.search(sentence):
        return found
    taken = {at for start, end, _ in found for at in range(start, end)}
    clock = None if _ANOTHER_DAY.search(sentence) else now
    numbers = [match for match in _CLOCK.finditer(sentence) if taken.isdisjoint(range(*match.span()))]
    plain = [match for match in numbers if _is_a_time(match, sentence)]
    if expected and not plain and not found:
        plain = [match for match in numbers if not _is_a_count(match, sentence)]
    elif not may_be_street:
        plain += [match for match in numbers if _is_a_bare_time(match, sentence) and not _is_a_time(match, sentence)]
    for match in plain:
        if (minutes := _minutes_after_midnight(match, sentence, clock)) is not None:
            found.append(TimeMention(*match.span(), f"{minutes // 60:02}:{minutes % 60:02}"))
    return sorted(found)


def in_corrected_half(sentence: str, value: str) -> str:
    """The time `value` in the half of the day that a turn such as "no, pm" names, or "" after any other turn."""
    if ":" not in value or not (match := _HALF_ALONE.fullmatch(sentence)):
        return ""
    return f"{int(value[:2]) % 12 + 12 * (match['half'] == 'p'):02}{value[2:]}"


def _is_a_time(match: re.Match[str], sentence: str) -> bool:
    if (
        match["named"]
        or match["half"]
        or match["oclock"]
        or match["fraction"]
        or match["separator"] in (":", ".", " h ")
    ):
        return True
    cue = _CUE.search(sentence, max(0, match.start() - 12), match.start())
    is_cued = cue and (cue[1] not in ("to", "it", "not") or match["minute"] or _ENDS.match(sentence, match.end()))
    is_cued = is_cued or sentence.startswith((" in the ", " tonight", " this ", " tomorrow", " at night"), match.end())
    return bool(is_cued) and not _is_a_count(match, sentence)


def _is_a_bare_time(match: re.Match[str], sentence: str) -> bool:
    before = sentence[max(0, match.start() - 10) : match.start()]
    after = sentence[match.end() : match.end() + 10]
    if not (match["packed"] or match["minute"]) or _COUNTED.match(after.removeprefix(" train")):
        return False
    is_beside_a_vehicle = _VEHICLE.fullmatch(before.rstrip().rpartition(" ")[2]) or _VEHICLE.match(after, 1)
    is_a_line = is_beside_a_vehicle and match["packed"] and not match["packed"].endswith(("0", "5"))  # "bus 104"
    return not (is_a_line or _BEFORE_A_NUMBER.search(before) or _AFTER_A_NUMBER.match(after))


def _is_a_count(match: re.Match[str], sentence: str) -> bool:
    counting = _COUNTING.search(sentence, max(0, match.start() - 30), match.start())
    return bool(_COUNTED.match(sentence, match.end()) or (counting and not match["minute"]))


def _minutes_in(length: re.Match[str]) -> int:
    """The minutes that a match of `_LENGTH` stands for."""
    if length["half_hour"] or length["quarter_hour"]:
        return 30 if length["half_hour"] else 15
    hours, minutes = (_amount(length[unit] or "0") for unit in ("hours", "minutes"))
    half = 30 if length["half_before"] or length["half_after"] else 0
    return round(60 * hours + minutes) + half + int(length["extra"] or 0)


def _amount(words: str) -> float:
    return {"a": 1, "an": 1, "a couple": 2, "a couple of": 2, "a few": 5}.get(words) or float(words)


def _minutes_after_midnight(match: re.Match[str], sentence: str, now: datetime | None) -> int | None:
    shift = {"half": 30, "quarter": 15, None: 0}.get(match["fraction"])
    shift = (int(match["fraction"]) if shift is None else shift) * (
        1 if match["side"] in ("past", "after", None) else -1
    )
    if match["named"]:
        return ((0 if "midnight" in match["named"] else 720) + shift) % 1440
    digits = match["packed"][:-2] if match["packed"] else match["hour"]
    hour = int(digits)
    minute = int(match["packed"][-2:] if match["packed"] else match["minute"] or 0)
    if hour > 24 or minute > 59:
        return None
    readings = [60 * hour + minute]
    if 1 <= hour <= 12:
        morning = readings[0] % 720
        part = _PART_OF_DAY.search(sentence, match.end(), match.end() + _NEARBY)
        part = part or _PART_OF_DAY.search(sentence, max(0, match.start() - _NEARBY), match.start())
        if match["half"]:
            readings = [morning + (720 if match["half"][0] == "p" else 0)]
        elif part and not digits.startswith("0"):
            is_early = part[0] == "morning" or ("night" in part[0] and morning < 240)
            readings = [morning if is_early else morning + 720]
        elif not digits.startswith("0"):
            readings = [morning, morning + 720]
    # With no am or pm, take the reading that comes next; with no clock either, the one in the daytime.
    since = now - JUST_PAST if now else None
    reference = 60 * since.hour + since.minute if since else 7 * 60
    return (min(readings, key=lambda minutes: (minutes + shift - reference) % 1440) + shift) % 1440
