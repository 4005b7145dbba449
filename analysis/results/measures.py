"""The outcomes that conditions can be compared on."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Measure:
    """One outcome of a dialogue: a number in a column of `Results.everyone`, which is NaN where it is not known."""

    name: str  # as `--primary` and the JSON spell it
    label: str  # in a sentence
    column: str
    bounds: tuple[float, float] | None = None  # the ends of its scale
    is_rate: bool = False  # whether it is 1 or 0

    @classmethod
    def named(cls, name: str, bounds: tuple[float, float] | None = None, is_rate: bool = False) -> Self:
        """Describe a question or a CSV's column, under a column name that no other can have."""
        return cls(name, f"“{name}”", f"outcome:{name}", bounds, is_rate)
