"""Reading JSON and JSON Lines within a limit, with errors that say where the fault is."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Raw

from dm.errors import InputError
from dm.files import MB, read_text, too_large

LARGEST = 1024 * MB  # unzipped. ConvLab's larger datasets take hundreds

T = TypeVar("T")
Finite = Annotated[float, Meta(ge=-1e15, le=1e15)]
JsonRecord = tuple[str, bytes | Raw]  # where it is, for a message; and its JSON


def read_json(path: Path, limit: int = LARGEST) -> bytes:
    """Read a text file as UTF-8, however it was saved."""
    return read_text(path, limit=limit).encode()


def read_member(path: Path, member: str) -> bytes:
    """Read one file from a zip archive."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            if (size := archive.getinfo(member).file_size) > LARGEST:
                raise too_large(f"{path}, once unzipped,", LARGEST)
            return file.read(size)
    except KeyError:
        raise InputError(f"{path} has no {member}, as ConvLab's data.zip has. If it is a release, unzip it.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: cannot unzip it ({error}). If it was cut short, get it again.") from None


def json_records(data: bytes, source: str) -> list[JsonRecord]:
    """Split a JSON list into its items, or JSON Lines into lines."""
    if data[:1000].lstrip().startswith(b"["):
        return [(f"{source}, item {at}", item) for at, item in enumerate(parsed(data, list[Raw], source), start=1)]
    if data[:1000].lstrip().partition(b"\n")[0].strip() == b"{":  # one object, laid out over several lines
        return [(source, data)]
    return list(_lines(io.BytesIO(data), source))


def streamed_lines(path: Path) -> Iterator[JsonRecord]:
    """Give the lines of a UTF-8 file of any size, one at a time. A line that is over the limit is cut short."""
    try:
        with path.open("rb") as file:
            lines = iter(lambda: file.readline(LARGEST), b"")
            yield from _lines((line.removeprefix(codecs.BOM_UTF8) for line in lines), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def parsed(data: bytes | Raw, shape: type[T], where: str) -> T:
    """Read JSON that must have this shape. A whole number may be written as 1.0 or "1", as pandas may leave it."""
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}. Correct it, or write the file again.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{where}: not whole JSON ({error}). Check that it is complete, and saved as UTF-8.") from None


def _lines(lines: Iterable[bytes], source: str) -> Iterator[JsonRecord]:
    return ((f"{source}, line {at}", line) for at, line in enumerate(lines, start=1) if line.strip())
