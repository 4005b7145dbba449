"""Finding the gazetteer's places in typed text, typos and all."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from dm.domains.transit.geography import Point, metres_across
from dm.domains.transit.places.entries import Entry, distinct
from dm.domains.transit.places.gazetteer import Gazetteer
from dm.domains.transit.places.names import (
    DIRECTIONS,
    STREET_TYPES,
    Key,
    contractions,
    is_street,
    key_of,
    key_word,
    key_words,
    spelt_out,
)
from dm.domains.transit.places.spelling import LengthIndex, Speller
from dm.domains.transit.ragged import Floats
from dm.words import Token, ordinal, sentence, tokenize

LINKS = frozenset({",", "in", "on", "the", "near", "at", "and"})
SAME_AREA_METRES = 1500
SAME_SPOT_METRES = 450  # namesakes that all lie this close together are not worth a question
CROSSING_METRES = 200  # two streets with stops this close together cross there
_NOT_AFTER_A_LINE = frozenset({"am", "pm", "oclock", "o", "a", "p"}) | STREET_TYPES
_CLOSE_ENOUGH = 88  # per cent
_LONGER = 200 / _CLOSE_ENOUGH - 1 + 1e-9  # the most times longer that one of two close texts can be


class PlaceMention(NamedTuple):
    """A run of tokens that names a place, with the places that it may mean."""

    start: int  # in tokens
    end: int
    options: list[Entry]  # one place, the several that the words may mean, or none for a corner that we lack
    key: Key
    typos: int = 0

    @property
    def is_wide_area(self) -> bool:
        """Whether it names a whole borough or city."""
        return any(entry.kind in ("borough", "city") for entry in self.options[:1])

    @property
    def value(self) -> str:
        """The slot's value: the place's name or, for several, words that find the same several again."""
        if len(self.options) < 2:
            return self.options[0].name if self.options else ""
        key = spelt_out(self.key, but=STREET_TYPES)
        words = (ordinal(int(word)) if _is_street_number(key, at) else word for at, word in enumerate(key))
        return " ".join(word if word in ("and", "in") else word.capitalize() for word in words)


class PlaceFinder:
    """Finds a gazetteer's places in typed text."""

    def __init__(self, gazetteer: Gazetteer, ordinary_words: frozenset[str]) -> None:
        """`ordinary_words` are never taken for typos, and never name a place by themselves."""
        self.gazetteer = gazetteer
        self._ordinary = ordinary_words
        self._speller = Speller(gazetteer.names, gazetteer.streets, ordinary_words)
        self._phrases = {"".join(form): key for key in gazetteer.names for form in (key, spelt_out(key))}
        self._phrase_list = LengthIndex(self._phrases)
        self._contracted = _contracted(gazetteer)
        self._names_with: dict[str, set[Key]] = defaultdict(set)
        for key in gazetteer.names:
            for word in key:
                self._names_with[word].add(key)
        self._sights = np.array([entry.position for entry in gazetteer.entries if entry.kind == "landmark"])
        self.options = lru_cache(maxsize=2**12)(self._find_options)
        self._meeting = lru_cache(maxsize=2**10)(self._find_meeting)
        self._along = lru_cache(maxsize=2**10)(self._find_along)
        self._course = lru_cache(maxsize=2**10)(self._find_course)

    def warm_up(self) -> None:
        """Work out the courses of numbered streets now. They have the most corners, and a turn can name dozens."""
        for street in self.gazetteer.streets:
            if len(street) == 1 and street[0].isdecimal():
                self._course(street)

    def is_in_a_name(self, word: str) -> bool:
        """Whether some place has this very word in its name."""
        return key_word(word) in self._speller.words

    def mentions(self, tokens: Sequence[Token]) -> list[PlaceMention]:
        """Find the longest name at each point, from left to right."""
        found: list[PlaceMention] = []
        at = 0
        while at < len(tokens):
            best = self._longest_at(tokens, at) if self._speller.may_start(tokens[at].word) else None
            if best and tokens[at].word == "the":  # "the Met Cloisters" is not "the Met"
                bare = self._longest_at(tokens, at + 1)
                best = bare if bare and bare.end > best.end else best
            if best:
                is_prefixed = found and _is_prefix(found[-1], sentence(tokens[found[-1].end : at]))
                found.append(best._replace(start=found.pop().start) if is_prefixed else best)
            at = best.end if best else at + 1
        return found

    def closest(self, tokens: Sequence[Token], partly: bool = True) -> PlaceMention | None:
        """Find the name that words which must be a place shorten, nearly spell or, if `partly`, are part of."""
        words = tuple(key_words(tokens))
        typed = "".join(words)
        if (*words, "st") in self.gazetteer.names and words[-1:] and words[-1].isdecimal():  # "42nd"
            typed += "st"
        if typed in self._contracted and typed not in self._phrases:
            return PlaceMention(0, len(tokens), [self._contracted[typed]], words)
        near = self._phrase_list.between(len(typed) / _LONGER, len(typed) * _LONGER)
        match = process.extractOne(typed, near, scorer=fuzz.ratio, score_cutoff=_CLOSE_ENOUGH)
        # A number or a compass point is one letter of a key, and yet makes another place: East Palo Alto.
        if match and _digits(match[0]) == _digits(typed) and (words[0] not in DIRECTIONS or match[0][0] == words[0]):
            key = self._phrases[match[0]]
            return _as_one(PlaceMention(0, len(tokens), self.gazetteer.names[key], key))
        options = self._containing(words) if partly else []
        return PlaceMention(0, len(tokens), options, words) if options else None

    def likeliest_point(self, mention: PlaceMention) -> Point | None:
        """Where a mention is. Of namesake corners, one with far more landmarks round it than the rest stands out."""
        if len(mention.options) == 1:
            return mention.options[0].point
        if not (mention.options and "and" in mention.key and self._sights.size):
            return None
        metres = metres_across([entry.position for entry in mention.options], self._sights)
        fame = (metres <= SAME_AREA_METRES).sum(axis=1).tolist()
        *_, runner_up, best = sorted(fame)
        return mention.options[fame.index(best)].point if best > 3 * runner_up else None

    def _containing(self, words: Key) -> list[Entry]:
        """The places with all these words in their names: the shortest-named alone, if the rest lie round it."""
        if not words or all(word in STREET_TYPES or word.isdecimal() or len(word) < 3 for word in words):
            return []
        keys = set.intersection(*(self._names_with.get(word, set()) for word in words))
        named = (entry for key in sorted(keys, key=lambda key: (len(key), key)) for entry in self.gazetteer.names[key])
        entries = list(dict.fromkeys(named))
        entries = [entry for entry in entries if entry.kind != "stop"] or entries
        return entries[:1] if all(entry.is_at(entries[0].position, SAME_AREA_METRES) for entry in entries) else entries

    def _find_options(self, name: str) -> list[Entry]:
        """The places that a whole name may mean: none, one or several."""
        if entry := self.gazetteer.by_name.get(name):
            return [entry]
        tokens = tokenize(name)
        begin = int(len(tokens) > 1 and tokens[0].word == "the")
        for mention in self.mentions(tokens):
            if mention.start <= begin and {token.word for token in tokens[mention.end :]} <= {"station", "stop", ","}:
                return mention.options
        closest = self.closest(tokens[begin:])
        return closest.options if closest else []

    def _longest_at(self, tokens: Sequence[Token], start: int) -> PlaceMention | None:
        candidates = [self._narrowed(mention, tokens) for mention in self._starting_at(tokens, start)]
        best = max(candidates, key=lambda found: (found.end, bool(found.options), -found.typos), default=None)
        return best and _as_one(best)

    def _starting_at(self, tokens: Sequence[Token], start: int) -> Iterator[PlaceMention]:
        gazetteer = self.gazetteer
        for key, end, typos in self._speller.keys_at(tokens, start):
            ordinary = self._ordinary.issuperset([token.word for token in tokens[start:end]])
            # One misspelt word is too little to go on, unless it stands where a place must.
            sound = len(key) > 1 or not typos
            if key in gazetteer.names and sound and (not ordinary or self._is_famous(key, typos)):
                yield PlaceMention(start, end, gazetteer.names[key], key, typos)
            if key in gazetteer.streets:
                if not ordinary or sentence(tokens[end : end + 1]) == "and":
                    yield from self._corners(tokens, PlaceMention(start, end, [], key, typos))
                if is_street(key) and key not in gazetteer.names and not ordinary:
                    yield PlaceMention(start, end, self._along(key), key, typos)

    def _is_famous(self, key: Key, typos: int) -> bool:
        """Whether a name made of everyday words, such as "High Line", is still more likely the place."""
        return len(key) > 1 and not typos and self.gazetteer.names[key][0].kind != "stop"

    def _find_along(self, street: Key) -> list[Entry]:
        crossings = (self.gazetteer.corners[one].values() for one in sorted(self.gazetteer.streets[street]))
        return list(dict.fromkeys(entry for corners in crossings for entries in corners for entry in entries))

    def _find_meeting(self, street: Key, cross: Key) -> list[Entry]:
        """For a corner with no stop of its own: the stop on `street` that is next to one on `cross`."""
        (along, here), (_, there) = self._course(street), self._course(cross)
        metres = metres_across(here, there)
        nearest = int(metres.argmin())
        return [along[nearest // len(there)]] if metres.item(nearest) < CROSSING_METRES and street != cross else []

    def _find_course(self, street: Key) -> tuple[list[Entry], Floats]:
        """The places on a street, and their positions."""
        entries = self._along(street) + self.gazetteer.names.get((*street, "st"), [])
        return entries, np.array([entry.position for entry in entries])

    def _corners(self, tokens: Sequence[Token], street: PlaceMention) -> Iterator[PlaceMention]:
        """The corners of `street` with a street named just after it."""
        gazetteer = self.gazetteer
        link = tokens[street.end].word if street.end < len(tokens) else ""
        start = street.end + (link in ("and", "at"))
        is_between = street.start and tokens[street.start - 1].word == "between" and link == "and"
        for key, end, typos in self._speller.keys_at(tokens, start):
            # "Madison at 5" is a time, where "Madison at 5th" and "Madison and 5" are corners.
            maybe_time = len(key) == 1 and tokens[start].word.isdigit() and link != "and"
            unlinked = start == street.end and street.key[-1] not in STREET_TYPES and key[-1] not in STREET_TYPES
            two_ends = is_between and sentence(tokens[end : end + 1]) != "and"
            if key in gazetteer.streets and not (maybe_time or unlinked or two_ends):
                options = [
                    entry
                    for one in sorted(gazetteer.streets[street.key])
                    for other in sorted(gazetteer.streets[key] & gazetteer.corners[one].keys())
                    for entry in gazetteer.corners[one][other]
                ]
                if not options and link == "and" and not (typos or street.typos or key[-1] in self._ordinary):
                    options = list(self._meeting(street.key, key))
                plainly_a_corner = link == "and" and not is_between and {street.key[-1], key[-1]} <= STREET_TYPES
                if options or plainly_a_corner:
                    options.sort(key=lambda entry: entry.kind == "crossing")
                    both = (*street.key, "and", *key)
                    yield PlaceMention(street.start, end, distinct(options), both, street.typos + typos)

    def _narrowed(self, mention: PlaceMention, tokens: Sequence[Token]) -> PlaceMention:
        """Take in a following "in Brooklyn", "near Macy's", ", New York" or "on the 6"."""
        at = mention.end
        while at < min(len(tokens), mention.end + 3) and tokens[at].word in LINKS - {"at", "and"}:
            at += 1
        if on_line := self._on_line(mention, tokens, at):
            return on_line
        if at == len(tokens) or not self._speller.may_start(tokens[at].word):
            return mention
        following = max(self._starting_at(tokens, at), key=lambda other: other.end, default=None)
        if not following or len(following.options) != 1:
            return mention
        (area,), link = following.options, sentence(tokens[mention.end : at])
        if area.kind == "city":
            return mention._replace(end=following.end)
        if area.kind == "borough":
            inside = [entry for entry in mention.options if entry.borough == area.borough]
            key = (*mention.key, "in", *key_of(area.borough))
            return mention._replace(end=following.end, options=inside, key=key) if inside else mention
        spot = None if mention.is_wide_area else _beside(mention.options, area, link)
        return mention._replace(end=following.end, options=[spot]) if spot else mention

    def _on_line(self, mention: PlaceMention, tokens: Sequence[Token], at: int) -> PlaceMention | None:
        """The one of several stations that the lines named from `at` on pick out."""
        words = [token.word for token in tokens[at : at + 12]] if len(mention.options) > 1 else []
        if not words or _NOT_AFTER_A_LINE.intersection(key_words(tokens[at + 1 : at + 2])):
            return None
        on_line = [entry for entry in mention.options if words[0].upper() in entry.lines]
        if len(on_line) != 1 or (words[0] == "a" and words[1:2] not in ([], ["train"], ["line"], ["and"])):
            return None
        taken = 1
        while words[taken : taken + 1] == ["and"] and "".join(words[taken + 1 : taken + 2]).upper() in on_line[0].lines:
            taken += 2
        return mention._replace(end=at + taken + (words[taken : taken + 1] in (["train"], ["line"])), options=on_line)


def _is_prefix(mention: PlaceMention, link: str) -> bool:
    """Whether the mention only says where the next one is: "NYC City Hall", "in Manhattan at Houston St"."""
    return mention.is_wide_area and (link == "at" or (not link and mention.options[0].kind == "city"))


def _as_one(mention: PlaceMention) -> PlaceMention:
    if len(mention.options) < 2:
        return mention
    first = mention.options[:1]
    is_one_spot = all(entry.is_at(first[0].position, SAME_SPOT_METRES) for entry in mention.options)
    return mention._replace(options=first) if is_one_spot else mention


def _beside(options: list[Entry], other: Entry, link: str) -> Entry | None:
    """The option that `other` is named to point out, as in "23 St, Chelsea", if it is not a place of its own."""
    nearest = min(options, key=lambda entry: math.dist(entry.position, other.position), default=None)
    is_wide = other.kind == "neighbourhood" and (link != "," or len(options) > 1)
    if not nearest or not (is_wide or link in ("", "near", "near the")):
        return None
    return nearest if nearest.is_at(other.position, SAME_AREA_METRES if is_wide else SAME_SPOT_METRES) else None


def _contracted(gazetteer: Gazetteer) -> dict[str, Entry]:
    """Sights are listed with the best known first, and that is the one that a contraction means."""
    sights = [entry for entry in reversed(gazetteer.entries) if entry.is_sight]
    return {short: entry for entry in sights for short in contractions(key_of(entry.label))}


def _is_street_number(key: Key, at: int) -> bool:
    return key[at].isdecimal() and (at + 1 == len(key) or key[at + 1] in STREET_TYPES or key[at + 1] == "and")


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
