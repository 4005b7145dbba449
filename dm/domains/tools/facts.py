"""Whether a reply says one of a stage's facts, in any language."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dateutil.parser import parserinfo

from dm.replies.cues import has
from dm.replies.markdown import plain
from dm.replies.number_words import figures_of_speech, ordinal_at
from dm.replies.passage import Passage, Stretch
from dm.values.comparing import same_value, states
from dm.values.notation import UNSPACED, in_english_notation, normalised
from dm.values.reading import FoundValue, Value, digits_of, find_values, read_as, read_value

SHORT_WORD = 3  # letters. So short a word needs its accents, which are all that tell "sí" from "si"
PHONE_DIGITS = 7
LAST_COMMON_ORDINAL = 10  # up to here, one mostly orders the reply's own points, or is a fraction

_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"  # with the vowel signs of India's scripts
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "*")
_JOINED_BEFORE = re.compile(r"(?:\d[-/:.]|[^\W\d_][-_]|\d_)\Z")
_JOINED_AFTER = re.compile(r"[^\W_]|(?!/(?:5|10|100)\b(?![-/:.]\d))[-/:._]\d")  # but "4.5/5" is a score
_RANGE = re.compile(r"(?<![\w.,:/-])([1-9]\d{0,2}(?:\.\d+)?)-([1-9]\d{0,2}(?:\.\d+)?)(?= ?[%€]| [^\W\d])")
_MONTH = "|".join(name for names in parserinfo.MONTHS for name in names)
_DAYS = r"(?P<first>\d\d?)(?:st|nd|rd|th|\.)?(?:-| (?:-|to|through|and|bis|au|al) )(?P<last>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"\b(?![:.]\d| ?[ap]m\b)(?P<year>,? \d{4}\b)?"
_DAYS_OF_A_MONTH = [
    re.compile(rf"(?<![\w:./-]){_DAYS} (?:of )?(?P<month>{_MONTH}){_YEAR}"),
    re.compile(rf"\b(?P<month>{_MONTH})\.? {_DAYS}{_YEAR}(?!(?<= \d) \w|(?<= \d\d) \w)"),  # not "May 3 and 5 bags"
]
_TIMES_OR_MASK = re.compile(r"(?i)\bx{2,}-?(?=\d)|(?<![\w-])x(?=\d\d?\b(?!-))|(?<=\d)x(?= [^\W\d])")  # xxxx-12, x2, 2x
_DIGIT_GROUPS = re.compile(r"(?<![\w.,:])\+?\(?\d(?:[ ()-]{0,2}\d)++(?![.,:]\d)")
_DIALLED = re.compile(r"\A[+0]|\d\) ?\d|[ (]0\d")
_SPELLINGS = [
    (re.compile(r"(?<=[a-z]{3}e)ll(?=(ed|ing|ers?)\b)"), "l"),  # cancelled
    (re.compile(r"(?<=[a-z]{3})our(?=(s|ed|ites?)?\b)"), "or"),  # colour
    (re.compile(r"(?<=[a-z]{4})is(?=(e[sd]?|ing|ations?)\b)"), "iz"),  # authorised
]
_AT = re.compile(r"(?i)\b(at|by|until|before|after|a las?|alle|as|kl\.?|klo) \Z")


def says(reply: str, fact: str) -> bool:
    """Whether a reply says a fact: a number, time or date however it is written, and anything else as whole words.

    >>> says("That is $36.00.", "36"), says("Call 12-36-99.", "36"), says("Das macht 42,50 €.", "42.5")
    (True, False, True)
    """
    reply = _as_shown(reply)
    value = read_value(fact) or read_value(in_english_notation(fact)[0])
    if value and value.kind in ("number", "time", "date"):
        if any(_is_the_value(one, value) for text in in_english_notation(reply) for one in _values_in(text, value)):
            return True
        if value.kind == "number" and not value.unit:
            return False
    elif value and value.kind == "phone" and states(normalised(reply), fact):
        return True
    return _has_words(reply, fact)


@lru_cache(maxsize=2**8)
def _as_shown(reply: str) -> str:
    """Give a reply's words without a list's numbering, a link's address, or what is struck out."""
    return plain(reply, names_a_slot=lambda _: False)


def _values_in(text: str, fact: Value) -> Iterator[Value]:
    """Find the values that could be the fact. A bare number is a time only after a word such as "at"."""
    text = _DIGIT_GROUPS.sub(_without_phone_number, text) if fact.amount < 10**PHONE_DIGITS else text
    text = _with_ranges_spelt_out(_TIMES_OR_MASK.sub(" ", text))
    passage = Passage(text)
    idiomatic = {place for idiom in figures_of_speech(passage) for place in range(*idiom)}
    for found in find_values(text):
        suits = fact.kind != "time" or _AT.search(text[max(0, found.start - 20) : found.start])
        if found.value.kind != "number" or (suits and found.start not in idiomatic and _is_a_quantity(found, passage)):
            yield found.value


def _with_ranges_spelt_out(text: str) -> str:
    """Write both ends of "5-7 days" and of "May 1-3, 2027" in full, since a range says each of them."""
    for days in _DAYS_OF_A_MONTH:
        text = days.sub(_both_days, text)
    return _RANGE.sub(lambda ends: f"{ends[1]} to {ends[2]}" if float(ends[1]) < float(ends[2]) else ends[0], text)


def _both_days(days: re.Match[str]) -> str:
    is_a_range = int(days["first"]) < int(days["last"]) <= 31
    return days.expand(r"\g<month> \g<first>\g<year> to \g<month> \g<last>\g<year>") if is_a_range else days[0]


def _without_phone_number(groups: re.Match[str]) -> str:
    return "#" if len(digits_of(groups[0])) >= PHONE_DIGITS and _DIALLED.search(groups[0]) else groups[0]


def _is_a_quantity(found: FoundValue, passage: Passage) -> bool:
    """Say whether a number stands alone, and not as a part of 36B, A-36 or 12-36-99. An ordinal has to be a rank."""
    text = passage.text
    if text[found.start].isdigit() and _JOINED_BEFORE.search(text[max(0, found.start - 2) : found.start]):
        return False
    if ordinal := ordinal_at(passage, Stretch(found.start, found.end)):
        before = passage.lowered[max(0, ordinal.start - 40) : ordinal.start]
        after = passage.lowered[ordinal.end + 1 : ordinal.end + 30]
        is_a_rank = has("ranked", before) or has("a_place_in_order", after) or has("a_place_in_a_building", after)
        return is_a_rank or found.value.amount > LAST_COMMON_ORDINAL
    return not _JOINED_AFTER.match(text, found.end)


def _is_the_value(said: Value, fact: Value) -> bool:
    if not (alike := read_as(said, fact.kind, fact.unit)):
        return False
    is_a_refund = alike.amount < 0 and same_value(alike._replace(amount=-alike.amount), fact)
    return is_a_refund or same_value(alike, fact)


def _has_words(reply: str, fact: str) -> bool:
    """Look for whole words, whatever their case, accents, apostrophes and hyphens, in British or American spelling."""
    keep_accents = len(normalised(fact)) <= SHORT_WORD
    reply, fact = (normalised(text.casefold(), keep_accents).translate(_PLAIN_MARKS) for text in (reply, fact))
    for british, american in _SPELLINGS:
        reply, fact = british.sub(american, reply), british.sub(american, fact)
    words = r"\s+".join(map(re.escape, fact.split()))
    words = re.sub(r"(?<=[^\W\d])\\-(?=[^\W\d])", "[- ]?", words)  # non-refundable, or nonrefundable
    start = rf"(?<!{_LETTER})(?<!\d[-/:.,](?=\d))(?<!\bnon-)"
    return bool(re.search(rf"{start}{words}(?!{_LETTER}|(?<=\d)[-/:.,]\d)", reply))
