"""The versioned .npz archives that hold timetables and policies."""

import io
import shutil
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dm.errors import InputError
from dm.files import MB, too_large

Arrays = Mapping[str, NDArray[Any]]

LARGEST = 1024 * MB  # zipped or not


def pack(kind: str, version: int, arrays: Arrays, compression: int = zipfile.ZIP_STORED) -> bytes:
    """Make an archive that `numpy.load` opens. The same arrays always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in {"format": np.array(kind), "version": np.array(version), **arrays}.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = compression
            with archive.open(member, "w") as file:
                np.save(file, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(kind: str, version: int, data: bytes, source: object, remedy: str, limit: int = LARGEST) -> Arrays:
    """Read the arrays, of at most `limit` bytes, of an archive that this release or an earlier one wrote."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise too_large(f"{source}, once unzipped,", limit)
            arrays = {name.removesuffix(".npy"): np.load(_whole(archive, name)) for name in archive.namelist()}
        found_kind, found_version = str(arrays.pop("format")), int(arrays.pop("version"))
    except InputError:
        raise
    except Exception:  # damage shows as any of a dozen errors, from zipfile, its codecs and numpy's header parser
        found_kind, found_version = "", 0
    if found_kind != kind:
        raise InputError(f"{source}: not a crowdstage {kind}, or damaged. {remedy}")
    if found_version > version:
        raise InputError(f"{source}: this {kind} has format {found_version}, newer than {version}. Upgrade crowdstage.")
    return arrays


def floats(arrays: Arrays, name: str, *shape: int) -> NDArray[np.float64]:
    """Get an array that must have this shape, and only finite numbers."""
    array = arrays[name]
    if array.dtype.kind != "f" or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} should be {' x '.join(map(str, shape))} finite numbers")
    return array.astype(np.float64, copy=False)


def _whole(archive: zipfile.ZipFile, name: str) -> io.BytesIO:
    """Reading to the end checks the CRC, which numpy.load may not do. Small steps stop one that lies about its size."""
    data = io.BytesIO()
    with archive.open(name) as member:
        shutil.copyfileobj(member, data, 2**12)
    data.seek(0)
    return data
