"""Guessing what a table's columns are for: naming a row, searching by, or asking about."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from dm.domains.table.cells import cleaned, guess_type, parts_of, sample_of
from dm.domains.table.description import Relation, SlotType
from dm.domains.table.headers import UsualColumn, read_header, usual, usual_column, usual_measure
from dm.values.reading import read_value

MAX_SEARCHED = 9
MAX_ON_A_CARD = 4
NAMING_COLUMNS = 3  # how many cells name a row that has no title
DETAILS = 2  # how many a worker is asked to find out
LONGEST_VALUE = 40  # characters, on average, that a worker can be asked to type
FEW_VALUES = 12  # a number with more is searched by bounds
MERGED_VALUES = 1000  # in a column with more, merging their spellings is slow, and changes no guess
_COORDINATES = re.compile(r"-?\d+\.\d{3,}, ?-?\d+\.\d{3,}")


class Column(NamedTuple):
    """What is known of a column before it is given a job."""

    label: str
    type: SlotType
    unit: str
    usual: UsualColumn
    counts: Counter[str]  # of its values, without the missing
    rows: int

    @classmethod
    def of(cls, header: str, cells: Sequence[str]) -> Self:
        """Read a column's header and its cells."""
        slot_type = guess_type(cells)
        label, unit = read_header(header, slot_type)
        if (
            slot_type == "yes/no"
            and set(cells) <= {"0", "1", ""}
            and usual_column(label, "number").types == ("number",)
        ):
            slot_type = "number"  # no stars, or one
        values = filter(None, cleaned(cells, slot_type, len(set(cells)) <= MERGED_VALUES))
        counts = Counter(part for cell in values for part in parts_of(cell)) if slot_type == "list" else Counter(values)
        known = usual_column(label, slot_type)
        if known.words and label.endswith((" at", " by")) and slot_type == "time":
            label = known.words[0].capitalize()
        if slot_type == "number":
            first = next(filter(None, map(read_value, sample_of(counts))), None)
            measure = usual_measure(unit or (first.unit if first else ""))
            if not known.header:
                known = measure
            elif "length" in known.words and "duration" in measure.words:  # a length in minutes is no distance
                known = usual_column("duration", slot_type)
        return cls(label, slot_type, unit, known, counts, len(cells))

    @property
    def size(self) -> int:
        """How many different values it has."""
        return len(self.counts)

    @property
    def is_short(self) -> bool:
        """Whether a worker could type its values."""
        return sum(len(value) * count for value, count in self.counts.items()) <= LONGEST_VALUE * self.counts.total()

    @property
    def is_for_machines(self) -> bool:
        """Whether it is a row's key or its coordinates, which nobody asks about."""
        first = next(iter(self.counts))
        is_key = self.label == "ID" or (self.label.endswith(" ID") and first.isdigit())
        return is_key or bool(_COORDINATES.fullmatch(first)) or self.usual.rank < -1

    @property
    def sorts_into_kinds(self) -> bool:
        """Whether its values recur, as genres do and names do not."""
        filled = self.counts.total()
        is_a_measure = self.usual.bound and self.type != "text"
        most = FEW_VALUES if self.type in ("number", "time", "date") else max(filled / 2, FEW_VALUES)
        return self.size <= most and (
            self.size <= 0.7 * filled or (self.usual.rank > 1 and self.size < filled and not is_a_measure)
        )

    @property
    def bound(self) -> Relation:
        """How a card limits it, if it has too many values for one to be named."""
        return self.usual.bound if self.type in ("number", "time") and not self.sorts_into_kinds else ""

    @property
    def appeal(self) -> float:
        """How readily people would search by it. At 0 or less, they would not."""
        filled = self.counts.total()
        if self.size < 2 or not self.is_short or 2 * filled < self.rows or self.usual.rank < 0 or self.type == "phone":
            return 0
        if not self.sorts_into_kinds:
            return 1.6 * self.usual.rank if self.bound else 0
        is_lopsided = max(self.counts.values()) > 0.9 * filled
        penalty = 0.4 * (self.size > 50) + 0.3 * is_lopsided + 0.2 * (self.size == 2) + 0.3 * (self.type == "yes/no")
        return 1 + (self.usual.rank or 0.6 * (self.type == "text")) - penalty

    @property
    def suits_a_card(self) -> bool:
        """Whether a worker could be asked to find it out."""
        return self.is_short and self.counts.total() >= 0.8 * self.rows


def title_of(columns: Mapping[str, Column]) -> str:
    """The column that names a row: one that is called so, or else a varied one in words, or else the most varied.

    It is empty if that would only be a measure, or a value that rows share, as in a timetable of classes.
    """

    def fitness(slot: str) -> tuple[bool, bool, bool, bool, int]:
        column, titles = columns[slot], usual()["values"]["titles"]
        is_varied = column.is_short and 2 * column.size > column.rows
        is_a_name = is_varied and column.type == "text" and column.usual.rank == 0
        is_called_so = slot.rpartition("_")[2] in titles and (is_varied or "name" in slot)
        return slot in titles[:2], is_called_so, is_a_name, is_varied and "id" in column.usual.words, column.size

    title = max(columns, key=fitness)
    best = columns[title]
    is_poor = 2 * best.size <= best.rows or bool(best.type != "text" and (best.unit or best.usual.bound))
    return "" if is_poor and not any(fitness(title)[:2]) and len(columns) > NAMING_COLUMNS else title


def row_name(columns: Mapping[str, Column], title: str, searched: Sequence[str]) -> str:
    """The template that names a row: its title, or else its first few cells, as in "Spin (Fri, 6:00 PM)"."""
    if title:
        return f"number {{{title}}}" if columns[title].type == "number" else f"{{{title}}}"
    titles = usual()["values"]["titles"]
    telling = [slot for slot, column in columns.items() if column.size > 1 and (column.is_short or slot in titles)]
    telling.sort(
        key=lambda slot: (slot not in titles, columns[slot].type in ("number", "yes/no"), slot not in searched)
    )
    first, *others = (f"{{{slot}}}" for slot in (telling or searched)[:NAMING_COLUMNS])
    return f"{first} ({', '.join(others)})" if others else first


def searchable(columns: Mapping[str, Column], title: str) -> list[str]:
    """The columns that people would search by, the likeliest first. In a small table, the nearest thing will do."""
    others = {slot: column for slot, column in columns.items() if slot != title and not column.is_for_machines}
    if appeal := {slot: column.appeal for slot, column in others.items() if column.appeal > 0}:
        first = next(iter(appeal))  # tables tend to begin with what matters most
        appeal[first] += 2 * (others[first].type == "text" and not others[first].usual.header)
        return sorted(appeal, key=lambda slot: -appeal[slot])[:MAX_SEARCHED]
    possible = [slot for slot, column in others.items() if column.size > 1 and column.is_short]
    return sorted(possible, key=lambda slot: (others[slot].usual.rank < 0, others[slot].size))[:1] or [
        title or next(iter(columns))
    ]


def on_cards(searched: Sequence[str], details: Sequence[str], columns: Mapping[str, Column]) -> list[str]:
    """The searched columns that goals are made of: the first few, less any that are needed as details."""
    chosen = list(searched[:MAX_ON_A_CARD])
    while len(set(details) - set(chosen)) < DETAILS and chosen[-1] in details:
        if len(chosen) <= (2 if columns[chosen[-1]].bound else 3):
            break
        chosen.pop()
    return chosen
