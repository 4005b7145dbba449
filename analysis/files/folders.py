"""Writing several files into a folder."""

from collections.abc import Mapping
from pathlib import Path

from dm.errors import InputError
from dm.files import write_whole


def make_folder(folder: Path) -> Path:
    """Make a folder and its parents, if they are missing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another.") from error
    return folder


def write_folder(folder: str | Path, files: Mapping[str, bytes]) -> None:
    """Write each of these files, by name, whole into a folder."""
    made = make_folder(Path(folder))
    for name, data in files.items():
        write_whole(made / name, data)
