"""A table's vocabulary: its values, the names of its slots, and the forms and slips that they take."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from dm.domains.table.description import blanks, language
from dm.domains.table.english import halves, is_common, is_word, root, singular
from dm.domains.table.headers import usual
from dm.domains.table.keys import key_of, text_key, words_of
from dm.domains.table.rows import TableRows
from dm.domains.table.typed_column import TypedColumn
from dm.slots import ANY
from dm.values.reading import read_value
from dm.values.units import SPELLINGS

TITLE_WORDS = 12  # a longer title need not be found; a value must be, however long
FEW_VALUES = 500  # among more, nearly any word would be part of one
NEVER_A_SLIP = 2000  # the commonest words
PART, WORD, LABEL = 1, 2, 3  # how surely a phrase names a slot: part of its label, one of its `words`, or its label


@dataclass
class Meanings:
    """What a phrase may stand for. With no meaning at all, it is a row's title."""

    values: dict[str, str] = field(default_factory=dict)  # by slot
    names: dict[str, int] = field(default_factory=dict)  # the slots that it names, and how surely
    is_partial: bool = False  # it is only a part of its values, as "kings cross" is of "London Kings Cross"


class Lexicon:
    """The phrases that mean something in one domain."""

    def __init__(self, rows: TableRows, familiar: Iterable[str]) -> None:
        description = rows.description
        self.small_words = frozenset(language()["small_words"].split())
        self.noun = {*(noun := words_of(description.noun)), *(f"{word}s" for word in noun)}
        head = words_of(description.noun.partition(" of ")[0])[-1:]  # the "hotel" of "Miami hotel"
        self.head_noun = {*head, *(f"{word}s" for word in head)}
        self._everyday = frozenset(language()["familiar"].split())
        self.familiar = frozenset({*familiar, *self.small_words, *self.noun, *self._everyday})
        self._meanings: dict[str, Meanings] = defaultdict(Meanings)
        self._words: dict[str, None] = {}  # in the order in which a tie between them is settled
        self._with_pauses: set[str] = set()  # no other phrase reaches across a comma
        self._longest = TITLE_WORDS  # in words
        self.shared_parts: dict[str, dict[str, set[str]]] = defaultdict(dict)  # the values that have each, by slot
        days = [day for column in rows.columns.values() if column.type == "date" for day in column.extremes]
        self.years = [day // 10_000 for day in days if day > 10_000]  # the first and last of each column of dates
        for name in rows.ontology.slots:
            self._add_values(name, rows)
        for name in description.slots:
            self._add_names(name, description.label(name), rows.columns[name])
        for name in rows.ontology.slots:
            self._add_parts_of_values(name, rows)
        known = [word for word in self._words if word.isalpha() and word not in self.small_words]
        self._by_root = {root(word): word for word in reversed(known)}
        self._by_root |= {root(word): word for word in reversed(known) if word in self._meanings}
        self._spellings = [word for word in (*known, *language()["spelling"].split()) if len(word) > 3]
        self._add_titles(rows)
        self._other_form = lru_cache(maxsize=2**14)(self._find_other_form)
        self.mended = lru_cache(maxsize=2**14)(self._mend)

    def phrases(self, words: list[str]) -> Iterator[tuple[int, int, Meanings]]:
        """The start, end and meanings of the longest phrase at each point, from left to right."""
        at = 0
        while at < len(words):
            key, longest = "", None
            for end, word in enumerate(words[at : at + self._longest] if words[at] != "," else (), start=at + 1):
                key += key_of([word])
                plural = end > at + 1 and word != "s" and self._meanings.get(key.removesuffix("s"))
                meanings = self._meanings.get(key) or plural
                if meanings and word != "," and ("," not in words[at:end] or key in self._with_pauses):
                    longest = at, end, meanings
            if not longest and (other_form := self._other_form(words[at])):
                longest = at, at + 1, other_form
            if longest:
                yield longest
            at = longest[1] if longest else at + 1

    def is_strange(self, word: str) -> bool:
        """Whether a word is neither an everyday one nor the table's."""
        return word.isalpha() and word not in self.familiar and word not in self._words

    def _find_other_form(self, word: str) -> Meanings | None:
        """What a word that mending has left alone may still mean: it is a form of a known word, or akin to one."""
        if word in self.small_words or word in self._everyday:
            return None
        if root(word) in self._by_root or not self.is_strange(word):
            return self._meanings.get(self._by_root.get(root(word), ""))
        alike = [known for known in self._spellings if known[0] == word[0] and _is_akin(word, known)]
        meanings = self._meanings.get(alike[0]) if len(set(map(root, alike))) == 1 else None
        return meanings and Meanings(meanings.values, dict.fromkeys(meanings.names, PART), is_partial=True)

    def _add_values(self, slot: str, rows: TableRows) -> None:
        column = rows.columns[slot]
        spellings = {text_key(value): value for value in (ANY, *column.choices) if column.entry.synonyms}
        for value, others in column.entry.synonyms.items():
            for synonym in others:
                self._entry(synonym).values[slot] = spellings[text_key(value)]
        for value in column.choices if column.type != "yes/no" else ():
            if value not in column.amounts or not read_value(value):  # numbers, times and dates are read, not listed
                self._entry(value).values[slot] = value
                if match := re.fullmatch(r"([A-Za-z]+) (\d+)", value):  # "second floor" for Floor 2
                    self._entry(f"{match[2]} {match[1]}").values.setdefault(slot, value)
        for word, bound in language()["parts_of_day"].items() if column.type == "time" else ():
            if not (meanings := self._entry(word)).values:
                meanings.values[slot], meanings.is_partial = column.rewrite(bound), True

    def _add_names(self, slot: str, label: str, column: TypedColumn) -> None:
        words = [word for word in words_of(label) if word.isalpha() and word not in self.small_words]
        fillers = language()["fillers"]["yes/no" if column.type == "yes/no" else "other"].split()
        parts = [word for word in words if word not in self.noun and word not in fillers]
        parts += [pair[0] for word in parts if (pair := halves(word, shortest=4))]
        unit = column.unit if column.type == "number" else ""
        unit = SPELLINGS.get(label.lower(), unit)
        units = [
            name
            for name in SPELLINGS
            if SPELLINGS[name] == unit and len(name) > 1 and name[0].isalpha() and name != "in"
        ]
        before_brackets, _, in_brackets = label.partition(" (")
        loosely = [*parts, *units, *_initials(words), before_brackets, *_initials(words_of(in_brackets))]
        for phrases, sureness in (
            (loosely, PART),
            ([*column.entry.words, *_other_forms_of(label)], WORD),
            ((slot.replace("_", " "), label), LABEL),
        ):
            for phrase in phrases:
                self._entry(phrase).names[slot] = sureness
        if nothing := _value_for_none(column):
            names = [*parts, *map(singular, parts), label]
            for none in (f"{no} {name}" for no in ("no", "non", "without") for name in names):
                self._entry(none).values.setdefault(slot, nothing)
        if column.type == "yes/no":
            for opposite in (form.format(part) for part in parts for form in ("un{}", "non{}", "{}less", "{}free")):
                if not self._entry(opposite).names:
                    self._entry(opposite).values.setdefault(slot, "no")

    def _add_parts_of_values(self, slot: str, rows: TableRows) -> None:
        """A part counts by itself if only one of the slot's values has it."""
        column, having = rows.columns[slot], defaultdict(set)
        for value in column.choices if len(column.choices) <= FEW_VALUES and not column.amounts else ():
            for part in _parts(words_of(value)):
                having[part].add(value)
        vague = self.small_words | self._everyday | self.noun
        names = {root(key) for key, meanings in self._meanings.items() if meanings.names}
        for part, (value, *others) in having.items():
            is_telling = any(word.isalpha() and word not in vague for word in part) and len(key_of(part)) > 1
            is_telling &= root(key_of(part)) not in names
            known = self._meanings.get(key_of(part))
            is_telling &= not {part[0], part[-1]} & {"and", "of", "the", "to"}
            if is_telling and others:
                self.shared_parts[key_of(part)][slot] = {value, *others}
            elif is_telling and (not known or known.is_partial):
                meanings = self._entry(" ".join(part))
                meanings.values[slot], meanings.is_partial = value, True

    def _add_titles(self, rows: TableRows) -> None:
        """A title hides the values that seem to be in it, unless it has no word of its own."""
        title_only, titles = Meanings(), []
        for entry, table in zip(rows.description.tables, rows.data.table_names(), strict=True):
            for title in (title for column in blanks(entry.describe) for title in rows.data.index(table, column)):
                words = words_of(title)
                if len(words) > 1 and any(word.isdigit() or self.is_strange(word) for word in words):
                    titles.append(words[1:] if words[0] == "the" and len(words) > 2 else words)
        for words in titles:
            self._meanings.setdefault(key_of(words), title_only)
            self._with_pauses.update([key_of(words)] if "," in words else [])

    def _entry(self, text: str) -> Meanings:
        self._words |= dict.fromkeys(words := words_of(text))
        self._with_pauses.update([key_of(words)] if "," in words else [])
        self._longest = max(self._longest, len(words))
        return self._meanings[key_of(words)]

    def _mend(self, word: str) -> str:
        """The known word that this is a form of, is short for, or is a slip for. A common word is never a slip."""
        if word in self._words or word in self._meanings:
            return word
        if word in language()["shorthand"] or usual()["clipped"].get(word) in self._words:
            return str(language()["shorthand"].get(word) or usual()["clipped"][word])
        if word.endswith("s") and (plural := f"{usual()['clipped'].get(word[:-1])}s") in self._words:
            return plural
        if not self.is_strange(word) or len(word) < 3:
            return word
        if word.endswith("s") and word[:-1] in self._meanings:
            return word[:-1]
        if known := self._by_root.get(root(word)):
            return known
        if is_common(word):
            return word
        in_full = [other for other in self._spellings if other.startswith(word)]
        if len(set(map(root, in_full))) == 1:
            return in_full[0]
        slips = 2 if len(word) > 7 and not is_word(word) else 1
        close = process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=slips, limit=5)
        close.sort(key=lambda found: (found[1], -len(found[0])))  # letters are dropped more often than added
        is_slip = (other for other, _, _ in close if other[0] == word[0] or sorted(other) == sorted(word))
        return next(is_slip, word)


def _value_for_none(column: TypedColumn) -> str:
    """The value that "no stops" or "no laundry" asks for, if the column is searched and has one."""
    if not column.entry.search or column.type == "yes/no":
        return ""
    return column.cell_of.get(0) or next((value for value in column.choices if value.lower() in ("none", "no")), "")


def _other_forms_of(label: str) -> Iterator[str]:
    """A label as people also say it: "fat" for Total fat, and "2nd airbag" for Airbag 2."""
    if match := re.fullmatch(r"(?i)(?:total|average|number of) (.+)", label):
        yield match[1]
    if match := re.fullmatch(r"(\D+) (\d)", label):
        yield f"{match[2]} {match[1]}"


def _parts(words: list[str]) -> Iterator[tuple[str, ...]]:
    """What a value may be called for short: some of its words, half of a word, or its initials."""
    if len(words) == 1 and (pair := halves(words[0], shortest=4)):
        yield from [pair[1:]] if is_word(words[0]) else [pair[:1], pair[1:]]
    if 1 < len(words) < 7:
        spans = ((start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1))
        yield from (tuple(words[start:end]) for start, end in spans if words[start] != "," != words[end - 1])
        yield from ((initials,) for initials in _initials(words))
        if words[0][0].isdigit():  # "20 oz" for 20 fl oz cup
            yield from ((words[0], word) for word in words[2:] if word in SPELLINGS)
        if "and" in words:
            yield tuple("n" if word == "and" else word for word in words)


def _initials(words: list[str]) -> list[str]:
    initials = "".join(word[0] for word in words if word not in ("of", "and", "the", ","))
    is_a_word = is_common(initials) if len(initials) > 2 else initials in (*language()["small_words"].split(), "hi")
    return [initials] if re.fullmatch(r"[a-z]{2,}", initials) and not is_a_word else []


def _is_akin(word: str, known: str) -> bool:
    """As hatch is to hatchback, cardiologist to cardiology, and desert to dessert."""
    if is_common(word, NEVER_A_SLIP):
        return False
    shared = Prefix.similarity(word, known)
    is_a_beginning = shared == len(word) >= 4 or shared == len(known) >= 5
    is_a_slip = OSA.distance(word, known) == 1 and len(known) > 4
    has_its_letters = set(word) <= set(known)
    return is_a_beginning or shared >= max(6, 0.7 * len(word), 0.7 * len(known)) or (is_a_slip and has_its_letters)
