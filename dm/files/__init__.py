"""Users' files. Here: reading within a limit, and writing whole or not at all. Each kind of file has a module."""

import io
import os
import secrets
from contextlib import suppress
from pathlib import Path

from dm.errors import InputError

MB = 2**20
LONGEST_TEXT = 200 * MB


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size <= limit and len(data := file.read(-1 if size else limit + 1)) <= limit:  # a pipe has no size
                return data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    raise too_large(path, limit)


def too_large(what: object, limit: int) -> InputError:
    return InputError(f"{what} is over the limit of {limit / MB:,g} MB. Check that it is the right file, or trim it.")


def read_text(path: Path, encoding: str = "utf-8", limit: int = LONGEST_TEXT) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), encoding).read().removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f'{path} is not {encoding.upper()}. Save it again as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
        ) from None
    except LookupError:
        raise InputError(f"The encoding {encoding!r} is unknown. Try cp1252 or utf-16.") from None


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file as it was."""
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
