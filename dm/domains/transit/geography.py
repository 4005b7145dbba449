"""Places, and distances between them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dm.domains.transit.ragged import Floats

Point = tuple[float, float]  # latitude, longitude

EARTH_RADIUS_METRES = 6_371_000


class Place(NamedTuple):
    name: str
    point: Point


def cartesian(points: ArrayLike) -> Floats:
    """A point or a list of them, from degrees to metres in space. Across a city, a chord is as long as its arc."""
    radians = np.radians(np.asarray(points, dtype=float))
    lat, lon = radians[..., 0], radians[..., 1]
    unit: Floats = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]).T
    return EARTH_RADIUS_METRES * unit


def metres_between(here: Point, there: Point) -> float:
    """For one pair of points, which the judge asks about too often to pay for arrays."""
    north, east = math.radians(there[0] - here[0]), math.radians(there[1] - here[1])
    return EARTH_RADIUS_METRES * math.hypot(north, east * math.cos(math.radians(here[0] + there[0]) / 2))
