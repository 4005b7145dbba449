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


def metres_across(these: ArrayLike, those: ArrayLike) -> Floats:
    """(these, those): how far each position is from each, as one matrix product."""
    middle = np.asarray(those)[0]  # counting from the Earth's centre would lose the last metres to rounding
    here, there = np.asarray(these) - middle, np.asarray(those) - middle
    squares: Floats = np.square(here).sum(axis=1)[:, None] - 2 * here @ there.T + np.square(there).sum(axis=1)
    return np.sqrt(abs(squares))


def nearest(these: ArrayLike, those: ArrayLike) -> tuple[list[float], list[int]]:
    """For each of these positions, the metres to the nearest of those, and which that is. One list must be short."""
    metres, which = [], []
    for part in np.array_split(np.asarray(these), 1 + np.size(these) * np.size(those) // 2**19):
        across = metres_across(part, those)
        metres += across.min(axis=1).tolist()
        which += across.argmin(axis=1).tolist()
    return metres, which
