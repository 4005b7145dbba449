"""Plain text, with its words, values, clauses and sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from dm.domains.table.keys import tokens_of
from dm.values.reading import FoundValue, find_values
from dm.words import Token

LONGEST_RUN = 40  # of values in a sentence. Each is read with all of its clause, so the time grows as the square

_SHORT_FORMS = (
    "st street saint, av ave avenue, rd road, ln lane, dr drive doctor, blvd boulevard, pl place, sq square, "
    "ct court, ter terrace, pkwy parkway, hwy highway, cres crescent, mt mount, bldg building, rm room, "
    "apt apartment, ste suite, prof professor, dept department, ctr centre center, theatre theater, harbour harbor, "
    "grey gray, n north, s south, e east, w west, mon monday, tue tues tuesday, wed wednesday, "
    "thu thur thurs thursday, fri friday, sat saturday, sun sunday"
)
_SHORTEST = {word: forms.split()[0] for forms in _SHORT_FORMS.split(", ") for word in forms.split()}
_STOP = r"(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)(?<!\bprof)(?<!\bapprox)(?<!\b[a-z])\.(?=\s|$)(?! (?-i:[a-z]))"
_SENTENCE_END = re.compile(rf"{_STOP}|(?<=[ap]\.m)\.(?= (?-i:[A-Z]))|[!?\n]", re.IGNORECASE)
_CLAUSE_END = re.compile(
    rf"{_SENTENCE_END.pattern}|[;()|\u2014\u00b7\u2022]|,(?!\d)|\s[-\u2013/]\s"
    r"|\b(?:but|and|with|plus|although|though|while|whereas|however|so|because|since)\b",
    re.IGNORECASE,
)


class Stretch(NamedTuple):
    """A part of a text, in characters."""

    start: int
    end: int

    def holds(self, other: "Stretch") -> bool:
        """Say whether another stretch begins within this one."""
        return self.start <= other.start < self.end


class Passage:
    """A text that is read. Each method that gives words gives them in lower case, ready for a pattern."""

    def __init__(self, text: str) -> None:
        self.text, self.lowered = text, "".join(letter.lower()[0] for letter in text)  # so that places stay the same

    @cached_property
    def tokens(self) -> list[Token]:
        """The words, each in the form that all of its spellings share."""
        return [Token(_stem(word), start, end) for word, start, end in tokens_of(self.text) if word != ","]

    @cached_property
    def values(self) -> list[FoundValue]:
        """The numbers, times and dates, apart from those of a sentence that has too many to tell anyone anything."""
        sentences = groupby(find_values(self.text), key=lambda found: self.sentence(Stretch(found.start, found.start)))
        runs = (list(values) for _, values in sentences)
        return [found for run in runs if len(run) <= LONGEST_RUN for found in run]

    def find(self, phrase: str) -> list[Stretch]:
        """Find a phrase, whatever its case, spacing, punctuation and abbreviations."""
        text, starts, ends = self._run_together
        wanted = "".join(map(_spaced, words_in(phrase)))
        found, at = [], text.find(wanted) if wanted else -1
        while at >= 0:
            if at in starts and at + len(wanted) in ends:
                found.append(Stretch(starts[at], ends[at + len(wanted)]))
            at = text.find(wanted, at + 1)
        return found

    def clause(self, part: Stretch) -> Stretch:
        """Widen a stretch to its clause."""
        return self._widened(part, self._clause_ends)

    def sentence(self, part: Stretch) -> Stretch:
        """Widen a stretch to its sentence, or its line."""
        return self._widened(part, self._sentence_ends)

    def sentences(self) -> Iterator[Stretch]:
        """List the sentences, each with its closing mark."""
        ends = [end for _, end in self._sentence_ends]
        return map(Stretch, [0, *ends], [*ends, len(self.text)])

    def words(self, part: Stretch) -> str:
        """Give the words of a stretch."""
        return self.lowered[part.start : part.end]

    def before(self, part: Stretch) -> str:
        """Give the words of its clause that come before a stretch."""
        return self.words(Stretch(self.clause(part).start, part.start))

    def after(self, part: Stretch) -> str:
        """Give the words of its clause that come after a stretch."""
        return self.words(Stretch(part.end, self.clause(part).end))

    def lead_up(self, part: Stretch) -> str:
        """Give the words of its sentence that come before a stretch."""
        return self.words(Stretch(self.sentence(part).start, part.start))

    def is_question(self, part: Stretch) -> bool:
        """Say whether a stretch is in a question."""
        return self.text.startswith("?", self.sentence(part).end)

    @cached_property
    def _run_together(self) -> tuple[str, dict[int, int], dict[int, int]]:
        """The words with no spaces, and where in the text each word's start and end there belong."""
        text, starts, ends = "", {}, {}
        for word, start, end in self.tokens:
            starts[len(text)] = start
            text += _spaced(word)
            ends[len(text)] = end
        return text, starts, ends

    @cached_property
    def _clause_ends(self) -> list[tuple[int, int]]:
        return [match.span() for match in _CLAUSE_END.finditer(self.text)]

    @cached_property
    def _sentence_ends(self) -> list[tuple[int, int]]:
        return [match.span() for match in _SENTENCE_END.finditer(self.text)]

    def _widened(self, part: Stretch, ends: list[tuple[int, int]]) -> Stretch:
        earlier = bisect_right(ends, part.start, key=lambda end: end[1])
        later = bisect_left(ends, part.end, key=lambda end: end[0])
        return Stretch(ends[earlier - 1][1] if earlier else 0, ends[later][0] if later < len(ends) else len(self.text))


@lru_cache(maxsize=2**12)
def words_in(phrase: str) -> tuple[str, ...]:
    """Give a phrase's words, each in the form that all of its spellings share."""
    return tuple(token.word for token in Passage(phrase).tokens)


def _stem(word: str) -> str:
    singular = re.sub(r"(?<=\w\w[^s])s$", "", word)
    return _SHORTEST.get(word) or _SHORTEST.get(singular, singular)


def _spaced(word: str) -> str:
    """Spaces make no difference ("wi fi"), except between numbers."""
    return f"{word} " if word[-1].isdigit() else word
