"""An entry of the gazetteer: one place, and how near another must be to count as the same."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dm.domains.transit.geography import Place, Point

# Stops of one name that are this close are one place. Manhattan's namesake stations are a block apart.
ONE_PLACE_METRES = {"station": 200, "stop": 400, "corner": 400, "crossing": 400}


@dataclass(eq=False)
class Entry:
    """One place. `name` is unique; `label` is what it would be called if it had no namesakes."""

    label: str
    kind: str  # a landmark's kind; or station, stop, corner (with a stop) or crossing (without one)
    point: Point
    position: tuple[float, ...]
    name: str = ""
    borough: str = ""
    near: str = ""  # the nearest landmark or neighbourhood
    lines: list[str] = field(default_factory=list)

    @property
    def place(self) -> Place:
        """Its name and its point, as the router takes them."""
        return Place(self.name, self.point)

    @property
    def is_sight(self) -> bool:
        """Whether it comes from a list of names, and not from the timetable."""
        return self.kind not in ONE_PLACE_METRES

    def is_at(self, position: Sequence[float], metres: float | None = None) -> bool:
        """Whether `position` is within `metres`; by default, near enough to be the same place."""
        return math.dist(self.position, position) < (metres or ONE_PLACE_METRES.get(self.kind, 0))


def distinct(entries: Iterable[Entry]) -> list[Entry]:
    """The entries, less those that are a few steps from an earlier one."""
    kept: list[Entry] = []
    for entry in entries:
        if not any(other is entry or other.is_at(entry.position) for other in kept):
            kept.append(entry)
    return kept
