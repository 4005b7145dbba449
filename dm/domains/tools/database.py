"""A dialogue's own database: one JSON value that all dialogues share, and the changes that this one has made to it.

No version of a database is ever altered. A tool works on a lazy copy, `difference` finds what it did, and `changed`
makes the next version, which shares all that was left alone. So a dialogue costs only what it touches.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET

from dm.turn import Change

Path = tuple[str | int, ...]


class _LazyCopy(dict[Any, Any]):
    """A shallow copy of a dictionary, which copies each inner value as it is first handed out."""

    __slots__ = ("_original",)

    def __init__(self, original: dict[Any, Any]) -> None:
        super().__init__(original)
        self._original = original

    def __getitem__(self, key: Any) -> Any:
        value = dict.__getitem__(self, key)
        if type(value) in (dict, list) and value is self._original.get(key):
            value = self[key] = working_copy(value)
        return value

    def __iter__(self) -> Iterator[Any]:
        """Having this makes `dict(db)`, `{**db}`, `copy` and `|` go through `__getitem__`."""
        return super().__iter__()

    def __reduce__(self) -> Any:
        return dict, (dict(self),)

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: Any, default: Any = None) -> Any:
        super().setdefault(key, default)
        return self[key]

    def pop(self, key: Any, *default: Any) -> Any:
        self.get(key)
        return super().pop(key, *default)

    def popitem(self) -> tuple[Any, Any]:
        self.get(next(reversed(self), None))
        return super().popitem()

    def values(self) -> Any:
        self._copy_all()
        return super().values()

    def items(self) -> Any:
        self._copy_all()
        return super().items()

    def _copy_all(self) -> None:
        for key in self if self._original else ():
            self[key]
        self._original = {}


def working_copy(value: Any) -> Any:
    """Make a copy that a tool may alter in any way, at the cost of only what it looks at."""
    if type(value) is dict:
        return _LazyCopy(value)
    return [working_copy(inner) for inner in value] if type(value) is list else value


def difference(old: Any, new: Any, path: Path = ()) -> Iterator[Change]:
    """Give the changes that turn one value into the other, in the order in which `changed` applies them."""
    if old is new or old == new:  # shared parts compare by identity, so this is quick
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key, before in dict.items(old):
            if before is not (after := dict.get(new, key, UNSET)):
                yield from difference(before, after, (*path, key))
        yield from (Change((*path, key), after=after) for key, after in dict.items(new) if key not in old)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_difference(old, new, path)
    else:
        yield Change(path, old, new)


def changed(database: Any, changes: Iterable[Change]) -> Any:
    """Make the version of a database that follows from these changes."""
    for change in changes:
        database = _changed(database, change.path, change)
    return database


def _list_difference(old: list[Any], new: list[Any], path: Path) -> Iterator[Change]:
    if len(old) == len(new):
        for at, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from difference(before, after, (*path, at))
        return
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while start + end < shorter and old[-1 - end] == new[-1 - end]:
        end += 1
    for gone in old[start : len(old) - end]:
        yield Change((*path, start), before=gone)
    for at in range(start, len(new) - end):
        yield Change((*path, at), after=new[at])


def _changed(value: Any, path: Path, change: Change) -> Any:
    if not path:
        return change.after
    key, copy = path[0], value.copy()
    if len(path) > 1:
        copy[key] = _changed(value[key], path[1:], change)
    elif change.after is UNSET:
        del copy[key]
    elif change.before is UNSET and isinstance(copy, list):
        copy.insert(int(key), change.after)
    else:
        copy[key] = change.after
    return copy
