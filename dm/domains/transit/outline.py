"""A turn's outline: its words, with each place and time lifted out and standing as PLACE or TIME."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dm.domains.transit.geography import Point
from dm.domains.transit.places import Mention, PlaceFinder
from dm.domains.transit.templates import Templates
from dm.domains.transit.times import find_times
from dm.words import Token, sentence

REACH = 14  # how many words around a place or a time can bear on its role


class Word(NamedTuple):
    word: str
    start: int  # in characters of the typed text
    end: int
    value: str = ""  # of a PLACE or a TIME; empty for a place that we do not know
    point: Point | None = None


def outline(
    tokens: list[Token], places: PlaceFinder, templates: Templates, now: datetime | None, expected: str
) -> list[Word]:
    """`expected` is "PLACE" or "TIME" when the system has just asked for one."""
    words = [Word(templates.mended(word), start, end) for word, start, end in tokens]
    for mention in reversed(places.mentions(tokens)):
        words[mention.start : mention.end] = [_place(mention, tokens)]

    text = sentence(words)
    for start, end, value in sorted(find_times(text, now, expected == "TIME"), reverse=True):
        span = word_span(text, start, end)
        words[span] = [Word("TIME", words[span][0].start, words[span][-1].end, value)]

    text = sentence(words)
    for match in reversed(list(templates.ignore.finditer(text))):
        del words[word_span(text, *match.span())]
    return list(_with_strange_places(words, tokens, places, templates, expected == "PLACE"))


def word_span(text: str, start: int, end: int) -> slice:
    """The words of a sentence that a range of its characters covers."""
    return slice(text.count(" ", 0, start), text.count(" ", 0, end) + 1)


def around(words: Sequence[Word], span: slice) -> tuple[str, str]:
    """The words just before a span, and just after it."""
    return sentence(words[max(0, span.start - REACH) : span.start]), sentence(words[span.stop : span.stop + REACH])


def occurrences(kind: str, words: Sequence[Word]) -> Iterator[tuple[Word, str, str]]:
    return ((word, *around(words, slice(at, at + 1))) for at, word in enumerate(words) if word.word == kind)


def _with_strange_places(
    words: list[Word], tokens: list[Token], places: PlaceFinder, templates: Templates, expected: bool
) -> Iterator[Word]:
    """Strange words where a place belongs are a place: a misspelt one, or one that we do not know."""
    typed = {token.start: token for token in tokens}
    shape = "".join(
        "?" if templates.is_strange(w.word) else "s" if w.word in ("street", "avenue") else "." for w in words
    )
    expected = expected and all(word.word != "PLACE" for word in words)
    done = 0
    for match in re.finditer(r"\?[?s]*", shape):
        span = slice(*match.span())
        run, (before, after) = [typed[word.start] for word in words[span]], around(words, span)
        is_verb = after.startswith(("the ", "a ", "my ", "there"))  # "going to grab the bus"
        certain = (templates.expects_place(before) and not is_verb) or (expected and len(words) <= len(run) + 2)
        possible = certain or not before or after.startswith("to ")
        closest = places.closest(run) if possible else None
        if certain and not closest and after.startswith("PLACE"):  # "from inside Penn Station"
            yield from words[done : span.start]
            done = span.stop
        elif closest or (certain and not all(token.word.isdigit() for token in run)):
            yield from words[done : span.start]
            yield _place(closest, run) if closest else Word("PLACE", run[0].start, run[-1].end)
            done = span.stop
    yield from words[done:]


def _place(mention: Mention, tokens: Sequence[Token]) -> Word:
    point = mention.options[0].point if len(mention.options) == 1 else None
    return Word("PLACE", tokens[mention.start].start, tokens[mention.end - 1].end, mention.value, point)
