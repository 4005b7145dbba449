"""Typed text as tokens: lower case, no accents or apostrophes, and numbers as digits."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<meridiem>(?<![^\W\d])[ap]\.\s?m\b\.?)
      | (?P<number>\d+[:.]\d\d?(?!\d)|\d+)(?P<suffix>(?:(?<=1)(?<!11)st|nd|rd|th)\b)?
      | (?P<arrow>(?<!-)-*+=*+[>\u2192\u27a1])
      | (?P<word>[^\W\d_]++(?:(?:['`]{1,2}|\ \u0301|;(?=t\b))?[^\W\d_]++|[\u0300-\u036f])*+)
      | (?P<sign>[&/@])
      | (?P<pause>[,;?!\n]|\.(?=\s))""",
    re.VERBOSE | re.IGNORECASE,
)
# Other keyboards: full-width forms, and accents or quotes for an apostrophe. One for one, so that spans stay right.
_AS_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u00b4\u02b9\u02bb\u02bc\u02ca\u02cb\u2018\u2019\u201b\u2032\u3001\u3002", "'''''''''',,"
)
_ABBREVIATION = re.compile(r"[a-z]|st|ave?|sq|ft|mt|blvd|rd|pl|dr|pkwy|hts|jr|bldg|ctr")
_SIGNS = {"&": "and", "/": "and", "@": "at"}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_SMALL_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = dict(
    zip(
        ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"],
        range(20, 100, 10),
        strict=True,
    )
)
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | _TENS | {"fourty": 40, "hundred": 100}
_ORDINALS = {word: n for n, word in enumerate(_SMALL_ORDINALS.split())} | {
    f"{word[:-1]}ieth": n for word, n in _TENS.items()
}
_NUMBERS = _CARDINALS | _ORDINALS
_HUNDREDS = ("one ", "two ")  # as in "one twenty-fifth street"


class Token(NamedTuple):
    """A word of a text, and where it stands in characters."""

    word: str  # "," for any pause; "42nd" for an ordinal, however it was written
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """Split a text into normalised words and pauses."""
    text = text if text.isascii() else text.translate(_AS_ASCII)
    tokens: list[Token] = []
    spelt = 0  # the number so far, while the last token is a number in words that could go on
    for match in _TOKEN.finditer(text):
        if match[0] == "." and tokens and _ABBREVIATION.fullmatch(tokens[-1].word):
            continue
        word, start = _word(match), match.start()
        number = _NUMBERS.get(word)
        if number is None:
            if spelt and spelt % 100 == 0 and word == "and":
                continue
            spelt = 0
        else:
            if 0 < spelt < 10 and number == 100:
                number, start = spelt * 100, tokens.pop().start
            elif spelt and (
                (spelt % 100 == 0 and number < 100) or (spelt % 100 >= 20 and spelt % 10 == 0 and number < 10)
            ):
                number, start = spelt + number, tokens.pop().start
            if (
                word in _ORDINALS
                and 10 <= number < 100
                and tokens
                and text[tokens[-1].start : start].lower() in _HUNDREDS
            ):
                number, start = 100 * int(tokens[-1].word) + number, tokens.pop().start
            word, spelt = (ordinal(number), 0) if word in _ORDINALS else (str(number), number)
        tokens.append(Token(word, start, match.end()))
    return tokens


def ordinal(number: int) -> str:
    """Write a number as an ordinal, such as "42nd"."""
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def sentence(tokens: Iterable[tuple[str, *tuple[object, ...]]]) -> str:
    """The tokens' words, one space apart: what templates are matched against."""
    return " ".join([token[0] for token in tokens])


def _word(match: re.Match[str]) -> str:
    if (kind := match.lastgroup) in ("word", "meridiem"):
        word = match[0].lower()
        if word.isascii() and word.isalpha():
            return word
        return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", word).lower())) or ","
    if number := match["number"]:
        if not number.isascii():  # digits of another script
            number = "".join(str(unicodedata.decimal(sign, sign)) for sign in number)
        return ordinal(int(number)) if kind == "suffix" and number.isdecimal() and len(number) < 5 else number
    return "," if kind == "pause" else "to" if kind == "arrow" else _SIGNS[match[0]]
