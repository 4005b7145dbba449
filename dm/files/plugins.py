"""The user's own Python, named as `module:name`."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from dm.errors import InputError, suggest

_ADDED_FOLDERS: set[Path] = set()


def load(reference: str, folder: Path) -> Any:
    """Load something callable from a file in `folder`, or else from an installed module."""
    module_name, _, name = reference.rpartition(":")
    module = load_module(reference, folder)
    if not callable(found := getattr(module, name, None)):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{module_name} has no class or function {name!r}. {suggest(name, own)}")
    return found


def file_of(reference: str) -> str:
    """Give the name of the file that a `module:name` is in."""
    return reference.rpartition(":")[0].removesuffix(".py") + ".py"


def load_module(reference: str, folder: Path) -> ModuleType:
    """Load the module of a `module:name`."""
    try:
        return _module(file_of(reference), folder.resolve())
    except InputError as error:  # the module was found, and gave our own API something bad
        raise InputError(f"{reference}: {error}") from error
    except Exception as error:  # it is the user's code, so anything may go wrong
        raise InputError(
            f"{reference!r} could not be loaded from {folder.resolve()} ({type(error).__name__}: {error}). "
            "Write module:name, for a file module.py in that folder."
        ) from error


@cache
def _module(file: str, folder: Path) -> ModuleType:
    # The folder goes last on the path, and the file gets a name of its own, so it cannot hide one of our packages.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _ADDED_FOLDERS.add(folder)
    path, name = folder / file, file.removesuffix(".py")
    spec = spec_from_file_location(f"own_{crc32(bytes(path)):08x}", path)
    if not (path.is_file() and spec and spec.loader):
        installed = import_module(name)
        its_folder = Path(getattr(installed, "__file__", None) or "").parent
        if its_folder != folder and its_folder in _ADDED_FOLDERS:  # it is another study's
            raise ModuleNotFoundError(f"No module named {name!r}")
        return installed
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
