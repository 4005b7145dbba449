"""A worker's typed answers, marked against what the system told them."""

import re

from dm.domains.transit.language.times import LENGTH, minutes_in
from dm.words import sentence, tokenize

MILES_TOLERANCE = 0.5  # "about 6" will do for 6.3
_NUMBER = re.compile(r"(?<![\w.])\d{1,6}(?:\.\d+)?")
_CLOCK_LENGTH = re.compile(r"\b(\d):(\d\d)\b")
_NONE = re.compile(r"^(no|none|nil|direct|it is direct|its direct)$|\bno (transfers?|changes?|stops?)\b")


def is_right(slot: str, typed: str, told: str) -> bool:
    words = sentence(tokenize(re.sub(r"(?<=\d),(?=\d)", ".", typed)))
    if slot == "duration" and (length := LENGTH.search(words)):
        return minutes_in(length) == int(told)
    if slot == "duration" and (clock := _CLOCK_LENGTH.search(words)):
        return 60 * int(clock[1]) + int(clock[2]) == int(told)
    number = _NUMBER.search(_NONE.sub("0", words).replace("once", "1").replace("twice", "2"))
    return number is not None and abs(float(number[0]) - float(told)) <= (MILES_TOLERANCE if slot == "distance" else 0)
