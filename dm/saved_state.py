"""A system's state between turns, as the versioned JSON that the log keeps."""

from typing import Generic, Literal, TypeVar

import numpy as np
from msgspec import Struct, json

T = TypeVar("T")

_ENCODER = json.Encoder(enc_hook=np.generic.item)  # a researcher's policy or hook may give numpy's scalars


class SavedState(Struct, forbid_unknown_fields=True):
    """A part of a saved state. One that holds a field which the class lacks is refused, never half read.

    A field may be added with a default. Any other change of shape needs a new version, and a migration of the log.
    """


class _Saved(Struct, Generic[T]):
    version: Literal[2]
    system: T


def save_state(state: SavedState) -> str:
    """Write a state, with its version."""
    return to_json(_Saved(2, state))


def load_state(saved: str, kind: type[T]) -> T:
    """Read what `save_state` wrote."""
    return json.decode(saved, type=_Saved[kind]).system  # type: ignore[valid-type]


def to_json(value: object) -> str:
    """Write records, dataclasses and numpy's scalars as compact JSON."""
    return _ENCODER.encode(value).decode()
