"""Walking through JSON data of any shape."""

from collections.abc import Callable, Iterator
from typing import Any


def leaves(data: Any) -> Iterator[Any]:
    """Give each value that is neither a list nor a dictionary, at any depth."""
    if isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from leaves(part)
    else:
        yield data


def map_leaves(data: Any, change: Callable[[Any], Any], change_key: Callable[[Any], Any]) -> Any:
    """Copy the data, with each of its `leaves` passed through `change`, and each key through `change_key`."""
    if isinstance(data, dict):
        return {change_key(key): map_leaves(part, change, change_key) for key, part in data.items()}
    if isinstance(data, list):
        return [map_leaves(part, change, change_key) for part in data]
    return change(data)
