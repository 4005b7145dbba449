"""`domain check` for a table: which plain wordings fail, which values are ambiguous, and the lines that fix them."""

import json
import re
from collections.abc import Iterator
from itertools import combinations

from dm.domain import Flaw
from dm.domains.table.cells import cleaned, guess_type
from dm.domains.table.description import DOMAIN_FILE
from dm.domains.table.english import is_word
from dm.domains.table.headers import usual_column
from dm.domains.table.keys import by_slot, text_key, words_of
from dm.domains.table.loading import read_folder
from dm.domains.table.rows import TableRows
from dm.domains.table.slu import TableSlu
from dm.domains.table.wordings import plain_name, plain_wordings
from dm.pipeline.acts import Item, written
from dm.pipeline.state import GREETING

VALUES_TRIED = 200  # of each slot
SHOWN = 3  # examples in a message
_NUMBERED = re.compile(r"(?i)[a-z]+\d+|(col|column|field|unnamed|var)\W*\d+")  # as exports name what had no name


class TableChecker:
    """Finds what people would trip over in a table domain."""

    def __init__(self, rows: TableRows, slu: TableSlu) -> None:
        self.rows, self.slu, self.description = rows, slu, rows.description

    def flaws(self) -> Iterator[Flaw]:
        """Each flaw, with the line of domain.toml that would fix it."""
        yield from self._merged_values()
        yield from self._shared_values()
        for slot in self.description.slots:
            yield from self._opaque_label(slot)
            yield from self._failed_questions(slot)
        for slot in self.rows.ontology.slots:
            yield from self._failed_wishes(slot)
            yield from self._everyday_values(slot)

    def _merged_values(self) -> Iterator[Flaw]:
        """A slot with no `type` keeps the first release's reading of its cells, which is wrong for some."""
        untyped = [slot for slot in self.rows.ontology.slots if not self.description.slots[slot].type]
        for _, table in read_folder(self.rows.users.parent)[1] if untyped and self.rows.users else ():
            for slot, cells in by_slot(table).items():
                if slot in untyped and (slot_type := guess_type(cells)) != "list":
                    right = set(cleaned(cells, slot_type, True)) - {""}
                    now = set(self.rows.columns[slot].choices)
                    if len(right) != len(now) or (slot_type == "yes/no" and right != now):
                        problem = f"its cells are misread as to {_quoted(sorted(right ^ now))}."
                        yield Flaw(f"slots.{slot}", problem, _fix(slot, "type", slot_type))

    def _shared_values(self) -> Iterator[Flaw]:
        texts = [slot for slot in self.rows.ontology.slots if self.rows.columns[slot].type in ("text", "list")]
        for first, second in combinations(texts, 2):
            one, other = self.rows.columns[first], self.rows.columns[second]
            shared = [value for value in other.choices if text_key(value) in one.keys]
            if shared and not other.entry.before:
                usual = usual_column(self.description.label(second), other.type)
                problem = f"{_quoted(shared)} may also be a value of {first}, which gets it unless this slot is named."
                fix = _fix(second, "before", list(usual.before[:3]) or ["THE WORD THAT PEOPLE PUT BEFORE IT"])
                yield Flaw(f"slots.{second}", problem, fix, is_fault=2 * len(shared) > len(other.choices))

    def _opaque_label(self, slot: str) -> Iterator[Flaw]:
        label, column = self.description.label(slot), self.rows.columns[slot]
        is_plain = any(is_word(word) and len(word) > 2 for word in words_of(_NUMBERED.sub("", label)))
        if not (is_plain or column.entry.words or usual_column(label, column.type).words):
            problem = f"cards call it {label!r}, which is no word that we know, and it has no other name."
            is_cryptic = (
                not label.replace(" ", "").isalpha()
                or len(label) < 3
                or not (label.isupper() or re.search("(?i)[aeiouy]", label))
            )
            yield Flaw(
                f"slots.{slot}",
                problem,
                _fix(slot, "label", "WHAT PEOPLE CALL IT"),
                is_fault=is_cryptic and not label[0].isdigit(),
            )

    def _failed_questions(self, slot: str) -> Iterator[Flaw]:
        if failed := self._failures(Item("request", slot), Item("offer")):
            words = [*self.description.slots[slot].words, *(self._missing_name(slot, text) for text in failed)]
            yield Flaw(f"slots.{slot}", _described(failed), _fix(slot, "words", list(dict.fromkeys(words))))

    def _failed_wishes(self, slot: str) -> Iterator[Flaw]:
        column, entry = self.rows.columns[slot], self.description.slots[slot]
        values = dict.fromkeys(map(column.bound_around, column.choices[:VALUES_TRIED]))
        failed = {value: found for value in values if (found := self._failures(Item("inform", slot, value), GREETING))}
        if not failed:
            return
        usual = usual_column(self.description.label(slot), column.type)
        if usual.before and not entry.before:
            fix = _fix(slot, "before", list(usual.before[:6]))
        elif column.amounts or column.type == "yes/no":
            names = [self._missing_name(slot, text) for texts in failed.values() for text in texts]
            fix = _fix(slot, "words", list(dict.fromkeys([*entry.words, *names]))[: len(entry.words) + SHOWN])
        else:
            lines = [(value, [*entry.synonyms.get(value, []), *texts]) for value, texts in failed.items()]
            fix = "\n".join(_fix(f"{slot}.synonyms", _toml(value), texts) for value, texts in lines[:SHOWN])
        problem = _described({text: parse for texts in failed.values() for text, parse in texts.items()})
        yield Flaw(f"slots.{slot}", problem, fix, is_fault=20 * len(failed) > len(values))

    def _everyday_values(self, slot: str) -> Iterator[Flaw]:
        column, small_words = self.rows.columns[slot], self.slu.lexicon.small_words
        values = column.choices[:VALUES_TRIED] if column.type in ("text", "list") else ()
        if everyday := [
            one for one in values if set(words_of(one)) <= small_words and one not in column.entry.synonyms
        ]:
            problem = (
                f"In a sentence, a value that is also an everyday word needs the slot's name: {_quoted(everyday)}."
            )
            fix = _fix(f"{slot}.synonyms", _toml(everyday[0]), ["ANOTHER WORD FOR IT"])
            yield Flaw(f"slots.{slot}", problem, fix, is_fault=False)

    def _failures(self, item: Item, system: Item) -> dict[str, str]:
        """The item's plain wordings that are misunderstood, each with what is made of it."""
        parses = {text: self.slu.understand(text, [system]) for text in plain_wordings(self.rows, item)}
        return {text: written(parse) for text, parse in parses.items() if not any(self._is(one, item) for one in parse)}

    def _is(self, parsed: Item, meant: Item) -> bool:
        column = self.rows.columns[meant.slot]
        return parsed == meant or (parsed[:2] == meant[:2] and column.accepts(meant.value, parsed.value))

    def _missing_name(self, slot: str, text: str) -> str:
        """The phrase of a failed wording that should name the slot."""
        usual = usual_column(self.description.label(slot), self.rows.columns[slot].type)
        said = f" {' '.join(words_of(text))}"
        names = sorted((name for name in (*usual.words, plain_name(self.rows, slot)) if f" {name}" in said), key=len)
        names = [name for name in names if name not in self.description.slots[slot].words]
        specific = [name for name in names if not name.startswith(("how ", "wh"))]
        return (specific or names or ["WHAT ELSE PEOPLE CALL IT"])[-1]


def _described(failed: dict[str, str]) -> str:
    examples = "; ".join(f'"{text}" gives {parse}' for text, parse in list(failed.items())[:SHOWN])
    return f"plain wordings do not reach it: {examples}."


def _quoted(values: list[str]) -> str:
    return ", ".join(map(repr, values[:SHOWN])) + (f" and {len(values) - SHOWN:,} more" if values[SHOWN:] else "")


def _fix(table: str, key: str, value: object) -> str:
    return f"In {DOMAIN_FILE}, under [slots.{table}]:  {key} = {_toml(value)}"


def _toml(value: object) -> str:
    """Strings and lists of them are written in TOML as in JSON."""
    return json.dumps(value, ensure_ascii=False)
