"""The tables of one GTFS feed, read as they are really published, with faults named by file and line."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dm.domains.transit.ragged import Flags, Ints
from dm.errors import InputError
from dm.files import MB, decode, too_large

LARGEST_ZIP = 1024 * MB
LARGEST_TABLES = 4096 * MB  # unzipped, together; those that are never read, such as shapes.txt, do not count
TABLES = ("agency", "stops", "routes", "trips", "stop_times", "calendar", "calendar_dates", "frequencies", "transfers")
BLANK, UNREADABLE = -1, -2

Note = Callable[[str], None]  # told of each fault that had one sensible reading


class FeedTable:
    """One file of a feed, whose rows keep their line numbers for notes and errors."""

    def __init__(self, name: str, frame: pd.DataFrame, note: Note) -> None:
        self.name, self.frame, self._note = name, frame, note

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str, convert: Callable[[str], Any] = str, expected: str = "") -> NDArray[Any]:
        """Convert a column's values, each distinct text once. An absent column reads as empty cells."""
        if name not in self.frame or not len(self):
            return np.full(len(self), convert("")) if len(self) else np.array([], dtype=int)
        codes, texts = pd.factorize(self.frame[name].to_numpy())
        values = []
        for code, text in enumerate(texts):
            try:
                values.append(convert(text.strip()))
            except (ValueError, KeyError, OSError):
                raise self.fault(int(np.argmax(codes == code)), f"{name} {text!r:.60} is not {expected}") from None
        return np.array(values, dtype=object if convert is str else None)[codes]

    def numbers(self, name: str, convert: Callable[[str], int]) -> Ints:
        """Convert a column as `column` does, but give UNREADABLE for a value that it would refuse."""

        def lenient(text: str) -> int:
            try:
                return convert(text)
            except (ValueError, KeyError):
                return UNREADABLE

        return self.column(name, lenient)

    def references(self, name: str, rows: Mapping[str, int], table: str) -> Ints:
        """Look up a column's ids in `rows`, which are those of another `table`."""
        return self.column(name, rows.__getitem__, f"in {table}")

    def rows_by(self, name: str) -> dict[str, int]:
        """Map each value of an id column to its row."""
        return {key: row for row, key in enumerate(self.column(name))}

    def only(self, rows: Flags | Ints) -> "FeedTable":
        """Keep these rows."""
        return FeedTable(self.name, self.frame.iloc[rows], self._note)

    def without(self, rows: Flags, why: str) -> "FeedTable":
        """Leave out these rows, with a note."""
        self.note(rows, f"{why}, so it is left out")
        return self.only(~rows) if rows.any() else self

    def distinct(self) -> "FeedTable":
        """Leave out each row that says the same as an earlier one."""
        return self.without(self.frame.duplicated().to_numpy(), "the row repeats an earlier one")

    def unique(self, key: str) -> "FeedTable":
        """Keep one row for each id. A second row that says the same is harmless, and one that differs is refused."""
        table = self.distinct()
        ids = pd.Series(table.column(key))
        if (again := np.flatnonzero(ids.duplicated())).size:
            raise table.fault(again[0], f"{key} {ids[again[0]]!r} is already used for something else")
        return table

    def note(self, rows: Flags, reading: str) -> None:
        """Tell the user how these rows were read, naming the first."""
        if (found := np.flatnonzero(rows)).size:
            others = f" (and {len(found) - 1:,} more)" if len(found) > 1 else ""
            self._note(f"{self._line(found[0])}{others}: {reading}.")

    def fault(self, row: int, cause: str) -> InputError:
        """Make the error for a row that stops the import."""
        return InputError(f"{self._line(row)}: {cause}. Correct the feed.")

    def _line(self, row: int) -> str:
        return f"{self.name}, line {self.frame.index[row] + 2}"


class Feed:
    """A GTFS feed: a zip file, or a folder that one was unzipped into."""

    def __init__(self, path: Path, encoding: str, note: Note) -> None:
        self.path, self.encoding, self.note = path, encoding, note
        self._sizes = _listing(path)
        homes = {name.parent for name in self._sizes if name.name.lower() == "stop_times.txt"}
        if len(homes) > 1:
            folders = " and ".join(sorted(map(str, homes)))
            raise InputError(f"{path} holds several feeds, in {folders}. Unzip it and give each folder.")
        if not homes and any(name.suffix == ".zip" for name in self._sizes):
            raise InputError(f"{path} holds zip files, not a feed's tables. Give those zip files themselves.")
        self._members = {name.name.lower(): name for name in self._sizes if not homes or name.parent in homes}
        members = (self._members.get(f"{name}.txt") for name in TABLES)
        if sum(self._sizes[member] for member in members if member) > LARGEST_TABLES:
            raise too_large(f"{path}, once unzipped,", LARGEST_TABLES)

    def table(self, name: str, required: str, optional: str = "", may_be_absent: bool = False) -> FeedTable:
        """Read the space-separated `required` and `optional` columns of one file."""
        label, member = f"{self.path}: {name}", self._members.get(name)
        try:
            frame = self._read(member, [*required.split(), *optional.split()]) if member else None
        except pd.errors.EmptyDataError:
            frame = None
        except (zipfile.BadZipFile, zlib.error, EOFError):  # zipfile stops at the stated size, and then checks the CRC
            raise InputError(f"{label} is damaged, or not of the size that the zip says. Download it again.") from None
        except (ValueError, RuntimeError, OSError) as error:
            raise InputError(f"{label} cannot be read as CSV: {error}") from None
        if frame is None:
            if may_be_absent:
                return FeedTable(label, pd.DataFrame(), self.note)
            raise InputError(f"{label} is missing or empty. Is this a GTFS feed?")
        if missing := [column for column in required.split() if column not in frame]:
            raise InputError(f"{label}, line 1: no column {missing[0]}. GTFS needs it, in a comma-separated header.")
        maybe_blank = frame[frame.iloc[:, 0].to_numpy() == ""]
        blank = maybe_blank.index[(maybe_blank.to_numpy() == "").all(axis=1)]
        return FeedTable(label, frame.drop(index=blank) if len(blank) else frame, self.note)

    def _read(self, member: PurePosixPath, columns: Iterable[str]) -> pd.DataFrame:
        data = io.BytesIO()
        with self._open(member) as file:
            shutil.copyfileobj(file, data)  # small steps stop a member that lies about its size
        data = io.BytesIO(decode(data.getvalue(), self.encoding).encode())
        frame = pd.read_csv(
            data,
            usecols=lambda column: str(column).strip().lower() in columns,
            dtype=object,
            index_col=False,
            na_filter=False,
            skip_blank_lines=False,  # keeps the index a line number
            skipinitialspace=True,
        )
        return frame.rename(columns=lambda column: column.strip().lower())

    def _open(self, member: PurePosixPath) -> IO[bytes]:
        root = self.path if self.path.is_dir() else zipfile.Path(self.path)
        return (root / str(member)).open("rb")


def whole_number(text: str) -> int:
    """Read an integer, which a spreadsheet may have saved as 3.0."""
    return int(text.removesuffix(".0"))


def _listing(path: Path) -> dict[PurePosixPath, int]:
    """Each file's name in the feed, and its size."""
    if path.is_dir():
        return {PurePosixPath(file.name): file.stat().st_size for file in path.iterdir()}
    if path.stat().st_size > LARGEST_ZIP:
        raise too_large(path, LARGEST_ZIP)
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise InputError(f"{path}: not a zip file. Give the GTFS feed as it was published.") from None
    # With the other methods, zipfile cannot limit how much one read unpacks.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError(f"{path} is not zipped with Deflate, the usual method. Unzip it and give the folder.")
    return {PurePosixPath(member.filename): member.file_size for member in members}
