"""Where a domain's data comes from: the interface of the thesis's Table 2.6, and tables that meet it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol

from numpy.random import Generator

from dm.chance import pick

Row = dict[str, str]
Columns = Mapping[str, Sequence[str]]  # a table, field by field; an empty string is a missing value


class Provider(Protocol):
    """A source of tables from which goals are drawn."""

    def table_names(self) -> list[str]:
        """List the tables."""

    def fields(self, table: str) -> list[str]:
        """List a table's columns."""

    def row_count(self, table: str) -> int:
        """Count a table's rows."""

    def field_size(self, table: str, field: str) -> int:
        """Count the field's different values."""

    def value(self, table: str, field: str, row: int) -> str:
        """Give one cell."""

    def hits(self, table: str, query: Mapping[str, str]) -> int:
        """Count the rows that have all the values of `query`."""

    def random_row(self, table: str, rng: Generator, query: Mapping[str, str]) -> Row:
        """Draw one of the rows that `hits` counts."""


class Tables:
    """A provider that holds its tables in memory. `dm.files.tables.read_tables` fills one from CSV, JSON or SQLite."""

    def __init__(self, columns: Mapping[str, Columns]) -> None:
        self.columns = columns
        self._indexes: dict[tuple[str, str], dict[str, list[int]]] = {}

    def table_names(self) -> list[str]:
        return list(self.columns)

    def fields(self, table: str) -> list[str]:
        return list(self.columns[table])

    def row_count(self, table: str) -> int:
        return len(next(iter(self.columns[table].values())))

    def field_size(self, table: str, field: str) -> int:
        return len(self.index(table, field))

    def value(self, table: str, field: str, row: int) -> str:
        return self.columns[table][field][row]

    def hits(self, table: str, query: Mapping[str, str]) -> int:
        return len(self.matching(table, query))

    def random_row(self, table: str, rng: Generator, query: Mapping[str, str]) -> Row:
        return self.row(table, pick(rng, self.matching(table, query)))

    def row(self, table: str, number: int) -> Row:
        """Give one row, by field."""
        return {field: values[number] for field, values in self.columns[table].items()}

    def matching(self, table: str, query: Mapping[str, str]) -> Sequence[int]:
        """The numbers of the rows that have all the values of `query`, in order."""
        rows: Sequence[int] = range(self.row_count(table))
        for field in sorted(query, key=lambda field: len(self.index(table, field).get(query[field], ()))):
            rows = self.narrowed(table, rows, field, query[field])
        return rows

    def narrowed(self, table: str, rows: Sequence[int], field: str, value: str) -> Sequence[int]:
        """Those of `rows` that have this value."""
        values, having = self.columns[table][field], self.index(table, field).get(value, [])
        return having if len(rows) == len(values) or not having else [row for row in rows if values[row] == value]

    def index(self, table: str, field: str) -> dict[str, list[int]]:
        """Each of the field's values, and the rows that have it."""
        if (table, field) not in self._indexes:
            rows = defaultdict(list)
            for number, value in enumerate(self.columns[table][field]):
                if value:
                    rows[value].append(number)
            self._indexes[table, field] = dict(rows)
        return self._indexes[table, field]
