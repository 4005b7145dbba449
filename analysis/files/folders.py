"""Writing several files into a folder."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Give an empty folder to fill. It takes the name `folder`, which must be new or empty, only once it is whole."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not an empty folder. Remove it, or choose another name.")
    target = folder.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=make_folder(target.parent)) as scratch:
            yield (partial := make_folder(Path(scratch, target.name)))
            if target.exists():
                target.rmdir()
            partial.rename(target)
    except OSError as error:
        raise InputError(f"{folder}: cannot write it ({error.strerror}). Check the path and the free space.") from error
