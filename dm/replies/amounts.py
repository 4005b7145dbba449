"""Numbers, times and dates as replies and workers word them, and whether one is a fact."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Detail
from dm.values.comparing import same_value
from dm.values.reading import Value, read_as, read_value
from dm.values.showing import show_value
from dm.values.units import CURRENCIES, SPELLINGS
from dm.words import sentence, tokenize

ORDERED = ("number", "time", "date")

_SMALL = {"a": 1, "an": 1, "half": 0, "once": 1, "twice": 2, "thrice": 3, "a couple of": 2, "a dozen": 12}
_IDIOM = re.compile(
    r"(?i)\b(once(?! (you|we|it|the|there|more|again)\b)|twice|thrice|a couple of|a dozen)\b|[\u2b50\u2605]{2,5}"
    r"|\b(?P<score>\d)/(5|10)(?= stars)"
)
_FRACTION = re.compile(
    r"(?i)\b(?P<whole>(?:[a-z]+ty-)?\w+)(?P<half> and a half| ?\u00bd| an?(?<=half a)|(?<=half) an)?[ -]?"
    r"(?P<unit>hours?|hrs?|h|miles?|years?|(?<=and a half))\b(?P<half_after> and a half)?"
)
_AND_MINUTES = re.compile(r"(?i)(,| and)? (?P<count>[\w-]+( \w+)??)([ -]?min(ute)?s?\b|(?=\s*($|[.,;!)](?!\d))))")
_PERIODS = {
    "hour": "hour|hr|hourly",
    "day": "day|night|daily|nightly",
    "week": "week|wk|weekly",
    "month": "month|mo|monthly",
    "year": "year|yr|annum|yearly|annual|annually",
}
_PERIOD_OF = {word: period for period, words in _PERIODS.items() for word in words.split("|")}
_PER = re.compile(r" ?(?:/ ?|(?:an?|per|each|every) |(?=\w+ly\b))(\w+)")
_CLOCK_LENGTH = re.compile(r"(\d):(\d\d)")


class Amount(NamedTuple):
    """A number, time or date in a passage."""

    value: Value
    where: Stretch
    words: str


def amounts_in(passage: Passage) -> list[Amount]:
    """Find the numbers, times and dates, with "an hour and a half" and "twice" among them."""
    idioms = list(_idioms(passage.text))
    found = _plain_amounts(passage)
    others = [one for one in found if not any(idiom.where.holds(one.where) for idiom in idioms)]
    return sorted(idioms + others, key=lambda amount: amount.where)


def as_detail(amount: Amount, detail: Detail) -> Value | None:
    """Read an amount as a value of a detail, in its unit, if it could be one."""
    value = amount.value
    if detail.unit == "minutes" and (length := _CLOCK_LENGTH.fullmatch(amount.words)):
        return Value("number", 60 * int(length[1]) + int(length[2]), "minutes")
    if detail.unit == "minutes" and value.unit == "m":  # not metres
        return value._replace(unit="minutes") if " " not in amount.words else None
    if detail.type == "number":
        return read_as(value, "number", detail.unit)
    return read_as(value, "time" if detail.type == "time" else "date") if detail.type in ORDERED else None


def fact_value(fact: str, detail: Detail) -> Value | None:
    """Read a fact of a number, time or date. A cell such as "on request" is none."""
    value = Value("number", 0) if fact.lower() == "free" else read_value(fact)
    if value and detail.twenty_four_hours and re.fullmatch(r"\d\d:\d\d", fact):
        return value._replace(other_reading=None)
    return value and as_detail(Amount(value, Stretch(0, 0), fact), detail)


def is_the_fact(amount: Amount, fact: str, detail: Detail) -> bool:
    """Say whether an amount is a fact. One that is converted to another unit, or has a tolerance, may be rounded."""
    if not ((said := as_detail(amount, detail)) and (true := fact_value(fact, detail))):
        return False
    if same_value(said, true):
        return True
    unit = amount.value.unit or detail.unit
    if said.kind != "number" or not (detail.tolerance or (detail.unit and unit != detail.unit)):
        return False
    decimals = len(digits[1]) if (digits := re.search(r"\.(\d+)", amount.words)) else 0
    exact = read_as(true, "number", unit)
    is_near = abs(said.amount - true.amount) <= (detail.tolerance or 0.02 * abs(true.amount))
    slack = 0.51 if unit == detail.unit else 1  # the fact was rounded too, before it was converted
    is_near = is_near and not (decimals == 0 and unit == "hours")  # an hour is not 59 minutes
    return bool(exact and is_near and abs(exact.amount - amount.value.amount) <= slack * 10**-decimals)


def is_for_another_period(after: str, detail: Detail) -> bool:
    """Say whether the words after a sum make it another rate than a detail's, as "a week" does of a monthly fee."""
    if detail.unit not in CURRENCIES or not (per := _PER.match(after)) or per[1] not in _PERIOD_OF:
        return False
    own = {_PERIOD_OF[word] for name in detail.names[:1] for word in re.findall(r"\w+", name) if word in _PERIOD_OF}
    return bool(own) and _PERIOD_OF[per[1]] not in own


def written(amount: Amount, detail: Detail) -> str:
    """Write an amount as the log keeps a detail: a number in the detail's unit, without naming it."""
    value = as_detail(amount, detail) or amount.value
    return (
        amount.words if value.other_reading else show_value(value._replace(unit=""), twelve_hours=True).replace(",", "")
    )


def _plain_amounts(passage: Passage) -> list[Amount]:
    """Give a passage's values, with the whole of each number in words, such as "two thousand and fifty-one"."""
    found: list[Amount] = []
    ends = {token.start: token.end for token in passage.tokens if token.word[0].isdigit()}
    for value, start, end in passage.values:
        end = max(end, ends.get(start, end))
        amount = Amount(value, Stretch(start, end), passage.text[start:end])
        if found and (joined := _joined(found[-1], amount, passage)):
            start = found.pop().where.start
            end += len(cents[0]) if (cents := re.match(" cents| pence", passage.lowered[end:])) else 0
            amount = Amount(joined, Stretch(start, end), passage.text[start:end])
        found.append(amount)
    return found


def _joined(first: Amount, second: Amount, passage: Passage) -> Value | None:
    """Read two numbers in a row as one, where that is how it is said."""
    one, other = first.value, second.value
    link = passage.words(Stretch(first.where.end, second.where.start)).strip(", ")
    if not one.kind == other.kind == "number":
        return None
    if link == "point" and other.amount < 10:
        return other._replace(amount=one.amount + other.amount / 10)
    if link not in ("", "and"):
        return None
    if passage.lowered.startswith((" cents", " pence"), second.where.end):
        return one._replace(amount=one.amount + other.amount / 100)
    if first.words.lower().endswith("thousand") and other.amount < 1000:
        return other._replace(amount=one.amount + other.amount)
    if second.words.lower().startswith("hundred"):  # fourteen hundred
        return other._replace(amount=100 * (one.amount - 1) + other.amount)
    is_a_time = first.words.isalpha() and passage.lowered.endswith("at ", 0, first.where.start) and not link
    return read_value(f"{one.amount:g}:{other.amount:g}") if is_a_time else None


def _idioms(text: str) -> Iterator[Amount]:
    for match in _IDIOM.finditer(text):
        count = _SMALL.get(match[0].lower()) or int(match["score"] or len(match[0]))
        yield Amount(Value("number", count), Stretch(*match.span()), match[0])
    for match in _FRACTION.finditer(text):
        is_whole = not text.endswith((".", ","), 0, match.start()) or match["whole"].isalpha()  # not the 5 of 1.5
        if not is_whole or (amount := _count(match["whole"])) is None:
            continue
        amount, end = amount + 0.5 * bool(match["half"] or match["half_after"]), match.end()
        unit = SPELLINGS.get(match["unit"].lower(), "")
        if unit == "hours" and (more := _AND_MINUTES.match(text, end)) and 0 < (_count(more["count"]) or 0) < 60:
            amount = 60 * amount + (_count(more["count"]) or 0)
            unit = "minutes"
            end = more.end()
        if amount % 1 or end > match.end() or match["whole"].lower() in _SMALL:
            yield Amount(Value("number", amount, unit), Stretch(match.start(), end), text[match.start() : end])


def _count(words: str) -> float | None:
    word = sentence(tokenize(words))
    return int(word) if word.isdecimal() and len(word) < 5 else _SMALL.get(word)
