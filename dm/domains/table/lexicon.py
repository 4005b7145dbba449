"""Finding a table's values, and the names of its slots, among a turn's words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dm.domains.table.description import Description, blanks, language
from dm.domains.table.keys import key_of, words_of
from dm.provider import Tables
from dm.slots import ANY, Ontology

TITLE_WORDS = 12  # a longer title need not be found; a value must be, however long
_ENDING = re.compile(r"(?:ly|ern|est|er|ed|es|d|s)$")


@dataclass
class Meanings:
    values: dict[str, str] = field(default_factory=dict)  # by slot
    slots: list[str] = field(default_factory=list)  # those that it is a name of


@dataclass
class Mention(Meanings):
    """With neither values nor slots, it is a row's title, which may only look as if it had values in it."""

    start: int = 0
    end: int = 0


class Lexicon:
    def __init__(self, description: Description, ontology: Ontology, data: Tables, ordinary: frozenset[str]) -> None:
        self.ordinary = ordinary
        self._meanings: dict[str, Meanings] = defaultdict(Meanings)
        self._words: set[str] = set()
        self._longest = TITLE_WORDS  # in words
        for name, entry in description.slots.items():
            for called in (name.replace("_", " "), description.label(name), *entry.words):
                if name not in (slots := self._entry(called).slots):
                    slots.append(name)
        for name, slot in ontology.slots.items():
            synonyms = description.slots[name].synonyms
            spellings = {key_of(words_of(value)): value for value in (ANY, *slot.values) if synonyms}
            for value, others in synonyms.items():
                for synonym in others:
                    self._entry(synonym).values[name] = spellings[key_of(words_of(value))]
            for value in slot.values:
                self._entry(value).values[name] = value
        self._vocabulary = sorted(word for word in self._words | set(language()["spelling"].split()) if len(word) > 3)
        title_only = Meanings()
        for title in _titles(description, data):
            if len(words := words_of(title)) > 1:
                self._meanings.setdefault(key_of(words), title_only)
                self._words.update(words)
        self.mended = lru_cache(maxsize=2**14)(self._mend)

    def mentions(self, words: list[str]) -> Iterator[Mention]:
        """The longest at each point, from left to right."""
        at = 0
        while at < len(words):
            ends = range(min(len(words), at + self._longest), at, -1) if words[at] != "," else ()
            end = next((end for end in ends if words[end - 1] != "," and key_of(words[at:end]) in self._meanings), None)
            if end:
                meanings = self._meanings[key_of(words[at:end])]
                yield Mention(meanings.values, meanings.slots, at, end)
            at = end or at + 1

    def is_strange(self, word: str) -> bool:
        return word.isalpha() and word not in self.ordinary and word not in self._words

    def _entry(self, text: str) -> Meanings:
        self._words.update(words := words_of(text))
        self._longest = max(self._longest, len(words))
        return self._meanings[key_of(words)]

    def _mend(self, word: str) -> str:
        """The known word that this is a form of, or a slip for."""
        if not self.is_strange(word) or word in self._meanings or len(word) < 4:
            return word
        stem = _ENDING.sub("", word)
        if known := next((form for form in (stem, f"{stem}e", f"{word}s") if form in self._meanings), None):
            return known
        slips = 2 if len(word) > 7 else 1
        close = process.extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=slips, limit=5)
        return next((other for other, _, _ in close if other[0] == word[0]), word)


def _titles(description: Description, data: Tables) -> Iterable[str]:
    for entry, table in zip(description.tables, data.table_names(), strict=True):
        for column in blanks(entry.describe):
            yield from data.index(table, column)
