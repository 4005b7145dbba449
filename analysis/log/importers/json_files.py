"""Reading JSON and JSON Lines within a limit, with errors that say where the fault is."""

import io
import zipfile
import zlib
from collections.abc import Iterator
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
    return list(json_lines(data, source))


def json_lines(data: bytes, source: str) -> Iterator[JsonRecord]:
    """Give each line that is not blank."""
    return ((f"{source}, line {at}", line) for at, line in enumerate(io.BytesIO(data), start=1) if not line.isspace())


def parsed(data: bytes | Raw, shape: type[T], where: str) -> T:
    """Read JSON that must have this shape. A whole number may be written as 1.0 or "1", as pandas may leave it."""
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}. Correct it, or write the file again.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{where}: not whole JSON ({error}). If the file was cut short, get it again.") from None
