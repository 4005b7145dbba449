"""Reading typed values from a table's cell or from running text."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from dateutil.parser import parserinfo

from dm.values.units import SIGNS, SPELLINGS, convert
from dm.words import tokenize

Kind = Literal["number", "time", "date", "phone", "yes/no"]

NOON = 720
TRUTHS = dict.fromkeys(("yes", "y", "true", "✓", "✔"), True) | dict.fromkeys(("no", "n", "false", "✗", "✘"), False)


class Value(NamedTuple):
    """A typed value. A time is in minutes after midnight; a date is YYYYMMDD, with 0 for a year that is not given."""

    kind: Kind
    amount: float
    unit: str = ""  # a key of `UNITS`
    other_reading: float | None = None  # 4:30 may be 16:30, and 3/5 the third of May

    @property
    def readings(self) -> tuple[float, ...]:
        """The amounts that it may mean."""
        return (self.amount,) if self.other_reading is None else (self.amount, self.other_reading)


class FoundValue(NamedTuple):
    """A value, and where it stands in a text."""

    value: Value
    start: int
    end: int


_MONTHS = {name.lower(): number for number, names in enumerate(parserinfo.MONTHS, start=1) for name in names}
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_MONTH = "|".join(_MONTHS)
_UNIT = "|".join(map(re.escape, sorted(SPELLINGS.keys() - {"in"}, key=len, reverse=True)))
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_VALUE = re.compile(
    rf"""(?:(?<![^\W_])|(?<=\d\dT))(?:
        (?P<iso>(?:1[5-9]|20)\d\d)[-/](?P<iso_month>1[0-2]|0?[1-9])[-/](?P<iso_day>{_DAY})(?:[ T]00:00(?::00)?)?(?!\d)
      | (?P<first>{_DAY})(?:/|(?=[.-]\d\d?[.-]\d{{4}})[.-])(?P<second>{_DAY})(?:[/.-](?P<last>\d{{4}}|\d\d))?(?![\d/])
      | (?: (?P<day>{_DAY})(?:st|nd|rd|th)?[ -]*+(?:of\ ++)?(?P<month>{_MONTH})\b
          | (?P<month_first>{_MONTH})\.?\ *+(?:the\ ++)?(?P<day_last>{_DAY})(?:st|nd|rd|th)?\b(?!:\d|\ ?[ap]m\b)
        )(?:,?[ -]++(?P<year>(?:1[5-9]|20)\d\d)\b)?
      | (?P<named_time>noon|midday|midnight)\b
      | (?P<fraction>half\ past|quarter\ past|quarter\ to)\ ++(?P<whole>1[0-2]|[1-9])(?:\ *+(?P<its_half>[ap]m))?\b
      | (?P<hour>2[0-4]|[01]?\d)
        (?: (?:(?:[:.]?|\ (?=[03]0|[14]5))(?P<minute>[0-5]\d)(?::\d\d)?)?\ *+(?:o'?clock\ *+)?
            (?P<half>[ap]\.?\ ?m\b|(?<=\d)[ap]\b|in\ the\ (?:morning|afternoon|evening)|at\ night|noon)
          | :(?P<bare_minute>[0-5]\d)(?::\d\d)?(?!\d)
          | \ *+o'?\ ?clock)
      | (?P<hours>\d\d?)\ *+(?:hours?|hrs?|h)\ *+(?:and\ ++)?
        (?P<minutes>[0-5]?\d)(?:\ *+(?:minutes?|mins?|m)\b|(?<=h\d\d)\b)
      | (?<!\d\ )(?P<an_hour>half\ (?:an\ )?hour|an\ hour(?:\ and\ a\ half)?)\b
      | (?P<minus>(?<![\w.])[-\u2212])?(?:(?P<sign>[{SIGNS}]|usd|eur|gbp|chf|rs\.?)\ ?)?
        (?P<digits>\d{{1,3}}(?:[,\u00a0\u202f']\d{{3}})++(?:\.\d++)?(?![\d,]?\d)
          | \d{{1,3}}(?:[. \u00a0\u202f]\d{{3}})++,\d\d?(?!\d) | \d{{1,3}}(?:\.\d{{3}}){{2,}}+
          | (?<!,)\d++,\d\d?(?![.,]?\d) | \d++(?:\.\d++)? | (?<![\w.])\.\d++)
        (?:\ *+(?P<multiple>k|thousand|grand|million|bn|billion|(?(sign)(?<=\d)m|(?!)))\b)?
        (?(sign)|(?:[ -]*+(?P<unit>{_UNIT}|(?<=\d)in|in(?!\ ++\w))(?![^\W_])(?!(?<=[{SIGNS}])\ ?\d))?)
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_PHONE = re.compile(r"\+?\(?\d[\d ()./-]{5,20}\d")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d{1,20})?[eE][+-]\d\d?")
_IN_GROUPS = re.compile(r"\D{0,4}[1-9]\d{0,2}(?: \d{3})+\D{0,12}")
_PLAIN_NUMBER = re.compile(r"[1-9][\d.]*|0\.\d+|\d+ ?- ?\d{1,3}")


def find_values(text: str) -> Iterator[FoundValue]:
    """Find the numbers, times and dates in a text, from left to right. Numbers may be in words."""
    for match in _VALUE.finditer(_in_digits(text)):
        if value := _date(match) or _time(match) or _number(match):
            end = match.end()
            while end < len(text) and text[end].isalpha() and text[end - 1].isalpha():  # the rest of a number in words
                end += 1
            yield FoundValue(value, match.start(), end)


@lru_cache(maxsize=2**14)
def read_value(cell: str) -> Value | None:
    """Read a text that is one value and nothing else, such as "$1,199.00", "4:00 PM" or "555 0110"."""
    cell = cell.strip()
    if cell.lower() in TRUTHS:
        return Value("yes/no", TRUTHS[cell.lower()])
    if _EXPONENT.fullmatch(cell):
        return Value("number", float(cell.replace(",", ".")))
    if _IN_GROUPS.fullmatch(cell) and (len(digits_of(cell)) < 7 or not _PHONE.fullmatch(cell)):
        cell = re.sub(r"(?<=\d) (?=\d)", "\u00a0", cell)  # in running text, such a space parts two numbers
    match = _VALUE.fullmatch(cell.removesuffix("."))
    value = match and (_date(match) or _time(match) or _number(match))
    is_phone = _PHONE.fullmatch(cell) and not _PLAIN_NUMBER.fullmatch(cell) and 7 <= len(digits_of(cell)) <= 15
    if is_phone and (not value or (cell.isdigit() and value.kind == "number")):
        return Value("phone", int(digits_of(cell)))
    return value


def digits_of(text: str) -> str:
    """The digits of a text, and nothing else."""
    return re.sub(r"[^0-9]", "", text)


def _in_digits(text: str) -> str:
    """The text with its numbers in ASCII digits, padded so that everything keeps its place."""
    for word, start, end in tokenize(text):
        if word[0].isdecimal() and not (text[start].isdigit() and text[start].isascii()) and len(word) <= end - start:
            digits = "".join(str(int(sign)) if sign.isdecimal() else sign for sign in word)
            text = text[:start] + digits.ljust(end - start) + text[end:]
    return text


def _date(match: re.Match[str]) -> Value | None:
    if match["iso"]:
        return Value("date", _day_number(match["iso"], int(match["iso_month"]), int(match["iso_day"])))
    if month := match["month"] or match["month_first"]:
        return Value("date", _day_number(match["year"], _MONTHS[month.lower()], int(match["day"] or match["day_last"])))
    if not match["first"]:
        return None
    first, second = int(match["first"]), int(match["second"])
    days = [_day_number(match["last"], month, day) for month, day in ((first, second), (second, first)) if month <= 12]
    return Value("date", days[0], other_reading=days[-1] if days[-1] != days[0] else None) if days else None


def _day_number(year: str | None, month: int, day: int) -> int:
    return (parserinfo().convertyear(int(year)) if year else 0) * 10_000 + month * 100 + day


def _time(match: re.Match[str]) -> Value | None:
    if name := match["named_time"]:
        return Value("time", 0 if name.lower() == "midnight" else NOON)
    if not (hour := match["hour"] or match["whole"]):
        return None
    fraction = {"half past": 30, "quarter past": 15, "quarter to": -15}.get((match["fraction"] or "").lower(), 0)
    minutes = 60 * int(hour) + int(match["minute"] or match["bare_minute"] or fraction)
    if int(hour) > 12 or (hour.startswith("0") and not match["half"]):
        return Value("time", minutes)
    if half := (match["half"] or match["its_half"] or "").lower():
        is_morning = "morning" in half or (half[0] == "a" and "night" not in half)
        return Value("time", minutes % NOON + NOON * (not is_morning))
    return Value("time", minutes, other_reading=(minutes + NOON) % (2 * NOON))


def _number(match: re.Match[str]) -> Value | None:
    if words := (match["an_hour"] or "").lower():
        return Value("number", 30 if words.startswith("half") else 90 if words.endswith("half") else 60, "minutes")
    if match["hours"]:
        return Value("number", 60 * int(match["hours"]) + int(match["minutes"]), "minutes")
    if not (digits := match["digits"]) or len(digits) > 30:
        return None
    has_decimal_comma = re.search(r",\d\d?$", digits) or digits.count(".") > 1
    plain = re.sub(r"[^\d,]", "", digits).replace(",", ".") if has_decimal_comma else re.sub(r"[^\d.]", "", digits)
    amount = float(plain) * _MULTIPLES.get((match["multiple"] or "").lower(), 1) * (-1 if match["minus"] else 1)
    return Value("number", amount, SPELLINGS.get((match["sign"] or match["unit"] or "").lower().rstrip("."), ""))


def read_as(value: Value, kind: Kind, unit: str = "") -> Value | None:
    """Read a value as one of the kind and unit that are expected: 2 hours as 120 minutes, or 930 as 9:30."""
    if value.kind == kind:
        amount = convert(value.amount, value.unit, unit)
        return None if amount is None else value._replace(amount=amount, unit=unit or value.unit)
    if kind == "time" and value.kind == "number" and value.unit in ("", "hours") and 0 <= value.amount < 2400:
        hour, minute = divmod(round(value.amount * (100 if value.amount <= 24 else 1)), 100)
        return read_value(f"{hour}:{minute:02}") if minute < 60 and not 24 < value.amount < 100 else None
    return None
