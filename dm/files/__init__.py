"""Users' files. Here: reading within a limit, and writing whole or not at all. Each kind of file has a module."""

import codecs
import io
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from dm.errors import InputError

MB = 2**20
LONGEST_TEXT = 200 * MB


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file, unless it is over `limit` bytes."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size <= limit and len(data := file.read(-1 if size else limit + 1)) <= limit:  # a pipe has no size
                return data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    raise too_large(path, limit)


def too_large(what: object, limit: int) -> InputError:
    """Make the error for input that is over `limit` bytes."""
    return InputError(f"{what} is over the limit of {limit / MB:,g} MB. Check that it is the right file, or trim it.")


def read_text(path: Path, encoding: str = "utf-8", limit: int = LONGEST_TEXT) -> str:
    """Read a text file, unless it is over `limit` bytes. See `decode`."""
    return decode(read_bytes(path, limit), encoding)


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """Decode text by its byte-order mark, or else as `encoding`, UTF-8 or Windows-1252, whichever first fits."""
    from bs4 import UnicodeDammit  # slow to load

    try:
        encodings = [codecs.lookup(encoding).name, "utf-8", "windows-1252"]
    except LookupError:
        raise InputError(f"The encoding {encoding!r} is unknown. Try cp1251 or shift-jis.") from None
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup if data else ""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """Decode a stream's lines as they arrive. See `decode`."""
    first = stream.readline()
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell writes: a line end is two bytes
        first += stream.read()
    for data in chain([first], stream):
        yield from io.StringIO(decode(data))


def write_whole(path: Path, data: bytes) -> None:
    """Replace the file at `path` with `data` in one step, so that an interruption leaves the old file as it was.

    Returns nothing, and raises InputError if the file cannot be written: `write_whole(Path("note.txt"), b"Hello")`.
    """
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). Choose another path.") from error


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
