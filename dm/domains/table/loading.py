"""Reading a domain's folder: its domain.toml and its tables, checked against each other."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path

from dm.domains.table.cells import cleaned, cleaned_without_type, parts_of
from dm.domains.table.description import DOMAIN_FILE, Description, SlotEntry, TableEntry, blanks, language
from dm.domains.table.keys import by_slot, text_key
from dm.domains.table.nlg import BLANKS
from dm.errors import InputError, suggest
from dm.files.settings import read_toml, validated
from dm.files.tables import read_tables
from dm.pipeline.acts import Item
from dm.provider import Columns
from dm.slots import ANY, TASK

NamedTable = tuple[str, Columns]


def read_folder(folder: Path) -> tuple[Description, list[NamedTable]]:
    """A folder's description, and its tables as they are in their files."""
    description = read_description(folder)
    return description, [_read_table(folder, entry) for entry in description.tables]


def read_description(folder: Path) -> Description:
    """Read and check a folder's domain.toml."""
    if not (path := folder / DOMAIN_FILE).is_file():
        raise InputError(
            f"{folder} has no {DOMAIN_FILE}. The domain is transit, travel, or a folder that "
            "`crowdstage domain new TABLE DIR` has made."
        )
    return validated(Description, read_toml(path), path)


def prepared(description: Description, read: Sequence[NamedTable], folder: Path) -> dict[str, Columns]:
    """The tables by their slots' names, with clean cells. A description that does not suit them is refused."""
    tables: dict[str, Columns] = {
        name: {
            slot: _cleaned(cells, description.slots.get(slot, SlotEntry()))
            for slot, cells in _with_titles(by_slot(columns), entry).items()
        }
        for entry, (name, columns) in zip(description.tables, read, strict=True)
    }
    return checked(description, tables, folder)


def checked(description: Description, tables: dict[str, Columns], folder: Path) -> dict[str, Columns]:
    """Return the tables, or refuse a description that does not suit them."""
    if problem := next(_problems(description, tables), None):
        raise InputError(f"{folder / DOMAIN_FILE}: {problem}")
    return tables


def _read_table(folder: Path, entry: TableEntry) -> NamedTable:
    tables = read_tables(folder / entry.file, entry.encoding)
    name = entry.name or next(iter(tables))
    if name not in tables:
        raise InputError(f"{folder / entry.file} has no table {name!r}. {suggest(name, tables)}")
    return name, tables[name]


def _cleaned(cells: Sequence[str], entry: SlotEntry) -> Sequence[str]:
    if entry.type:
        return cleaned(cells, entry.type, entry.search)
    return cleaned_without_type(cells) if entry.search else cells


def _with_titles(columns: Columns, entry: TableEntry) -> Columns:
    """A row that an offer could not name, such as a row of units, is left out."""
    titles = [slot for slot in blanks(entry.describe) if slot in columns]
    has_one = list(map(any, zip(*(columns[slot] for slot in titles), strict=True)))
    if all(has_one):
        return columns
    lacking = f"{has_one.count(False):,} of {len(has_one):,} rows, which have no {' or '.join(titles)}"
    logging.getLogger(__name__).warning(f"Note: {entry.file}: left out {lacking}.")
    return {slot: list(compress(values, has_one)) for slot, values in columns.items()}


def _problems(description: Description, tables: Mapping[str, Columns]) -> Iterator[str]:
    fields = {field: values for columns in tables.values() for field, values in columns.items()}
    if len(tables) < len(description.tables):
        yield "two tables have the same name. Rename one of their files."
    if not any(entry.search for entry in description.slots.values()):
        yield "no slot has search = true. Choose at least one that users find rows by."
    templates = [
        ("tables.describe", t.describe, list(c)) for t, c in zip(description.tables, tables.values(), strict=False)
    ]
    for name, entry in description.slots.items():
        if name not in fields:
            yield (
                f"slots.{name} is not a column of the table. {suggest(name, fields)} "
                "For a table with other columns, draft a new folder with `crowdstage domain new TABLE DIR`."
            )
        if entry.search and not any(fields[name]):
            yield f"slots.{name} has no value to search by. Set search = false."
        if entry.required and not entry.search:
            yield f"slots.{name} is required, so it needs search = true."
        if entry.bound and entry.type not in ("number", "time", "date"):
            yield f'slots.{name} has a bound, so it needs type = "number", "time" or "date".'
        cells = {ANY, *fields[name]} if entry.synonyms else set()
        values = {text_key(value) for cell in cells for value in (parts_of(cell) if entry.type == "list" else [cell])}
        for value in entry.synonyms:
            if text_key(value) not in values:
                yield f"slots.{name}.synonyms has {value!r}, which is in no row. Write the value as the table does."
        templates += [(f"slots.{name}", text, ["value", "label"]) for text in (entry.phrase, *entry.ask, *entry.tell)]
    for key, wordings in description.replies.items():
        if key not in language()["replies"]:
            yield f"replies.{key} is not a reply. {suggest(key, language()['replies'])}"
        templates += [(f"replies.{key}", text, ["noun", "slots", *BLANKS.get(key, ())]) for text in wordings]
    for act, slot, _ in map(Item.read, description.understanding):
        if slot and slot not in (known := [*description.slots, TASK, "alternative"]):
            yield f"understanding has {act}({slot}), but there is no such slot. {suggest(slot, known)}"
    for where, text, allowed in templates:
        if strange := [blank for blank in blanks(text) if blank not in allowed]:
            yield f"{where} has the blank {strange[0]!r} in {text!r}. {suggest(strange[0], allowed)}"
