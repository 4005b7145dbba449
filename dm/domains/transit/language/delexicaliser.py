"""Delexicalising a turn: first the names that we know, then dates and times, then names that we do not know."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from dm.domains.transit.clock import WEEKDAYS
from dm.domains.transit.geography import metres_between
from dm.domains.transit.language.dates import find_dates, may_hold_a_date
from dm.domains.transit.language.delexicalised import DelexicalisedTurn, Word
from dm.domains.transit.language.references import find_references
from dm.domains.transit.language.shortcuts import without_shortcuts
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.language.times import find_times, may_hold_a_time
from dm.domains.transit.places.finder import PlaceFinder, PlaceMention
from dm.domains.transit.places.towns import SAME_TOWN_METRES, TownMention, towns
from dm.words import Token, tokenize

SHORT = 60  # characters; such turns are cached, since many people type the same ones
BIG_TOWN_THOUSANDS = 100  # "Washington" is that city, not part of "Washington Heights"

# Each word has a letter: a known (P)lace, a (T)own, (?) strange, (n) everyday but seen in names, (#) a number,
# (o)f, a comma or (.) anything else. A name is a run of them, perhaps with a country after it.
_NAME = re.compile(r"(?:[n#]{0,3}[?T]|#n|n(?=n|P))(?:[?Tn]|o[?Tn]|#(?=[n?]))*(?:P[?n]*)?(?:#?,[?T]+(?![n#P]))?|P\?+")
_DETERMINERS = ("the ", "a ", "an ", "my ", "some ", "there", "it ", "me ")


@dataclass(eq=False)
class _TurnWithNames:
    """A turn with its known names lifted out, which depends on nothing but its text."""

    text: str
    tokens: list[Token]
    turn: DelexicalisedTurn
    needs_clock: bool


class _Run(NamedTuple):
    """Words that may be a name."""

    words: list[Word]
    letters: str
    tokens: list[Token]
    before: str
    after: str
    is_proper: bool  # it has a capital letter or a town in it


class Delexicaliser:
    """Replaces the places, times and dates in typed text by placeholders."""

    def __init__(self, places: PlaceFinder, templates: Templates) -> None:
        self.places, self.templates = places, templates
        self._letter_of = lru_cache(maxsize=2**14)(self._find_letter)
        self._recall_named = lru_cache(maxsize=2**10)(self._named)
        self._recall_rest = lru_cache(maxsize=2**10)(self._rest)

    def delexicalise(
        self, text: str, now: datetime | None, expected: str, known: Mapping[str, str]
    ) -> DelexicalisedTurn:
        """Lift the places, times and dates out of a turn.

        `expected` is "PLACE" or "TIME" when the system has just asked for one. `known` has the trip's places.
        """
        is_short = len(text) <= SHORT
        named = (self._recall_named if is_short else self._named)(text)
        if references := find_references(named.turn, text, known, self.places, self.templates):
            return self._rest(replace(named, turn=named.turn.replaced(references)), now, expected)
        return (self._recall_rest if is_short else self._rest)(named, now if named.needs_clock else None, expected)

    def _named(self, text: str) -> _TurnWithNames:
        tokens = without_shortcuts(tokenize(text), self.places, self.templates)
        turn = DelexicalisedTurn([Word(self.templates.corrected(word), start, end) for word, start, end in tokens])
        turn = turn.replaced(self._known_names(text, tokens))
        return _TurnWithNames(text, tokens, turn, may_hold_a_time(turn.text) or may_hold_a_date(turn.text))

    def _rest(self, named: _TurnWithNames, now: datetime | None, expected: str) -> DelexicalisedTurn:
        turn = named.turn
        if named.needs_clock:
            turn = _lift(turn, "DATE", find_dates(turn.text, now))
            may_be_street = expected == "PLACE" and "PLACE" not in turn.text
            turn = _lift(turn, "TIME", find_times(turn.text, now, expected == "TIME", may_be_street))
            turn = turn.replaced(self._story_clock(turn, now)) if now else turn
        turn = turn.replaced((turn.span(*match.span()), None) for match in self.templates.ignore.finditer(turn.text))
        return turn.replaced(self._strange_names(turn, named.text, named.tokens, expected == "PLACE"))

    def _story_clock(self, turn: DelexicalisedTurn, now: datetime) -> Iterator[tuple[slice, None]]:
        """The words that only repeat the card's "It is Monday 8:00 am": they say so, or stand beside another time."""
        for match in self.templates.cues["clock"].finditer(turn.text) if "TIME" in turn.text else ():
            span = turn.span(*match.span())
            words = turn.words[span]
            is_now = any(word.word == "TIME" and word.value == f"{now:%H:%M}" for word in words)
            others = {word.word for word in words} - {"TIME", ",", "at", WEEKDAYS[now.weekday()]}
            if is_now and others.isdisjoint(WEEKDAYS) and (others or turn.text.count("TIME") > 1):
                yield span, None

    def _known_names(self, text: str, tokens: list[Token]) -> Iterator[tuple[slice, Word]]:
        """The longer of the local place and the town at each point. A town still has to prove to be meant."""
        mentions = {mention.start: mention for mention in self.places.mentions(tokens)}
        at, may_be_town = 0, towns().may_start
        while at < len(tokens):
            local = mentions.get(at)
            town = self._town_at(text, tokens, at) if may_be_town(tokens[at].word) else None
            if not (local or town):
                at += 1
                continue
            if town and any(mentions[inner].end > town.end for inner in range(at + 1, town.end) if inner in mentions):
                town = None  # "the Bronx Zoo"
            end = max(at + 1, local.end if local else 0, town.end if town else 0)
            word = Word("PLACE" if local else "TOWN", tokens[at].start, tokens[end - 1].end)
            if town and town.end == end:
                word = word._replace(town=town.value)
            if local and not (town and town.end == end and _is_elsewhere(town, local)):
                word = self._located(word, local)
            if local or town:
                yield slice(at, end), word
            at = end

    def _town_at(self, text: str, tokens: list[Token], at: int) -> TownMention | None:
        town = towns().starting_at(tokens, at, text)
        is_everyday = town and town.end == at + 1 and tokens[at].word in self.templates.vocabulary
        return None if is_everyday else town

    def _strange_names(
        self, turn: DelexicalisedTurn, text: str, tokens: list[Token], expected: bool
    ) -> Iterator[tuple[slice, Word]]:
        """Strange words where a place belongs are a place: a misspelt one, or one that we do not know."""
        shape = "".join(
            [self._letter_of(word.word) or _letter_in_context(turn, at, text) for at, word in enumerate(turn.words)]
        )
        if not (spans := [slice(*match.span()) for match in _NAME.finditer(shape)]):
            return
        # Each is judged as if all were places, since "Foo to Bar" is evidence for both.
        supposed = turn.replaced((span, turn.lifted(span, "PLACE", "?")) for span in spans)
        contexts = [(before, after) for word, before, after in supposed.occurrences("PLACE") if word.value == "?"]
        cued = [self._is_cued(*context) for context in contexts]
        expected = expected and not any(cued) and "P" not in _NAME.sub("", shape)
        is_aside = bool(self.templates.cues["aside"].search(turn.text))
        is_shouted = text.isupper()
        starts = [token.start for token in tokens]
        for span, (before, after), is_cued in zip(spans, contexts, cued, strict=True):
            words = turn.words[span]
            typed = tokens[bisect_left(starts, words[0].start) : bisect_left(starts, words[-1].end)]
            is_proper = "T" in shape[span] or (span.start > 0 and text[words[0].start].isupper() and not is_shouted)
            run = _Run(words, shape[span], typed, before, after, is_proper)
            is_answer = expected and (is_proper or before in ("", "the", "no", "no ,") or len(supposed.words) < 5)
            if place := self._read(run, certain=is_cued or is_answer or self._speaks_for_itself(run, is_aside)):
                yield span, place
                expected = False

    def _speaks_for_itself(self, run: _Run, is_aside: bool) -> bool:
        """Whether it is a place though nothing gives it a role: "Narnia Road", "in Fresno", "Oz weather"."""
        cues = self.templates.cues
        return bool(
            (len(run.words) > 1 and cues["name_end"].fullmatch(run.words[-1].word))
            or (self.templates.nearby.search(run.before) and (run.is_proper or is_aside))
            or (not run.before and (cues["aside"].match(run.after) or (run.letters == "T" and not run.after)))
        )

    def _read(self, run: _Run, certain: bool) -> Word | None:
        """The place that a run stands for. Unless it is `certain` to be one, only a name that we know will do."""
        words, letters = run.words, run.letters
        word = Word("PLACE", words[0].start, words[-1].end, town=words[0].town if letters == "T" else "")
        is_big_town = any(town.thousands >= BIG_TOWN_THOUSANDS for town in towns().options(word.town))
        is_possible = certain or not run.before or run.after.startswith("to ") or letters[0] == "P"
        if is_possible and not is_big_town and (closest := self.places.closest(run.tokens, partly=certain)):
            return self._located(word, closest)
        if known := next((inner for inner in words if inner.word == "PLACE"), None):
            # "From beautiful Bryant Park" holds a known place, but "from Boston South Ferry" does not.
            is_unmistakable = "T" not in letters and known.point and len(run.tokens) > len(words)
            if letters[0] == "P" or not certain or is_unmistakable:
                return known
        if not certain or set(letters) == {"n"}:
            return None
        return word._replace(town=word.town or towns().closest(run.tokens))

    def _is_cued(self, before: str, after: str) -> bool:
        is_verb = before.endswith("to") and after.startswith(_DETERMINERS)  # "going to grab the bus"
        opens_clause = before.rpartition(" ")[2] in ("", ",", "the", "and")
        has_role_after = opens_clause and after != "to" and self.templates.role_after(after)
        return bool((self.templates.expects_place(before) and not is_verb) or has_role_after)

    def _find_letter(self, word: str) -> str:
        """Nothing, if it depends on what was typed around the word."""
        if word == "," or word[0].isdigit():
            return ""
        if letter := {"PLACE": "P", "TOWN": "T", "of": "o"}.get(word):
            return letter
        if word not in self.templates.vocabulary:
            return "?"
        return "n" if self.templates.cues["name_part"].fullmatch(word) else "."

    def _located(self, word: Word, mention: PlaceMention) -> Word:
        return word._replace(
            value=mention.value, is_wide_area=mention.is_wide_area, point=self.places.likeliest_point(mention)
        )


def _letter_in_context(turn: DelexicalisedTurn, at: int, text: str) -> str:
    word, start, *_ = turn.words[at]
    if word == ",":
        return "," if text[start] == "," else "."
    # "42nd" can stand for its street, but "the 2nd" is more likely an option.
    follows_compass = at and turn.words[at - 1].word in ("w", "e", "west", "east")
    return "?" if word[-1].isalpha() and (follows_compass or int(word[:-2]) > 4) else "#"


def _lift(turn: DelexicalisedTurn, kind: str, found: Sequence[tuple[int, int, str]]) -> DelexicalisedTurn:
    spans = [(turn.span(start, end), value) for start, end, value in found]
    return turn.replaced([(span, turn.lifted(span, kind, value)) for span, value in spans]) if spans else turn


def _is_elsewhere(town: TownMention, local: PlaceMention) -> bool:
    """Whether the words go on past the local name to that of another town: "Long Beach, CA"."""
    return town.end > local.end and not any(
        metres_between(option.point, entry.point) < SAME_TOWN_METRES
        for option in town.options[:1]
        for entry in local.options
    )
