"""The outcomes that conditions can be compared on."""

from dataclasses import dataclass
from typing import Self

WHOLE_TASK = "whole_task"


@dataclass(frozen=True)
class Measure:
    """One outcome of a dialogue: a number in a column of `Results.everyone`, which is NaN where it is not known."""

    name: str  # as `--primary` and the JSON spell it
    label: str  # in a sentence
    column: str
    bounds: tuple[float, float] | None = None  # the ends of its scale
    is_rate: bool = False  # whether it is 1 or 0
    good_direction: int = 0  # 1 if more is better, -1 if less is, and 0 if only the researcher knows
    step: float | None = None  # between two possible results, if the values have been adjusted and do not show it

    @classmethod
    def named(cls, name: str, bounds: tuple[float, float] | None = None, is_rate: bool = False) -> Self:
        """Describe a question or a CSV's column, under a column name that no other can have."""
        direction = next((known.good_direction for known in EFFORT if known.name == name.casefold()), 0)
        return cls(name, f"“{name}”", f"outcome:{name}", bounds, is_rate, direction)

    @classmethod
    def of_success(cls, column: str) -> Self:
        """Describe success at the whole task, or at one stage, by its column."""
        return cls(column, f"success at {success_name(column)}", column, (0, 1), is_rate=True, good_direction=1)


MINUTES = Measure("minutes", "minutes", "minutes", good_direction=-1)
EFFORT = (
    Measure("turns", "user turns", "turns", good_direction=-1),
    Measure("reward", "reward", "reward", good_direction=1),
    MINUTES,
)


def success_name(column: str) -> str:
    """Name a column of success in a sentence: "the whole task", or "stage 1"."""
    return "the whole task" if column == WHOLE_TASK else column.replace("_", " ")
