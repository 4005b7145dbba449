"""Reading the cells of a CSV file or a workbook as rows of text, before any row is taken for a header."""

import csv
import io
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from dm.errors import InputError
from dm.files import LONGEST_TEXT, decode, read_bytes, too_large

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2_000_000, 2000, 40_000_000
LARGEST_UNZIPPED = 5  # times the limit on the file: a workbook's XML is that much wordier than CSV
_SEPARATORS = ",;\t|"
_ZIP, _OLD_EXCEL, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError  # damage shows as any
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ud800-\udfff\ufeff]")
_NOT_A_ROW = re.compile(r"```\w*|sep=.?")  # a Markdown fence, or the line that tells Excel the separator


class SheetRow(NamedTuple):
    """The cells of one row, and the line or row number at which the user finds it."""

    line: int
    cells: list[str]


Grid = list[SheetRow]


def read_grids(path: Path, encoding: str = "utf-8", limit: int = LONGEST_TEXT) -> dict[str, Grid]:
    """Read the rows that are not empty, by sheet. A CSV, or a workbook's only sheet, is named after the file."""
    data = read_bytes(path, limit)
    if data.startswith((_ZIP, _OLD_EXCEL, _GZIP)):
        grids = {name: grid for name, grid in _from_workbook(path, data, limit) if grid}
        return grids if len(grids) > 1 else {path.stem: next(iter(grids.values()), [])}
    text = visible(decode(data, encoding))
    require_small(path, text.count("\n") - 1, 1)
    return {path.stem: list(_from_csv(path, text))}


def require_small(path: Path, rows: int, columns: int) -> None:
    """Refuse a table that is over the limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Keep only those that are needed."
        )


def visible(text: str) -> str:
    """Remove invisible characters and compose accents, so that text that looks the same is the same."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text))


def _from_csv(path: Path, text: str) -> Iterator[SheetRow]:
    csv.field_size_limit(LONGEST_TEXT)  # a cell may hold a whole transcript
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    for row in reader:
        if reader.line_num > done + 1:
            _require_closed_quotes("".join(lines[done : reader.line_num]), separator, f"{path}, line {done + 1}")
        cells = [" ".join(cell.split()) for cell in row]
        if any(cells) and (any(cells[1:]) or not _NOT_A_ROW.fullmatch(cells[0])):
            yield SheetRow(done + 1, cells)
        done = reader.line_num


def _require_closed_quotes(row: str, separator: str, where: str) -> None:
    """Refuse a row of several lines if a stray quote made it, by swallowing the rows below."""
    try:
        next(csv.reader([re.sub('" +', '"', row)], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"{where} has a quote that is never closed. Close it, or remove it.") from None


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """Count how many of the first rows the separator splits alike, and into how many cells."""
    rows = csv.reader(io.StringIO(text[: 2**18]), delimiter=separator, skipinitialspace=True)
    widths = Counter(map(len, islice(filter(any, rows), 50)))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _from_workbook(path: Path, data: bytes, limit: int) -> Iterator[tuple[str, Grid]]:
    try:
        if data.startswith(_ZIP):
            data = _repacked(path, data, LARGEST_UNZIPPED * limit)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                require_small(path, sheet.height - 1, sheet.width)
                values: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
                first = 1 + (sheet.start or (0, 0))[0]
                rows = (SheetRow(first + at, list(map(_as_text, row))) for at, row in enumerate(values))
                yield about.name, [row for row in rows if any(row.cells)]
    except InputError:
        raise
    except (CalamineError, *_ZIP_ERRORS) as error:
        raise InputError(
            f"{path} is an archive, or a workbook that is damaged or has a password ({error}). "
            'Unpack it, or save the sheet as "CSV UTF-8".'
        ) from None


def _repacked(path: Path, data: bytes, limit: int) -> bytes:
    """Zip a workbook afresh. Some programs write headers that disagree, which Excel allows and Calamine refuses."""
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        if sum(member.file_size for member in old.infolist()) > limit:
            raise too_large(f"{path}, once unzipped,", limit)
        for name in dict.fromkeys(old.namelist()):
            with old.open(name) as source, new.open(name, "w") as target:
                shutil.copyfileobj(source, target)
    return packed.getvalue()


def _as_text(value: object) -> str:
    """Write a workbook's cell as a CSV of it would."""
    match value:
        case bool():
            return str(value).upper()
        case float():
            return str(int(value)) if value.is_integer() else f"{value:.15g}"  # all the digits that Excel keeps
        case datetime() | time() | timedelta():
            return str(value).removesuffix(":00")
        case CellError():
            return value.value
    return " ".join(visible(str(value)).split())
