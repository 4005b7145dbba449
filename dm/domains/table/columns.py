"""Guessing what a table's columns are for: naming a row, searching by, or asking about."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from dm.domains.table.description import language
from dm.domains.table.keys import merged

MAX_SEARCHED = 4  # more would make for long cards
LONGEST_VALUE = 40  # characters, on average, that a worker can be asked to type
FEW_VALUES = 1000  # in a column with more, merging their spellings is slow, and changes no guess


class Column(NamedTuple):
    values: list[str]  # without the missing
    size: int  # how many differ
    rows: int
    is_short: bool

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        values = list(filter(None, merged(cells) if len(set(cells)) <= FEW_VALUES else cells))
        return cls(values, len(set(values)), len(cells), sum(map(len, values)) <= LONGEST_VALUE * len(values))

    @property
    def is_in_words(self) -> bool:
        return any(map(str.isalpha, self.values[len(self.values) // 2]))

    @property
    def suits_a_card(self) -> bool:
        """As a detail to find out."""
        return self.is_short and len(self.values) >= 0.8 * self.rows


def title_of(columns: Mapping[str, Column]) -> str:
    """The column that names a row: one that is called so, or else a varied one in words, or else the most varied."""

    def fitness(slot: str) -> tuple[bool, bool, bool, int]:
        column, titles = columns[slot], language()["usual"]["titles"]
        is_varied = column.is_in_words and column.is_short and not _is_a_detail(slot) and 2 * column.size > column.rows
        return slot in titles, slot.rpartition("_")[2] in titles, is_varied, column.size

    return max(columns, key=fitness)


def searchable(columns: Mapping[str, Column], title: str) -> list[str]:
    """Columns that sort rows into kinds. A small table may have none, and then the nearest thing will do."""
    ranks: dict[str, int] = {}
    for slot, column in columns.items():
        size, filled = column.size, len(column.values)
        if size > 1 and slot != title and column.is_short and 2 * filled > column.rows:
            is_measure = size > 12 and not column.is_in_words
            ranks[slot] = 2 if is_measure or _is_a_detail(slot) else int(size == filled or size > max(filled / 2, 12))
    best = [slot for slot in ranks if ranks[slot] == min(1, *ranks.values())]
    # Yes-or-no columns come last, since they say the least.
    kept = sorted(best, key=lambda slot: columns[slot].size == 2)[:MAX_SEARCHED]
    return [slot for slot in best if slot in kept] or [title]


def _is_a_detail(slot: str) -> bool:
    return bool(re.fullmatch(language()["usual"]["details"], slot))
