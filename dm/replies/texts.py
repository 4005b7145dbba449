"""Facts that are words, phone numbers, or a yes or no: where a passage gives one."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from dm.domains.table.cells import parts_of
from dm.domains.table.keys import text_key
from dm.replies.cues import denies, has, without_idioms
from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Detail
from dm.values.reading import FoundValue

_TITLE = re.compile(r"(?i)^(prof|professor|dr|doctor|mr|mrs|ms|mx|the|a|an)\b\.? +(?=\S)")
_CODE = re.compile(r"(?=.*[A-Z])[A-Z\d .,-]{4,16}|(?=.*[a-z])(?=.*\d)[a-z\d]{4,12}")
_ADVERB = re.compile(r"\b(\w+)ly(?=[ -](?:priced|located|situated|sized|rated))")
_LABELLED_NUMBER = re.compile(r"([^\W\d][^\d,]*) (\d+(?:\.\d+)?)")
_PHONE = re.compile(r"(?<![\w$.])\+?\(?\d(?:[ ().\u2013-]{0,2}\d){6,14}(?!\d)")


def bare(fact: str) -> str:
    """Drop the title or article that a name begins with."""
    return _TITLE.sub("", fact)


def find_fact(passage: Passage, fact: str, detail: Detail) -> list[Stretch]:
    """Find where a passage gives a fact in words: not denied, and not as a part of another option's value."""
    if detail.type == "list":
        parts = [find_fact(passage, part, Detail(detail.names)) for part in parts_of(fact)]
        return [where for part in parts for where in part] if all(parts) else []
    if not any(map(str.isalnum, fact)):  # $$$ has $$ in it
        runs = re.finditer(f"[{re.escape(fact)}]+(?!\\d)", passage.text) if fact else ()
        return [Stretch(*run.span()) for run in runs if run[0] == fact]
    ways = (_as_a_code, _by_surname, _as_an_adverb, _as_labelled_numbers)
    found = passage.find(bare(fact)) or [where for way in ways for where in way(passage, fact)]
    found = [where for where in found if not has("denied", passage.before(where))]
    if len(fact) == 1 and len(passage.tokens) > 1:  # the grade A is not the article
        found = [where for where in found if passage.text[where.start] == fact]
    longer = [other for other in detail.values if fact in other and other != fact] if found else []
    taken = [where for other in longer for where in passage.find(other)]
    return [where for where in found if not any(one.holds(where) for one in taken)]


def find_short_form(passage: Passage, fact: str, detail: Detail) -> list[Stretch]:
    """Find a name by its first word alone, as "Meridian" for "Meridian Wings", if no other value has that word."""
    first = bare(fact).partition(" ")[0]
    if not (first.isalpha() and first.istitle()) or any(first in other for other in detail.values if other != fact):
        return []
    return [Stretch(*match.span()) for match in re.finditer(rf"\b{first}\b(?! [A-Z])", passage.text)]


def find_synonym(passage: Passage, fact: str, detail: Detail) -> list[Stretch]:
    """Find a fact by the domain's other words for it, as "mid-range" for "moderate"."""
    synonyms = (
        words for value, others in detail.synonyms.items() if text_key(value) == text_key(fact) for words in others
    )
    return [where for words in synonyms for where in passage.find(words)]


def _as_a_code(passage: Passage, fact: str) -> list[Stretch]:
    """Find a code, such as a postcode, with its spaces anywhere: CB1 2DP for "cb12dp", or for "C.B 1, 2 D.P"."""
    if not _CODE.fullmatch(fact):
        return []
    pattern = "[ -]?".join(re.findall(r"\w", fact.lower()))
    return [Stretch(*match.span()) for match in re.finditer(rf"\b{pattern}\b", passage.lowered)]


def _by_surname(passage: Passage, fact: str) -> list[Stretch]:
    """Find "Professor Okafor" for "Prof. Priya Okafor"."""
    title, *names = fact.split() or [""]
    return passage.find(f"{title} {names[-1]}") if bare(fact) != fact and title.endswith(".") else []


def _as_an_adverb(passage: Passage, fact: str) -> list[Stretch]:
    """Find "moderately priced" for "moderate"."""
    return [Stretch(*match.span()) for match in _ADVERB.finditer(passage.lowered) if match[1] == fact.lower()]


def _as_labelled_numbers(passage: Passage, fact: str) -> list[Stretch]:
    """Find "double 70, single 50", which is how a cell keeps a JSON object, in any order and wording."""
    entries = [_LABELLED_NUMBER.fullmatch(part) for part in fact.split(", ")]
    if len(entries) < 2 or not all(entries):
        return []
    found = [list(_with_its_number(passage, entry[1], float(entry[2]))) for entry in entries if entry]
    return [where for places in found for where in places] if all(found) else []


def _with_its_number(passage: Passage, label: str, number: float) -> Iterator[Stretch]:
    """Find a label that is given a number: the next in its clause, or else the one before, or else the next line's."""
    for name in passage.find(label):
        clause = passage.clause(name)
        beside = _values_within(passage, clause)
        if not beside and passage.text.startswith("\n", clause.end):  # the next cell of a table's row
            beside = _values_within(passage, passage.clause(Stretch(clause.end + 1, clause.end + 1)))
        for one in [one for one in beside if one.start >= name.end][:1] or beside[-1:]:
            if one.value.amount == number:
                yield Stretch(min(name.start, one.start), max(name.end, one.end))


def _values_within(passage: Passage, part: Stretch) -> list[FoundValue]:
    first, last = (bisect_left(passage.values, at, key=lambda found: found.start) for at in part)
    return passage.values[first:last]


def phone_numbers(passage: Passage) -> list[Stretch]:
    """Find the runs of digits that are long enough to be phone numbers."""
    return [Stretch(*match.span()) for match in _PHONE.finditer(passage.text)]


def yes_or_no(words: str) -> str | None:
    """Read an answer in lower case, such as "no problem, it does", as "yes" or "no"; or None if it is neither."""
    has_it, words = has("it_has", words), without_idioms(words)
    if has("ignorance", words) or has("maybe", words):
        return None
    if denies(words) or has("no", words) or has("it_lacks", words) or re.search(r"[✗✘❌🚫]|^\W*n\W*$", words):
        return "no"
    return "yes" if has("yes", words) or has_it or re.search(r"[✓✔✅]|^\W*y\W*$", words) else None


def opening_yes_or_no(words: str) -> str | None:
    """Read the "Yes," or "No." that an answer opens with, if it does."""
    opening = re.match(r"\W*(yes|yeah|yep|nope|no)(?=\W*$|\s?[^\w\s])", without_idioms(words))
    return opening and yes_or_no(opening[1])
