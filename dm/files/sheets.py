"""Finding the table in a CSV file or a workbook: its header, and the rows below it."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from dm.errors import InputError
from dm.files import LONGEST_TEXT
from dm.files.grids import Grid, SheetRow, read_grids, require_small

HEADER_WITHIN = 50  # rows
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_FIGURES = re.compile(r"\W*\d[\W\d]*")
_NO_VALUE = re.compile(r"(?i)\W*(n/?a|none|unknown|tb[acd]|free)?\W*")

IsExpected = Callable[[str], object]  # whether a cell is a column name that the caller looks for


class Sheet(NamedTuple):
    """A table's column names, and its rows with a cell for each."""

    header: list[str]
    rows: Grid


def read_sheet(path: Path, is_expected: IsExpected, limit: int = LONGEST_TEXT, allow_notes: bool = False) -> Sheet:
    """Read the one table of a CSV file or a workbook. Its header is the row with the most expected names."""
    return as_sheet(path, read_grid(path, is_expected, limit), is_expected, allow_notes)


def read_grid(path: Path, is_expected: IsExpected, limit: int) -> Grid:
    """Read a file's only sheet, or the one of a workbook's sheets that has the most expected cells in a row."""
    grids = read_grids(path, limit=limit)
    scores = {name: max(_expected_counts(grid, is_expected), default=0) for name, grid in grids.items()}
    best, *tied = (name for name, score in scores.items() if score == max(scores.values()))
    if tied:
        raise InputError(f"{path}: the table could be on sheet {best!r} or {tied[0]!r}. Save the right one by itself.")
    if others := [name for name in grids if name != best]:
        logging.getLogger(__name__).warning(f"Note: {path}: read sheet {best!r}, and not {', '.join(others)}.")
    return grids[best]


def as_sheet(path: Path, grid: Grid, is_expected: IsExpected = lambda _: False, allow_notes: bool = False) -> Sheet:
    """Keep the named columns, and the rows below the header.

    A value in a column with no name is refused, since its row may have slipped sideways. Row numbers in the first
    column are not, nor with `allow_notes` is what someone typed beside the table in a spreadsheet.
    """
    if not grid:
        return Sheet([], [])
    start = header_index(grid, is_expected)
    note_left_out(path, grid[:start], "above the header")
    names = grid[start].cells
    named = [at for at, name in enumerate(names) if name]
    require_small(path, len(grid) - start - 1, len(named))
    unnamed = {at for at in range(len(names)) if at == 0 or (allow_notes and at > named[-1])}
    sheet, readable = Sheet([names[at] for at in named], []), unnamed.union(named)
    for row in rows_below(grid, start):
        if not len(row.cells) == len(names) == len(named):
            if stray := [cell for at, cell in enumerate(row.cells) if cell and at not in readable]:
                raise stray_cell(path, row.line, stray[0])
            row = SheetRow(row.line, [row.cells[at] if at < len(row.cells) else "" for at in named])
        sheet.rows.append(row)
    return sheet


def header_index(grid: Grid, is_expected: IsExpected) -> int:
    """Find the row with the most expected names or, if there is none, the first that is not part of a title."""
    counts = _expected_counts(grid, is_expected)
    if any(counts):
        return counts.index(max(counts))
    filled = [{at for at, cell in enumerate(row.cells) if cell} for row in grid[:HEADER_WITHIN]]
    most = max(map(len, filled))
    widest = next(at for at, columns in enumerate(filled) if len(columns) == most)
    # A header has a name for every column, or for all but one. Details of an export end at an empty line.
    is_set_apart = widest and grid[widest].line > grid[widest - 1].line + 1
    wide = next(at for at, columns in enumerate(filled) if len(columns) >= max(most - (not is_set_apart), min(2, most)))
    if _is_header_under_a_note(grid[widest:HEADER_WITHIN], filled[widest] - filled[wide] - {0}):
        return widest
    # But that row may be data with stray cells, below a narrower header.
    below = [columns - {0} for columns in filled[wide + 1 :] if len(columns) > 1]
    for at, columns in enumerate(filled[:wide]):
        fits_the_rest = 2 * sum(others <= columns for others in below) >= len(below)
        is_unbroken = len(columns) > max(2, max(columns) - min(columns))
        if len(columns) > 1 and (fits_the_rest or (is_unbroken and grid[wide].line - grid[at].line == wide - at)):
            return at
    return wide


def rows_below(grid: Grid, header_at: int) -> Grid:
    """List the rows below the header, without copies of it or the further header rows that Qualtrics writes."""
    header, rows = grid[header_at].cells, grid[header_at + 1 :]
    import_ids = [at for at, row in enumerate(rows[:2]) if any(cell.startswith('{"ImportId"') for cell in row.cells)]
    if import_ids:
        rows = rows[import_ids[0] + 1 :]
    elif rows and _is_qualtrics_labels(header, rows[0].cells):
        rows = rows[1:]
    header_again = "".join(header).casefold()
    return [row for row in rows if "".join(row.cells).casefold() != header_again]


def without_footnotes(path: Path, sheet: Sheet) -> Sheet:
    """Leave out totals and notes at the end and, in a table of three columns or more, each row with only one cell."""
    rows = [row for row in sheet.rows if len(sheet.header) < 3 or len(row.cells) - row.cells.count("") > 1]
    end = len(rows)
    while end and _is_scattered(rows[end - 1].cells):
        end -= 1
    if end and all(row.cells[0] for row in rows[:end]):
        del rows[end:]
    if rows and _TOTAL.fullmatch(rows[-1].cells[0]) and "" in rows[-1].cells:
        rows.pop()
    if len(rows) < len(sheet.rows):
        kept = {row.line for row in rows}
        note_left_out(path, [row for row in sheet.rows if row.line not in kept], "as a heading, a footnote or a total")
    return Sheet(sheet.header, rows)


def note_left_out(path: Path, rows: Sequence[SheetRow], why: str) -> None:
    """Tell the user, on standard error, of rows that are not read as data."""
    if rows:
        listed = ", ".join(f"line {line} ({' '.join(filter(None, cells))[:40]!r})" for line, cells in rows[:5])
        more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
        logging.getLogger(__name__).warning(f"Note: {path}: left out {listed}{more}, {why}.")


def require_distinct(path: Path, names: Sequence[str]) -> None:
    """Refuse column names that differ only in letter case, or not at all."""
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(f"{path}: two columns are called {twice[0]!r}. Rename one.")


def stray_cell(path: Path, line: int, cell: str) -> InputError:
    """Make the error for a value that no column name is above."""
    return InputError(
        f"{path}, line {line}: {cell!r:.40} is in a column with no name. Name the column in the header, "
        "or put quotes round a value that has the separator in it."
    )


def name_key(name: str) -> str:
    """Reduce a column's name to its letters and digits, so that "Worker ID", `worker_id` and `WorkerId` are one."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _is_header_under_a_note(rows: Grid, unnamed: set[int]) -> bool:
    """Say whether the first row is the header, and not a wide note above it that leaves some columns `unnamed`.

    It is, if those columns are in use below it, and it has words over every column of numbers or dates.
    """
    names, *below = (row.cells for row in rows)

    def mostly(test: Callable[[str], object], at: int) -> bool:
        return 2 * sum(bool(test(cells[at])) for cells in below if at < len(cells)) > len(below)

    over_numbers = [name for at, name in enumerate(names) if mostly(_FIGURES.fullmatch, at)]
    is_in_words = all(not _FIGURES.fullmatch(name) and not _NO_VALUE.fullmatch(name) for name in over_numbers)
    return bool(unnamed and over_numbers) and is_in_words and all(mostly(bool, at) for at in unnamed)


def _is_scattered(cells: list[str]) -> bool:
    """Say whether a row has only words, in under half of its cells, and nothing in its first."""
    return not cells[0] and 2 * cells.count("") > len(cells) and not any(map(_FIGURES.fullmatch, cells))


def _is_qualtrics_labels(header: list[str], cells: list[str]) -> bool:
    """Recognise the one extra row of its workbooks and legacy exports, whose labels may be in any language."""
    below = dict(zip(header, cells, strict=False))
    if below.get("V1") == "ResponseID" or below.get("StartDate") == "Start Date":
        return True
    return bool(re.fullmatch(r"(?!R_)\D+", below.get("ResponseId", "")))


def _expected_counts(grid: Grid, is_expected: IsExpected) -> list[int]:
    return [len(set(filter(is_expected, row.cells))) for row in grid[:HEADER_WITHIN]]
