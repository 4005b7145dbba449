"""Tables as people save them, in CSV, JSON or SQLite."""

import csv
import io
import json
import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from dm.errors import InputError
from dm.files import read_text
from dm.provider import Columns

MAX_BYTES = 200 * 2**20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")


class Sheet(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line in the file, and as long as the header


def read_tables(path: Path, encoding: str = "utf-8") -> dict[str, Columns]:
    """Each table in a file, by name. One that has no name of its own takes the file's."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give a CSV, JSON or SQLite file.")
    _require_small(path)
    with path.open("rb") as file:
        magic = file.read(15)
    if magic == b"SQLite format 3":
        tables = dict(_from_sqlite(path))
    elif magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f'{path} is a workbook or an archive. Save the sheet as "CSV UTF-8".')
    elif path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        tables = dict(_from_json(path, encoding))
    else:
        header, rows = read_sheet(path, encoding)
        # In a wide table, a row with one cell is a heading or a footnote.
        rows = [(line, cells) for line, cells in rows if len(header) < 3 or sum(map(bool, cells)) > 1]
        tables = {path.stem: _columns(dict(zip(header, cells, strict=True)) for _, cells in rows)}
    if not (tables := {name: columns for name, columns in tables.items() if columns}):
        raise InputError(f"{path} has no rows. It needs a header, and a row for each thing that can be found.")
    return tables


def read_sheet(path: Path, encoding: str = "utf-8") -> Sheet:
    """A CSV with any usual separator. A title above the header, empty rows and empty columns are dropped."""
    _require_small(path)
    text = read_text(path, encoding)
    try:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
        rows = list(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Look for a quote that is never closed.") from None
    widths = [sum(map(bool, cells)) for _, cells in rows[:_HEADER_WITHIN]]
    # A header has a name for every column, or for all but a column of row numbers.
    start = next((at for at, width in enumerate(widths) if width >= max(max(widths) - 1, min(2, max(widths)))), 0)
    (line, names), *body = rows[start:] or [(0, [])]
    if twice := [name for name, count in Counter(name.casefold() for name in names if name).items() if count > 1]:
        raise InputError(f"{path}, line {line}: two columns are called {twice[0]!r}. Rename one.")
    named = [at for at, name in enumerate(names) if name]
    for line, cells in body:
        if stray := [cell for at, cell in enumerate(cells) if cell and at and at not in named]:
            raise InputError(
                f"{path}, line {line}: {stray[0]!r:.40} is in a column with no name. Name the column in the header, "
                f"or put quotes round a value that has a {separator!r} in it."
            )
    header_again = "".join(names).casefold()
    body = [(line, cells + [""] * len(names)) for line, cells in body if "".join(cells).casefold() != header_again]
    return Sheet([names[at] for at in named], [(line, [cells[at] for at in named]) for line, cells in body])


def _require_small(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB. Keep only the rows and columns that are needed.")


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for row in reader:
        # The reader's own strict mode would also refuse a space after a closing quote.
        if strict and row and row[-1].endswith("\n") and row[-1].count("\n") > 1 and text.count('"') % 2:
            raise csv.Error(f"a value runs on to the end from line {reader.line_num - row[-1].count(chr(10)) + 1}")
        if any(cells := [_tidy(cell) for cell in row]):
            yield reader.line_num, cells


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator splits alike, and into how many cells."""
    widths = Counter(len(cells) for _, cells in islice(_rows(text[: 2**16], separator), _HEADER_WITHIN))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _from_json(path: Path, encoding: str) -> Iterator[tuple[str, Columns]]:
    text = read_text(path, encoding)
    try:
        in_lines = path.suffix.lower() != ".json"
        data = [json.loads(line) for line in text.split("\n") if line.strip()] if in_lines else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}).") from None
    lists = {name: rows for name, rows in data.items() if isinstance(rows, list)} if isinstance(data, dict) else {}
    for name, rows in (lists or {path.stem: data}).items():
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(f'{path}: {name} is not a list of objects. Write [{{"name": "...", "area": "..."}}, ...].')
        yield name, _columns(rows)


def _from_sqlite(path: Path) -> Iterator[tuple[str, Columns]]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            listing = "select name from sqlite_master where type = 'table' and name not like 'sqlite_%'"
            for (name,) in database.execute(listing).fetchall():
                quoted = name.replace('"', '""')
                yield name, _columns(map(dict, database.execute(f'select * from "{quoted}"')))
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as SQLite ({error}).") from None


def _columns(rows: Iterable[dict[str, Any]]) -> Columns:
    """Fields with no value at all are left out."""
    kept = [cells for row in rows if (cells := {_tidy(key): text for key in row if (text := _text(row[key]))})]
    fields = dict.fromkeys(field for row in sorted(kept, key=len, reverse=True) for field in row)
    return {field: [row.get(field, "") for row in kept] for field in fields}


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return ", ".join(filter(None, map(_text, value.values() if isinstance(value, dict) else value)))
    if value is None or isinstance(value, bytes) or value != value:
        return ""
    return _tidy(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def _tidy(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = _INVISIBLE.sub("", unicodedata.normalize("NFC", cell))
    return " ".join(cell.split())
