"""New York's landmarks, neighbourhoods and boroughs."""

from functools import cache
from typing import NamedTuple

from dm.domains.transit.geography import Place
from dm.domains.transit.shipped import other_names, shipped_rows


class Landmark(NamedTuple):
    """A named place that comes from a shipped list, and not from a timetable."""

    place: Place
    other_names: tuple[str, ...]
    borough: str
    kind: str  # landmark, neighbourhood, borough or city

    @property
    def is_area(self) -> bool:
        """Whether it is too wide to be one end of a task."""
        return self.kind != "landmark"


@cache
def landmarks(table: str = "landmarks.csv") -> list[Landmark]:
    """Read one of the shipped lists of landmarks."""
    return [
        Landmark(
            Place(row["name"], (float(row["lat"]), float(row["lon"]))), other_names(row), row["borough"], row["kind"]
        )
        for row in shipped_rows(table)
    ]
