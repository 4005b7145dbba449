"""A delexicalised turn: its words, with each place, time and date replaced by PLACE, TIME or DATE."""

from collections.abc import Iterable
from typing import NamedTuple

from dm.domains.transit.geography import Point
from dm.words import sentence

REACH = 14  # how many words around a place or a time can bear on its role


class Word(NamedTuple):
    """One word of a delexicalised turn, or the placeholder for a value."""

    word: str
    start: int  # in characters of the typed text
    end: int
    value: str = ""  # of a PLACE, a TIME or a DATE; empty for one that we do not know
    point: Point | None = None
    is_wide_area: bool = False  # a PLACE that is a whole borough or city
    town: str = ""  # what a PLACE would mean in a question about the weather or the time


class DelexicalisedTurn:
    """A turn's words and placeholders, and the text that they make for templates to match."""

    def __init__(self, words: Iterable[Word]) -> None:
        self.words = list(words)
        self.text = sentence(self.words)  # what templates are matched against

    def span(self, start: int, end: int) -> slice:
        """The words that a range of the text's characters covers."""
        return slice(self.text.count(" ", 0, start), self.text.count(" ", 0, end) + 1)

    def before(self, start: int) -> str:
        """The words just before the one at `start`."""
        return sentence(self.words[max(0, start - REACH) : start])

    def after(self, stop: int) -> str:
        """The next words from the one at `stop` on."""
        return sentence(self.words[stop : stop + REACH])

    def occurrences(self, kind: str) -> list[tuple[Word, str, str]]:
        """Each placeholder of one kind, with the words before it and after it."""
        words = self.words if kind in self.text else ()
        return [(word, self.before(at), self.after(at + 1)) for at, word in enumerate(words) if word.word == kind]

    def lifted(self, span: slice, kind: str, value: str = "") -> Word:
        """A placeholder that covers the same typed characters as a span of words."""
        return Word(kind, self.words[span.start].start, self.words[span.stop - 1].end, value)

    def replaced(self, changes: Iterable[tuple[slice, Word | None]]) -> "DelexicalisedTurn":
        """A copy with each span, in order from the left, replaced by one word or by none."""
        words: list[Word] = []
        done = 0
        for span, word in changes:
            words += self.words[done : span.start]
            if word:
                words.append(word)
            done = span.stop
        return DelexicalisedTurn(words + self.words[done:]) if done else self
