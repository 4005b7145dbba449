"""The known names that a run of typed words may spell, allowing for slips and clipped words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from dm.domains.transit.places.names import SPELT_OUT, Key, key_word
from dm.words import Token

LONGEST_NAME = 16  # tokens
CLIPPED = 2  # what a clipped word costs, in typos


class LengthIndex:
    """Texts to match against, picked by length, since those of a far different length need not be tried."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = np.array(list(texts), dtype=object)
        self._lengths = np.array([len(text) for text in self._texts])
        self.between = lru_cache(maxsize=2**7)(self._find_between)

    def _find_between(self, least: float, most: float) -> list[str]:
        return list(self._texts[(least <= self._lengths) & (self._lengths <= most)].tolist())


class Speller:
    """Reads typed words as the words of known names."""

    def __init__(self, names: Collection[Key], streets: Collection[Key], ordinary_words: frozenset[str]) -> None:
        self._ordinary = ordinary_words
        self._prefixes = {key[:length] for key in (*names, *streets) for length in range(1, len(key) + 1)}
        self._whole = {*names, *streets}
        self.words = {key[-1] for key in self._prefixes}
        self._correctable = LengthIndex(sorted(w for w in self.words | SPELT_OUT if len(w) > 3 and w.isalpha()))
        self._unclipped = defaultdict(list)
        for word in sorted({word for key in names for word in key if word.isalpha()}):
            for length in range(3, len(word) - 1):
                self._unclipped[word[:length]].append(word)
        self._readings = lru_cache(maxsize=2**14)(self._find_readings)
        self.may_start = lru_cache(maxsize=2**14)(self._find_may_start)

    def keys_at(self, tokens: Sequence[Token], start: int) -> Iterator[tuple[Key, int, int]]:
        """Each known name or street that the tokens from `start` may spell: its key, end and typos."""
        paths: list[tuple[Key, int]] = [((), 0)]
        for end, token in enumerate(tokens[start : start + LONGEST_NAME], start + 1):
            readings = self._readings(token.word)
            paths = [
                (longer, typos + typo)
                for key, typos in paths
                for word, typo in readings
                if (longer := (*key, word)) in self._prefixes
            ]
            if not paths:
                return
            for key, typos in paths:
                if key in self._whole and (typos < CLIPPED * len(key) or len(key) == 1):
                    yield key, end, typos

    def _find_may_start(self, word: str) -> bool:
        return any((reading,) in self._prefixes for reading, _ in self._readings(word))

    def _find_readings(self, word: str) -> list[tuple[str, int]]:
        """The word as typed, and the names' words that it could stand for, each with its cost."""
        readings = {key_word(word): 0}
        if len(word) < 3 or not word.isalpha() or word in SPELT_OUT:
            return list(readings.items())
        readings.setdefault(word + "s", 1)  # "Time Square"
        if word not in self._ordinary:
            slips = 2 if len(word) > 7 and word not in self.words else 1
            near = self._correctable.between(len(word) - slips, len(word) + slips)
            for other, distance, _ in process.extract(word, near, scorer=OSA.distance, score_cutoff=slips, limit=12):
                readings.setdefault(key_word(other), int(distance))
            for other in self._unclipped.get(word.removesuffix("s"), []):
                readings.setdefault(other, CLIPPED)
        return list(readings.items())
