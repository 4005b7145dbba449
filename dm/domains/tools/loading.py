"""Loading a tool domain from the researcher's file, and noting which of their source files it rests on."""

import hashlib
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path, PurePath
from types import ModuleType

from dm.domains.tools.domain import ToolDomain
from dm.errors import InputError, suggest
from dm.files import plugins


def load_tool_domain(reference: str, folder: Path) -> ToolDomain:
    """Load the domain that `module:name` names. The module may be a path from `folder`."""
    path, _, name = reference.rpartition(":")
    home = (folder / path).parent.resolve()
    module = plugins.load_module(f"{PurePath(path).name}:{name}", home)
    if not isinstance(domain := getattr(module, name, None), ToolDomain):
        others = [key for key, value in vars(module).items() if isinstance(value, ToolDomain)]
        raise InputError(f"{path} has no dm.ToolDomain called {name!r}. {suggest(name, others)}")
    functions = [*(tool.function for tool in domain.tools.values()), domain.spec.judge]
    files = _sources([module, *functions], home, {_file_of(module)}, set())
    domain.code = {file.name: _digest(file) for file in sorted(files) if file.is_file()}
    return domain


def _sources(values: Iterable[object], home: Path, also: set[Path], seen: set[Path]) -> set[Path]:
    """Follow imports from these values, as long as they lead to the researcher's own files."""
    for value in values:
        module = value if isinstance(value, ModuleType) else inspect.getmodule(value) if callable(value) else None
        if module and (file := _file_of(module)) not in seen and (file in also or _is_their_own(file, home)):
            seen.add(file)
            _sources(list(vars(module).values()), home, also, seen)
    return seen


def _is_their_own(file: Path, home: Path) -> bool:
    """A study's folder may also hold its virtual environment, or crowdstage itself."""
    ours = Path(str(sys.modules["dm"].__file__)).resolve().parent
    return file.is_relative_to(home) and "site-packages" not in file.parts and not file.is_relative_to(ours)


def _file_of(module: ModuleType) -> Path:
    return Path(getattr(module, "__file__", None) or "/").resolve()


def _digest(file: Path) -> str:
    """Hash a file, whichever system's line endings it has."""
    return hashlib.sha256(b"\n".join(file.read_bytes().splitlines())).hexdigest()
