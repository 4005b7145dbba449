"""Writing several files into a folder."""

from collections.abc import Mapping
from pathlib import Path

from dm.errors import InputError
from dm.files import write_whole


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another.") from error
    for name, data in files.items():
        write_whole(Path(folder, name), data)
