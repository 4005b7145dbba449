"""CSV files as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dm.errors import InputError
from dm.files import read_text

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2_000_000, 2000, 40_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ud800-\udfff\ufeff]")


class Sheet(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line in the file, and as long as the header


def read_sheet(path: Path, encoding: str = "utf-8") -> Sheet:
    """A CSV with any usual separator. A title above the header, empty rows and empty columns are dropped."""
    text = visible(read_text(path, encoding))
    require_small(path, text.count("\n") - 1, 1)
    try:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
        rows = list(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Look for a quote that is never closed.") from None
    widths = [sum(map(bool, cells)) for _, cells in rows[:_HEADER_WITHIN]]
    # A header has a name for every column, or for all but a column of row numbers.
    start = next((at for at, width in enumerate(widths) if width >= max(max(widths) - 1, min(2, max(widths)))), 0)
    (line, names), *body = rows[start:] or [(0, [])]
    named = {at: name for at, name in enumerate(names) if name}
    require_small(path, len(body), len(named))
    if twice := [name for name, count in Counter(map(str.casefold, named.values())).items() if count > 1]:
        raise InputError(f"{path}, line {line}: two columns are called {twice[0]!r}. Rename one.")
    sheet, header_again = Sheet(list(named.values()), []), "".join(names).casefold()
    for line, cells in body:
        if "".join(cells).casefold() != header_again:
            is_regular = len(cells) == len(names) == len(named)
            sheet.rows.append(
                (line, cells if is_regular else _named_cells(cells, named, f"{path}, line {line}", separator))
            )
    return sheet


def require_small(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Keep only those that are needed."
        )


def visible(text: str) -> str:
    """Text that looks the same is then the same."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text))


def _named_cells(cells: list[str], named: dict[int, str], where: str, separator: str) -> list[str]:
    if stray := [cell for at, cell in enumerate(cells) if cell and at and at not in named]:
        raise InputError(
            f"{where}: {stray[0]!r:.40} is in a column with no name. Name the column in the header, "
            f"or put quotes round a value that has a {separator!r} in it."
        )
    return [cells[at] if at < len(cells) else "" for at in named]


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    # The reader's own strict mode would also refuse a space after a closing quote.
    may_run_on = strict and text.count('"') % 2
    for row in reader:
        if may_run_on and row and row[-1].endswith("\n") and (lines := row[-1].count("\n")) > 1:
            raise csv.Error(f"a value runs on to the end from line {reader.line_num - lines + 1}")
        if any(cells := [" ".join(cell.split()) for cell in row]):
            yield reader.line_num, cells


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator splits alike, and into how many cells."""
    widths = Counter(len(cells) for _, cells in islice(_rows(text[: 2**16], separator), _HEADER_WITHIN))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
