"""Reading and filling a log's tables whole, whichever tables and columns it has."""

import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from analysis.log import migrations
from analysis.log.database import Log


class TableColumn(NamedTuple):
    """A column, as its table declares it."""

    type: str  # integer, real, text or blob
    is_required: bool  # it cannot be null
    has_default: bool


def new_log(steps: Container[str] = migrations.STEPS) -> Log:
    """Make an empty log in a private, temporary file, with today's schema or the one that these steps made."""
    log = Log(sqlite3.connect("", isolation_level=None))
    migrations.apply(log.conn, steps)
    return log


def schema(log: Log) -> dict[str, dict[str, TableColumn]]:
    """Give the columns of each table that holds a study's data."""
    sql = "select name, lower(type), \"notnull\", dflt_value not null from pragma_table_info(?, 'main')"
    return {
        table: {name: TableColumn(*about) for name, *about in log.execute(sql, [table])}
        for table in log.table_names()
        if not table.startswith(("sqlite_", "_sqlite_"))
    }


def count_rows(log: Log, table: str) -> int:
    """Count a table's rows."""
    return int(log.value(f'select count(*) from main."{table}"'))


def read_rows(log: Log, table: str, columns: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Give these columns of each row, through the mask if the log has one."""
    return log.execute(f'select {_quoted(columns)} from "{table}" not indexed')


def write_rows(log: Log, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Add rows to a table. A setting replaces the log's own. The names must be ones that `schema` gave."""
    verb = "replace" if table == "study" else "insert"
    log.conn.executemany(f'{verb} into "{table}" ({_quoted(columns)}) values ({", ".join("?" * len(columns))})', rows)


def broken_reference(log: Log) -> tuple[str, str] | None:
    """Find a table with a row that refers to a missing row, and the table that lacks it."""
    found: tuple[str, str] | None = log.execute('select "table", parent from pragma_foreign_key_check').fetchone()
    return found


def _quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)
