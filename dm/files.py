"""Reading text, whole-or-nothing writes, and the versioned .npz archives that hold timetables and policies."""

import io
import lzma
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dm.errors import InputError

Arrays = Mapping[str, NDArray[Any]]


def read_text(path: Path, encoding: str = "utf-8") -> str:
    try:
        return path.read_text(encoding=encoding).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(
            f'{path} is not {encoding.upper()}. Save it again as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
        ) from None
    except LookupError:
        raise InputError(f"The encoding {encoding!r} is unknown. Try cp1252 or utf-16.") from None


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file as it was."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). Choose another path.") from error
    finally:
        if partial.exists():
            partial.unlink()


def pack(kind: str, version: int, arrays: Arrays, compression: int = zipfile.ZIP_STORED) -> bytes:
    """An archive that `numpy.load` opens. The same arrays always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in {"format": np.array(kind), "version": np.array(version), **arrays}.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = compression
            with archive.open(member, "w") as file:
                np.save(file, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(kind: str, version: int, data: bytes, source: object, remedy: str) -> Arrays:
    """The arrays of an archive of this `kind`, written by this release or an earlier one."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data)) as archive:
            arrays = dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, lzma.LZMAError):
        arrays = {}
    if str(arrays.pop("format", "")) != kind:
        raise InputError(f"{source}: not a crowdstage {kind}, or damaged. {remedy}")
    if (found := int(arrays.pop("version"))) > version:
        raise InputError(f"{source}: this {kind} has format {found}, newer than {version}. Upgrade crowdstage.")
    return arrays
