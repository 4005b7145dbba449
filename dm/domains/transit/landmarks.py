"""New York's landmarks and neighbourhoods."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dm.domains.transit.geography import Place

LANDMARKS = Path(__file__).parent / "data" / "landmarks.csv"


class Landmark(NamedTuple):
    place: Place
    other_names: tuple[str, ...]
    borough: str
    is_area: bool  # too wide to be one end of a task


@cache
def landmarks() -> list[Landmark]:
    with LANDMARKS.open(encoding="utf-8", newline="") as file:
        return [
            Landmark(
                Place(row["name"], (float(row["lat"]), float(row["lon"]))),
                tuple(filter(None, row["also"].split(";"))),
                row["borough"],
                row["kind"] == "neighbourhood",
            )
            for row in csv.DictReader(file)
        ]
