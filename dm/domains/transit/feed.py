"""The tables of one GTFS feed, read as they are really published, with faults named by file and line."""

import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dm.domains.transit.ragged import Ints
from dm.errors import InputError

MAX_TABLE_BYTES = 4 * 2**30


class Table:
    def __init__(self, name: str, frame: pd.DataFrame) -> None:
        self.name = name
        self.frame = frame

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str, convert: Callable[[str], Any] = str, expected: str = "") -> NDArray[Any]:
        """The column's values, each distinct text converted once. An absent column reads as empty cells."""
        if name not in self.frame or not len(self):
            return np.array([convert("")] * len(self) if len(self) else [], dtype=None if len(self) else int)
        codes, texts = pd.factorize(self.frame[name].to_numpy())
        values = []
        for code, text in enumerate(texts):
            try:
                values.append(convert(text.strip()))
            except (ValueError, KeyError):
                raise self.fault(int(np.argmax(codes == code)), f"{name} {text!r} is not {expected}") from None
        return np.array(values, dtype=object if convert is str else None)[codes]

    def references(self, name: str, rows: Mapping[str, int], table: str) -> Ints:
        return self.column(name, rows.__getitem__, f"in {table}")

    def rows_by(self, name: str) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.column(name))}

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.frame.index[row] + 2}: {cause}. Correct the feed.")


class Feed:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path = path
        self.encoding = encoding
        try:
            self.archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            raise InputError(f"{path}: not a zip file. Give the GTFS feed as it was published.") from None
        members = sorted(self.archive.infolist(), key=lambda member: -len(member.filename))
        self.members = {PurePosixPath(member.filename).name.lower(): member for member in members}

    def table(self, name: str, required: str, optional: str = "", may_be_absent: bool = False) -> Table:
        """Read the space-separated `required` and `optional` columns of one file."""
        label = f"{self.path}: {name}"
        member = self.members.get(name)
        if member is None or member.file_size == 0:
            if may_be_absent:
                return Table(label, pd.DataFrame())
            raise InputError(f"{label} is missing or empty. Is this a GTFS feed?")
        if member.file_size > MAX_TABLE_BYTES:
            raise InputError(f"{label} unzips to over {MAX_TABLE_BYTES >> 30} GB. Import a smaller feed.")
        try:
            frame = self._read(member, [*required.split(), *optional.split()])
        except UnicodeError:
            raise InputError(f"{label} is not {self.encoding}. Name its encoding with --encoding.") from None
        except (ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{label} cannot be read as CSV: {error}") from None
        if missing := [column for column in required.split() if column not in frame]:
            raise InputError(f"{label}, line 1: no column {missing[0]}. GTFS needs it, in a comma-separated header.")
        return Table(label, frame[(frame.to_numpy() != "").any(axis=1)])

    def _read(self, member: zipfile.ZipInfo, columns: Iterable[str]) -> pd.DataFrame:
        with self.archive.open(member) as file:
            frame = pd.read_csv(
                file,
                usecols=lambda column: str(column).strip().lower() in columns,
                dtype=object,
                encoding=self.encoding,
                index_col=False,
                na_filter=False,
                skip_blank_lines=False,  # keeps the index a line number
                skipinitialspace=True,
            )
        return frame.rename(columns=lambda column: column.strip().lower())
