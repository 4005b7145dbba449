"""A running study keeps the rows that it began with, even if a later release reads its table's file otherwise."""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

from dm.domains.table.domain import USERS_FILE, TableDomain
from dm.domains.table.loading import checked, read_description
from dm.errors import InputError
from dm.files import LONGEST_TEXT, decode, read_bytes
from dm.provider import Columns
from webchat.study.design import Design


def table_as_begun(folder: Path, begun: Design) -> TableDomain:
    """Load a table domain with the log's rows, if its files are unedited and no longer give those."""
    rows = begun.sketch["tables"]
    try:
        domain = TableDomain.load(folder)
    except InputError:
        if begun.table_files and begun.table_files != table_digests(folder):
            raise
    else:
        if _as_lists(domain.data.columns) == rows or _is_edited(folder, begun, domain):
            return domain
    description = read_description(folder)
    kept = TableDomain(description, checked(description, rows, folder), folder / USERS_FILE)
    logging.getLogger(__name__).warning(
        f"Note: the table of {folder} is not read as it was when workers began, so this study keeps the rows in its "
        "log. Leave the file as it is, and correct a copy of the folder for a new study."
    )
    return kept


def table_digests(folder: Path) -> list[str]:
    """The SHA-256 of each of a table domain's files of rows."""
    return [hashlib.sha256(data).hexdigest() for data in _contents(folder)]


def _is_edited(folder: Path, begun: Design, domain: TableDomain) -> bool:
    """A log of 0.1.0 has no digests. There, an edit shows as a word of its rows that the files no longer have."""
    if begun.table_files:
        return begun.table_files != table_digests(folder)
    in_the_files = chain(map(decode, _contents(folder)), _cells(domain.data.columns))
    return not _words(_cells(begun.sketch["tables"])) <= _words(in_the_files)


def _contents(folder: Path) -> list[bytes]:
    return [read_bytes(folder / entry.file, LONGEST_TEXT) for entry in read_description(folder).tables]


def _as_lists(tables: Mapping[str, Columns]) -> dict[str, Columns]:
    return {name: {slot: list(cells) for slot, cells in columns.items()} for name, columns in tables.items()}


def _cells(tables: Mapping[str, Columns]) -> Iterable[str]:
    return (cell for columns in tables.values() for cells in columns.values() for cell in cells)


def _words(texts: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts).casefold()))
