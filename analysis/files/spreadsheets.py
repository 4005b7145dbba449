"""Writing CSV whose text stays text in a spreadsheet, and reading that text back."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return out.getvalue()


def as_typed(cell: str) -> str:
    """Read a cell without the apostrophe that `as_csv` put first."""
    return cell[1:] if cell.startswith("'") and _would_run(cell[1:]) else cell


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _would_run(cell) else cell


def _would_run(cell: str) -> bool:
    return cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)
