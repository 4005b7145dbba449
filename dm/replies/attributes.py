"""Whether a value is given for something other than a detail, as in "closes at 6:00" for an opening time."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dm.replies.cues import cue, has
from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Detail
from dm.values.units import CURRENCIES

_OPPOSITES = {"opens": "closes", "closes": "opens", "leaves": "arrives", "arrives": "leaves"}
_CLOCK = r"(?:\d\d?[:.]\d\d(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?|noon|midnight)"
_THROUGH = r" ?(?:[-\u2013\u2014]|to|until|till?|through|thru) ?"
_SPAN_SO_FAR = re.compile(rf"(?<![\w:])(?:(?:{_CLOCK}|from \d\d?){_THROUGH}|\d\d?[-\u2013]|between \S+( [ap]m)? and )$")
_SPAN_GOES_ON = re.compile(rf"{_THROUGH}{_CLOCK}(?!\w)")


class _Attribute(NamedTuple):
    """The words for something that a value may be given for, and the words that make it the detail itself."""

    words: re.Pattern[str]
    unless: re.Pattern[str]


def is_for_something_else(passage: Passage, where: Stretch, detail: Detail, facts: Iterable[str]) -> bool:
    """Say whether the words around a value give it to another attribute, another thing or another time.

    Words that are the detail's own, or among its option's `facts`, never do: a table may be of deposits, or of walks.
    """
    before, after = passage.before(where), passage.after(where)
    if has("formerly", before) or has("no_longer", after) or ("address" in detail.names and has("beside", before)):
        return True
    if detail.type == "time" and _is_the_other_end(passage, where, detail):
        return True
    name = " ".join(detail.names)
    if detail.unit and has("a_difference", after) and not has("relative", name):
        return True
    own = " ".join([name, detail.noun, *facts]).lower()
    return any(_is_given_for(one.words, passage, where) and not one.unless.search(own) for one in _others(detail))


def _is_given_for(words: re.Pattern[str], passage: Passage, where: Stretch) -> bool:
    """Say whether a value goes with some words: "the deposit is $500", "a $500 deposit"; not "with the deposit"."""
    lead_up, after = passage.lead_up(where), passage.after(where)
    for subject in words.finditer(lead_up, len(lead_up) - len(passage.before(where))):
        if cue("given_as").fullmatch(lead_up, subject.end()) and not has("counting", lead_up[: subject.start()]):
            return True
    noun = (link := cue("counted_as").match(after)) and words.match(after, link.end())
    return bool(noun and cue("noun_ends").match(after, noun.end()))


def _is_the_other_end(passage: Passage, where: Stretch, detail: Detail) -> bool:
    """Say whether a time is given as the end of something, where the detail is its start; or the other way round."""
    sides = [side for side in _OPPOSITES if any(has(side, name) for name in detail.names[:1])]
    lead_up, before = passage.lead_up(where), passage.before(where)
    if sides == ["closes"] and has("not_open_yet", before):
        return True
    if len(sides) != 1 or has("turned_round", before) or has("rescheduled", lead_up):
        return False
    is_a_start = sides[0] in ("opens", "leaves")
    if _SPAN_SO_FAR.search(lead_up):
        return is_a_start
    if _SPAN_GOES_ON.match(passage.lowered, where.end):
        return not is_a_start
    return any(cue("given_as").fullmatch(before, other.end()) for other in cue(_OPPOSITES[sides[0]]).finditer(before))


def _others(detail: Detail) -> Iterator[_Attribute]:
    kind = "sum" if detail.unit in CURRENCIES else "measure" if detail.unit else detail.type
    for entry in (*_entries()["any"], *_entries().get(kind, ())):
        yield _attribute(**entry)
    yield from map(_attribute, detail.others)


@cache
def _entries() -> dict[str, list[dict[str, str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _attribute(words: str, unless: str = "") -> _Attribute:
    return _Attribute(re.compile(rf"\b(?:{words})\b"), re.compile(rf"\b(?:{words}|{unless or words})\b"))
