"""A log from a data release. Its tables are filled in under the schema that it names, and then brought up to date."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from analysis.log import migrations
from analysis.log.database import Log
from analysis.log.importers.json_files import LARGEST, parsed, read_json, streamed_lines
from analysis.log.released import FORMAT, MANIFEST, VERSION, ColumnForm
from analysis.log.tables import TableColumn, broken_reference, new_log, schema, write_rows
from analysis.progress import tracked
from dm.errors import InputError
from dm.files import MB, read_bytes

DAMAGED = "Get the release again, or undo the edit."
_TYPES: dict[str, Any] = {"integer": int, "real": float, "text": str, "blob": str}
_INNER_PATH = re.compile(r"\w+/\w+(\.\w+)?")


class _Version(Struct):
    format: str = ""
    version: int = 0


class _TableEntry(Struct):
    rows: int
    columns: dict[str, ColumnForm]


class _Manifest(Struct):
    schema: list[str]
    tables: dict[str, _TableEntry]
    fingerprint: str | None = None


def read_release(folder: Path, is_inner: bool = False) -> Log:
    """Make a temporary log from a release's folder. One that `is_inner` is a run's, and holds no other."""
    manifest = _manifest(folder / MANIFEST)
    with ExitStack() as on_failure:
        log = on_failure.enter_context(new_log(manifest.schema))
        tables = schema(log)
        with log.transaction():
            for table, entry in manifest.tables.items():
                if not entry.columns or entry.columns.keys() - tables.get(table, {}).keys():
                    raise InputError(f"{folder / MANIFEST}: no log has {table!r:.60} with those columns. {DAMAGED}")
                _TableReader(folder, table, entry, tables[table], is_inner).fill(log)
            log.set_setting("has pseudonyms", True)
            log.set_setting("fingerprint", manifest.fingerprint)
        if broken := broken_reference(log):
            raise InputError(f"{folder}: {broken[0]}.jsonl refers to a row that {broken[1]}.jsonl lacks. {DAMAGED}")
        migrations.apply(log.conn)
        on_failure.pop_all()
    return log


def _manifest(path: Path) -> _Manifest:
    data = read_json(path, MB)
    found = parsed(data, _Version, str(path))
    if found.format != FORMAT:
        raise InputError(f"{path} is not a crowdstage release's. `export --format release` makes one.")
    if found.version > VERSION:
        raise InputError(f"{path}: this release has format {found.version}, newer than {VERSION}. Upgrade crowdstage.")
    manifest = parsed(data, _Manifest, str(path))
    if unknown := set(manifest.schema) - migrations.STEPS.keys():
        raise InputError(f"{path} was written by a newer crowdstage (format {max(unknown):.60}). Upgrade to open it.")
    if not manifest.schema or manifest.schema != list(migrations.STEPS)[: len(manifest.schema)]:
        raise InputError(f"{path}: its schema lacks a step. {DAMAGED}")
    return manifest


class _TableReader:
    def __init__(
        self, folder: Path, table: str, entry: _TableEntry, declared: Mapping[str, TableColumn], is_inner: bool
    ) -> None:
        self.folder = folder
        self.table = table
        self.entry = entry
        self.declared = declared
        self.is_inner = is_inner
        self.where = self.path = f"{folder / table}.jsonl"
        self.withheld = [
            name
            for name, one in declared.items()
            if name not in entry.columns and one.is_required and not one.has_default
        ]

    def fill(self, log: Log) -> None:
        try:
            write_rows(log, self.table, [*self.entry.columns, *self.withheld], self._rows())
        except (sqlite3.IntegrityError, OverflowError) as error:
            raise InputError(f"{self.where}: {error}. {DAMAGED}") from None
        except UnicodeDecodeError:
            raise InputError(f"{self.where} is not UTF-8. Save the file as that.") from None

    def _rows(self) -> Iterator[list[object]]:
        forms, count = self.entry.columns, 0
        fields = [
            (name, Raw if form == "json" else _TYPES[self.declared[name].type] | None) for name, form in forms.items()
        ]
        shape = msgspec.defstruct("Row", fields)
        in_json = [(at, self.declared[name].is_required) for at, name in enumerate(forms) if forms[name] == "json"]
        apart = [(at, name) for at, name in enumerate(forms) if forms[name] in ("file", "log")]
        lines = streamed_lines(Path(self.path))
        for count, (where, line) in enumerate(tracked(lines, self.entry.rows, f"Reading {self.table}"), start=1):
            self.where, values = where, list(msgspec.structs.astuple(parsed(line, shape, where)))
            for at, is_required in in_json:
                text = str(values[at], "utf-8")
                values[at] = text if is_required or text != "null" else None
            for at, name in apart:
                values[at] = None if values[at] is None else self._contents(values[at], name, forms[name])
            yield values + [f"withheld {count}"] * len(self.withheld)  # some must differ in each row
        if count != self.entry.rows:
            raise InputError(
                f"{self.path} has {count:,} rows, and {MANIFEST} says {self.entry.rows:,}. "
                "If it was cut short, get it again. If you removed rows, correct the number."
            )

    def _contents(self, value: object, column: str, form: ColumnForm) -> bytes:
        """Read the file, or the folder of another release, that a column names."""
        path = self.folder / str(value)
        is_inside = _INNER_PATH.fullmatch(str(value)) and path.resolve().is_relative_to(self.folder.resolve())
        if not is_inside or (form == "log" and self.is_inner):
            raise InputError(f"{self.where}: {column} is {value!r:.60}, which is no part of the release. {DAMAGED}")
        if form == "file":
            return read_bytes(path, LARGEST)
        with read_release(path, is_inner=True) as inner:
            return inner.conn.serialize()
