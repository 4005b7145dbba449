"""Reading the tables of a CSV, workbook, JSON or SQLite file, as columns of text."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import compress
from pathlib import Path
from typing import Any

from dm.errors import InputError
from dm.files import LONGEST_TEXT, read_text, too_large
from dm.files.grids import read_grids, require_small, visible
from dm.files.sheets import as_sheet, require_distinct, without_footnotes
from dm.provider import Columns

NamedColumns = tuple[str, Columns]


def read_tables(path: Path, encoding: str = "utf-8") -> dict[str, Columns]:
    """Read each table in a file, by name. One that has no name of its own takes the file's."""
    try:
        with path.open("rb") as file:
            magic = file.read(15)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give a CSV, workbook, JSON or SQLite file.") from None
    if magic == b"SQLite format 3":
        found = _from_sqlite(path)
    else:
        is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
        found = (_from_json if is_json else _from_sheets)(path, encoding)
    if not (tables := {name: columns for name, columns in found if columns}):
        raise InputError(f"{path} has no rows. It needs a header, and a row for each thing that can be found.")
    return tables


def _from_sheets(path: Path, encoding: str) -> Iterator[NamedColumns]:
    for name, grid in read_grids(path, encoding).items():
        header, rows = without_footnotes(path, as_sheet(path, grid))
        require_distinct(path, header)
        yield name, _filled(zip(header, zip(*(row.cells for row in rows), strict=True), strict=False))


def _from_json(path: Path, encoding: str) -> Iterator[NamedColumns]:
    text = read_text(path, encoding)
    try:
        data = json.loads(text) if path.suffix.lower() == ".json" else _json_lines(text)
        parts = data.items() if isinstance(data, dict) else [(path.stem, data)]
        if not (lists := {name: rows for name, rows in parts if _is_list_of_objects(rows)}):
            raise InputError(f'{path} has no list of objects. Write [{{"name": "...", "area": "..."}}, ...].')
        for name, rows in lists.items():
            yield _text(name), _of_objects(rows, path)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}).") from None


def _json_lines(text: str) -> list[Any]:
    rows = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"{error.msg}: line {number} column {error.colno}") from None
    return rows


def _is_list_of_objects(data: object) -> bool:
    return isinstance(data, list) and all(isinstance(row, dict) for row in data)


def _of_objects(rows: list[dict[str, Any]], path: Path) -> Columns:
    """The fullest objects set the order of the columns. Keys that look alike are one column."""
    keys = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    names = {key: _text(key) for key in keys}
    require_small(path, len(rows), len(names))
    columns = {name: [""] * len(rows) for name in names.values()}
    for at, row in enumerate(rows):
        for key, value in row.items():
            columns[names[key]][at] = _text(value)
    return _filled(columns.items())


def _from_sqlite(path: Path) -> Iterator[NamedColumns]:
    if path.stat().st_size > LONGEST_TEXT:
        raise too_large(path, LONGEST_TEXT)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            listing = "select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'"
            for (name,) in database.execute(listing).fetchall():
                quoted = '"{}"'.format(name.replace('"', '""'))
                (count,) = database.execute(f"select count(*) from {quoted}").fetchone()
                rows = database.execute(f"select * from {quoted}")
                require_small(path, count, len(header := [_text(column[0]) for column in rows.description]))
                columns = (list(map(_text, values)) for values in zip(*rows, strict=True))
                yield name, _filled(zip(header, columns, strict=False))
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as SQLite ({error}).") from None


def _filled(columns: Iterable[tuple[str, Sequence[str]]]) -> Columns:
    """Drop the columns and the rows that have no value at all."""
    kept = {name: values for name, values in columns if any(values)}
    has_a_value = list(map(any, zip(*kept.values(), strict=True)))
    return {name: list(compress(values, has_a_value)) for name, values in kept.items()}


def _text(value: object) -> str:
    if isinstance(value, str):
        return " ".join(visible(value).split())
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return ", ".join(f"{_text(key)} {text}" for key, part in value.items() if (text := _text(part)))
    if value is None or isinstance(value, bytes) or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
