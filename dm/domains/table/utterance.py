"""A user's turn as a table's SLU sees it: its words, and the terms among them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

from dm.domains.table.description import language
from dm.domains.table.keys import tokens_of
from dm.domains.table.lexicon import PART, Lexicon, Meanings
from dm.pipeline.acts import Item
from dm.pipeline.state import QUESTIONS
from dm.values.reading import FoundValue, Value, find_values
from dm.words import Token

REACH = 12  # how many words on either side of a term can bear on it
YEARS_OFF = 10  # how far a typed year may be from those of the table
MOST_QUANTITIES = 20  # in a turn: each is weighed against every slot, and a server has other chats waiting
_NUMBER_SIGN = re.compile(r"(?<![\w#])#(?! ?[\w#])|(?<![\w#])#(?= [a-z])")


def between_words(templates: Iterable[str], end: str = "(?![^ ])") -> re.Pattern[str]:
    """A pattern that matches any of the templates, in whole words."""
    return re.compile(rf"(?<![^ ])(?:{'|'.join(templates)}){end}")


@cache
def cue(name: str) -> re.Pattern[str]:
    """One of the `cues` of language.toml."""
    return between_words([language()["cues"][name]])


@dataclass(eq=False)
class Term(Meanings):
    """Some of a turn's words that give a value, name a slot, or are a row's title."""

    start: int = 0  # in words
    end: int = 0
    quantity: Value | None = None  # a number, time or date; its `names` are then those of its unit
    up_to: Value | None = None  # the other end of a range

    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def is_a_value(self) -> bool:
        """Whether it may give a slot's value."""
        return bool(self.values or self.quantity)

    @property
    def is_a_name(self) -> bool:
        """Whether it may name a slot."""
        return bool(self.names) and not self.quantity


class Utterance:
    """A turn's words with their slips mended, its terms from left to right, and what the system said just before."""

    def __init__(self, text: str, system: Sequence[Item], lexicon: Lexicon) -> None:
        self.text = text
        self.tokens = tokens_of(text)
        self.lexicon = lexicon
        self.words = [lexicon.mended(_as_meant(token, text)) for token in self.tokens]
        self.asked = next((item.slot for item in system if item.act in QUESTIONS), "")
        self.is_open_question = Item("request", self.asked) in system
        self.follows_an_offer = any(_is_about_an_offer(item) for item in system)
        self.shown = {item[1:] for item in system if item.value}
        self._literal = self._without_idioms()
        terms = [
            Term(meanings.values, meanings.names, meanings.is_partial, start, end)
            for start, end, meanings in lexicon.phrases(self._literal)
        ]
        self.terms = list(self._with_ranges(list(self._joined_names(self._with_quantities(terms)))))
        self.term_at = {at: term for term in self.terms for at in range(term.start, term.end)}
        is_clear = any(term.quantity or (term.values and not (term.is_partial or term.names)) for term in self.terms)
        self.only_names_details = self.follows_an_offer and not is_clear and any(term.names for term in self.terms)
        self._cues: dict[tuple[str, Term], bool] = {}
        self._marked = list(self.words)
        for term in self.terms:
            mark = "VALUE" if term.is_a_value else "NAME" if term.names else "TITLE"
            mark = "WH" if mark == "NAME" and self.is_vague(term) else mark
            self._marked[term.start : term.end] = [mark, *[""] * (term.end - term.start - 1)]
        for at, (word, start, _) in enumerate(self.tokens):
            if word == "," and text[start] in ".?!":
                self._marked[at] = "?" if text[start] == "?" else "."

    def said(self, term: Term) -> str:
        """The term's words."""
        return " ".join(self.words[term.start : term.end])

    def typed(self, term: Term) -> str:
        """The term as it was typed."""
        return self.text[slice(*self.span(term))]

    def span(self, term: Term) -> tuple[int, int]:
        """Where the term stands in the text, in characters."""
        return self.tokens[term.start].start, self.tokens[term.end - 1].end

    def word(self, at: int) -> str:
        """The word at a place; a pause, beyond either end."""
        return self.words[at] if 0 <= at < len(self.words) else ","

    def is_strange(self, at: int) -> bool:
        """Whether the word at a place means nothing to us."""
        return at not in self.term_at and self.lexicon.is_strange(self.word(at))

    def gap(self, one: Term, other: Term) -> list[str]:
        """The words between two terms."""
        return self.words[min(one.end, other.end) : max(one.start, other.start)]

    def before(self, term: Term) -> str:
        """The last few words before the term, less a time that parts a verb from its "in": "arrive by 5 in"."""
        words = self.words[max(0, term.start - REACH) : term.start]
        last = self.term_at.get(term.start - 2)
        if last and last.quantity and words[-1] == "in" and self.word(last.start - 1) in ("by", "at", "before"):
            words = [*words[: last.start - 1 - term.start], "in"]
        return " ".join(words)

    def around(self, term: Term) -> str:
        """The term's sentence, with THIS for the term, and a word in capitals for each of the others."""
        before = " ".join(filter(None, self._marked[max(0, term.start - REACH) : term.start]))
        after = " ".join(filter(None, self._marked[term.end : term.end + REACH]))
        return f"{re.split('[.?]', before)[-1]} THIS {re.split(r'(?<=[?])|[.]', after)[0]}".strip()

    def has(self, name: str, term: Term) -> bool:
        """Whether the term's sentence has this cue."""
        if (name, term) not in self._cues:
            self._cues[name, term] = bool(cue(name).search(self.around(term)))
        return self._cues[name, term]

    def stands_alone(self, term: Term) -> bool:
        """Whether only pauses, other terms and the like are beside it, as in a hurried list."""
        return self.has("alone", term)

    def is_vague(self, name: Term) -> bool:
        """Whether a name only opens a question, as "how much" and "when" do."""
        return bool(cue("vague").fullmatch(self.said(name)))

    def _without_idioms(self) -> list[str]:
        words, sentence = list(self.words), " ".join(token.word for token in self.tokens)
        for idiom in cue("idiom").finditer(sentence):
            start, length = sentence.count(" ", 0, idiom.start()), idiom[0].count(" ") + 1
            words[start : start + length] = "_" * length
        return words

    def _with_quantities(self, terms: list[Term]) -> list[Term]:
        """A number belongs to a phrase that it is in, as in PG-13. Otherwise it takes in the words of its unit."""
        starts = [token.start for token in self.tokens]
        ends = [token.end for token in self.tokens]
        term_at = {at: term for term in terms for at in range(term.start, term.end)}
        for value, first, last in islice(self._quantities(), MOST_QUANTITIES):
            start, end = bisect_right(ends, first), bisect_left(starts, last)
            inside = [term_at[at] for at in range(start, end) if at in term_at]
            if inside and inside[-1].is_a_name and start < inside[-1].start < end < inside[-1].end:
                # The years of "2 years experience" belong to a slot's name.
                end, value = inside.pop().start, value._replace(unit="")
                inside = [term for term in inside if term.start < end]
            if (
                start == end
                or self._literal[start:end] == ["_"]
                or any(term.start < start or term.end > end for term in inside)
            ):
                continue
            if self._is_no_quantity(first, last, start, is_named=end in term_at and term_at[end].is_a_name):
                continue
            whole = next((term for term in inside if (term.start, term.end) == (start, end)), Term())
            if whole.names and not self.words[start].isalpha():  # a name such as 5G
                continue
            names = {slot: sureness for term in inside for slot, sureness in term.names.items()}
            term_at |= dict.fromkeys(range(start, end), Term(whole.values, names, whole.is_partial, start, end, value))
        return sorted(set(term_at.values()), key=lambda term: term.start)

    def _quantities(self) -> Iterator[FoundValue]:
        """The turn's numbers, times and dates. In "feb 1 1800 max", a year far from the table's is another number."""
        years = self.lexicon.years
        for value, start, end in find_values(self.text):
            year, day = divmod(value.amount, 10_000)
            is_apart = value.kind == "date" and self.text[start:end].endswith(f" {year:.0f}")
            if is_apart and years and not min(years) - YEARS_OFF <= year <= max(years) + YEARS_OFF:
                yield FoundValue(Value("date", day), start, start + len(self.text[start : end - 4].rstrip(", ")))
                yield FoundValue(Value("number", year), end - 4, end)
            else:
                yield FoundValue(value, start, end)

    def _is_no_quantity(self, first: int, last: int, at: int, is_named: bool) -> bool:
        """The 5 of "4.5 out of 5" is none, and nor is "one" in "that one" or "one with wifi"."""
        if self.text[first:last].lower().startswith("one ") and cue("determiner").fullmatch(self.word(at - 1)):
            return True
        if self.text[first:last].lower() in ("one", "first", "second"):
            is_counted = is_named or len(self.words) < 4 or self.word(at - 1) in ("least", "most", "is", "than")
            return not is_counted or bool(cue("determiner").fullmatch(self.word(at - 1)))
        return bool(re.search(r"(?i)(\d ?/|out of) ?$", self.text[max(0, first - 8) : first]))

    def _joined_names(self, terms: list[Term]) -> Iterator[Term]:
        """Names that go together are one, as in "type of food", "RAM size 16" and "arrival time"."""
        general, last = language()["general"].split(), None
        values = {term.start for term in terms if term.is_a_value}
        for term in terms:
            if last and last.is_a_name and term.is_a_name and not (last.values or term.values or self.is_vague(term)):
                gap = self.gap(last, term)
                shared = {s: n for s, n in last.names.items() if s in term.names}
                is_its_head = not gap and self.said(term) in general and max(term.names.values()) == PART
                is_its_head &= not values.isdisjoint(range(term.end, term.end + 3))
                is_of = gap[:1] == ["of"] and set(gap[1:]) <= {"the"} and self.said(last) in general
                if is_of or is_its_head or (shared and not gap):
                    names = {slot: max(n, term.names[slot]) for slot, n in shared.items()}
                    last = Term({}, names or (term if is_of else last).names, False, last.start, term.end)
                    continue
            if last:
                yield last
            last = term
        if last:
            yield last

    def _with_ranges(self, terms: list[Term]) -> Iterator[Term]:
        for last, term in pairwise([None, *terms]):
            assert term
            if last and last.quantity and term.quantity and not (last.values or term.values):
                link = self.text[self.span(last)[1] : self.span(term)[0]].strip().lower()
                if link in ("-", "\u2013", "to") or (link == "and" and self.word(last.start - 1) == "between"):
                    last.up_to, last.end, last.names = term.quantity, term.end, term.names
                    continue
            yield term


def _as_meant(token: Token, text: str) -> str:
    """We'd is not Wednesday, I'd is not an ID, and a # by itself is "number"."""
    if _NUMBER_SIGN.match(text, token.start):
        return "number"
    return token.word[:-1] if token.word in ("wed", "id") and not text[token.end - 2].isalpha() else token.word


def _is_about_an_offer(item: Item) -> bool:
    if item.act == "hint":
        return item.slot == "offer"
    return item.act not in ("hello", "implconfirm", "unknown", "not_understood", *QUESTIONS)
