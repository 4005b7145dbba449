"""Finding the gazetteer's places in typed text, typos and all."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from dm.domains.transit.gazetteer import Entry, Gazetteer, distinct
from dm.domains.transit.names import SPELT_OUT, STREET_TYPES, Key, key_of, key_word, key_words
from dm.words import Token, ordinal, sentence, tokenize

LINKS = frozenset({",", "in", "on", "the", "near", "at", "and"})
_CLOCK_WORDS = frozenset({"am", "pm", "oclock", "o", "a", "p"})
_CLOSE_ENOUGH = 88


class Mention(NamedTuple):
    start: int  # in tokens
    end: int
    options: list[Entry]  # one place, or the several that the words may mean
    key: Key
    typos: int = 0

    @property
    def value(self) -> str:
        """The slot's value: the place's name or, for several, words that find the same several again."""
        if len(self.options) == 1:
            return self.options[0].name
        words = (ordinal(int(word)) if _is_street_number(self.key, at) else word for at, word in enumerate(self.key))
        return " ".join(word if word in ("and", "in") else word.capitalize() for word in words)


class PlaceFinder:
    def __init__(self, gazetteer: Gazetteer, ordinary_words: frozenset[str]) -> None:
        """`ordinary_words` are never taken for typos, and never name a place by themselves."""
        self.gazetteer = gazetteer
        self._ordinary = ordinary_words
        keys = [*gazetteer.names, *gazetteer.streets]
        self._prefixes = {key[:length] for key in keys for length in range(1, len(key) + 1)}
        self._words = {word for key in keys for word in key}
        self._correctable = sorted(word for word in self._words | SPELT_OUT if len(word) > 3 and word.isalpha())
        self._phrases = {"".join(key): key for key in gazetteer.names}
        self._readings = lru_cache(maxsize=2**14)(self._find_readings)
        self.options = lru_cache(maxsize=2**12)(self._find_options)

    def mentions(self, tokens: Sequence[Token]) -> list[Mention]:
        """The longest name at each point, from left to right."""
        found, at = [], 0
        while at < len(tokens):
            candidates = [self._narrowed(mention, tokens) for mention in self._starting_at(tokens, at)]
            best = max(candidates, key=lambda mention: (mention.end, -mention.typos), default=None)
            found += [best] if best else []
            at = best.end if best else at + 1
        return found

    def closest(self, tokens: Sequence[Token]) -> Mention | None:
        """For words that must be a place: the name that they nearly spell, ignoring spaces."""
        typed = "".join(key_words(tokens))
        match = process.extractOne(typed, self._phrases.keys(), scorer=fuzz.ratio, score_cutoff=_CLOSE_ENOUGH)
        if not match or _digits(match[0]) != _digits(typed):
            return None
        key = self._phrases[match[0]]
        return Mention(0, len(tokens), self.gazetteer.names[key], key)

    def _find_options(self, name: str) -> list[Entry]:
        """The places that a whole name may mean: none, one or several."""
        if entry := self.gazetteer.by_name.get(name):
            return [entry]
        tokens = tokenize(name)
        begin = int(len(tokens) > 1 and tokens[0].word == "the")
        for mention in self.mentions(tokens):
            if mention.start <= begin and {token.word for token in tokens[mention.end :]} <= {
                "station",
                "stop",
                ",",
            }:
                return mention.options
        closest = self.closest(tokens)
        return closest.options if closest else []

    def _starting_at(self, tokens: Sequence[Token], start: int) -> Iterator[Mention]:
        gazetteer = self.gazetteer
        for key, end, typos in self._keys_at(tokens, start):
            ordinary = all(token.word in self._ordinary for token in tokens[start:end])
            # One misspelt word is too little to go on, unless it stands where a place must.
            sound = not ordinary and (len(key) > 1 or not typos)
            if key in gazetteer.names and sound:
                yield Mention(start, end, gazetteer.names[key], key, typos)
            if key in gazetteer.streets:
                if not ordinary or sentence(tokens[end : end + 1]) == "and":
                    yield from self._corners(tokens, Mention(start, end, [], key, typos))
                if sound and len(key) > 1 and key[-1] in STREET_TYPES and key not in gazetteer.names:
                    crossings = (gazetteer.corners[street].values() for street in sorted(gazetteer.streets[key]))
                    along = [entry for corners in crossings for entries in corners for entry in entries]
                    yield Mention(start, end, list(dict.fromkeys(along)), key, typos)

    def _corners(self, tokens: Sequence[Token], street: Mention) -> Iterator[Mention]:
        """The corners of `street` with a street named just after it."""
        gazetteer = self.gazetteer
        link = tokens[street.end].word if street.end < len(tokens) else ""
        start = street.end + (link in ("and", "at"))
        for key, end, typos in self._keys_at(tokens, start):
            # "Madison at 5" is a time, where "Madison at 5th" and "Madison and 5" are corners.
            maybe_time = len(key) == 1 and tokens[start].word.isdigit() and link != "and"
            unlinked = start == street.end and street.key[-1] not in STREET_TYPES and key[-1] not in STREET_TYPES
            if key in gazetteer.streets and not maybe_time and not unlinked:
                options = [
                    entry
                    for one in sorted(gazetteer.streets[street.key])
                    for other in sorted(gazetteer.streets[key] & gazetteer.corners[one].keys())
                    for entry in gazetteer.corners[one][other]
                ]
                if options:
                    yield Mention(
                        street.start, end, distinct(options), (*street.key, "and", *key), street.typos + typos
                    )

    def _keys_at(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[Key, int, int]]:
        """Each start of a known name that the tokens from `start` may spell: its key, end and typos."""
        paths: list[tuple[Key, int]] = [((), 0)]
        for end, token in enumerate(tokens[start : start + 12], start + 1):
            paths = [
                ((*key, word), typos + typo)
                for key, typos in paths
                for word, typo in self._readings(token.word)
                if (*key, word) in self._prefixes
            ]
            if not paths:
                return
            yield from ((key, end, typos) for key, typos in paths)

    def _find_readings(self, word: str) -> list[tuple[str, int]]:
        """The word as typed, and the names' words that it could be a slip for."""
        readings = [(key_word(word), 0)]
        if len(word) > 2 and word.isalpha() and word not in self._ordinary and word not in SPELT_OUT:
            slips = 2 if len(word) > 7 and word not in self._words else 1
            close = process.extract(word, self._correctable, scorer=OSA.distance, score_cutoff=slips, limit=12)
            readings += [(key_word(other), int(distance)) for other, distance, _ in close if distance]
        return readings

    def _narrowed(self, mention: Mention, tokens: Sequence[Token]) -> Mention:
        """Take in a following "in Brooklyn" or "on the 6"."""
        at = mention.end
        while at < min(len(tokens), mention.end + 3) and tokens[at].word in LINKS - {"at"}:
            at += 1
        words = key_words(tokens[at : at + 2])
        if any(len(other.key) > 1 for other in self._starting_at(tokens, at)):
            return mention  # "Brooklyn Museum" is the next place, not this one's borough
        for borough in {entry.borough for entry in mention.options} - {""}:
            if tuple(words[: len(key := key_of(borough))]) == key:
                options = [entry for entry in mention.options if entry.borough == borough]
                return mention._replace(end=at + len(key), options=options, key=(*mention.key, "in", *key))
        if len(mention.options) > 1 and words and not _CLOCK_WORDS.intersection(words[1:]):
            on_line = [entry for entry in mention.options if words[0].upper() in entry.lines]
            if len(on_line) == 1 and (words[0] != "a" or words[1:] in ([], ["train"], ["line"], ["and"])):
                return mention._replace(end=at + 1 + (words[1:] in (["train"], ["line"])), options=on_line)
        return mention


def _is_street_number(key: Key, at: int) -> bool:
    return key[at].isdecimal() and (at + 1 == len(key) or key[at + 1] in STREET_TYPES or key[at + 1] == "and")


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
