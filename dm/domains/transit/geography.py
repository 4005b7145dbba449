"""Places, and distances between them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dm.domains.transit.ragged import Floats

Point = tuple[float, float]  # latitude, longitude

EARTH_RADIUS_METRES = 6_371_000


class Place(NamedTuple):
    """A name and a point on the map."""

    name: str
    point: Point


def cartesian(points: ArrayLike) -> Floats:
    """Convert a point, or a list of them, from degrees to metres in space. In a city, chords are as long as arcs."""
    radians = np.radians(np.asarray(points, dtype=float))
    lat, lon = radians[..., 0], radians[..., 1]
    unit: Floats = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]).T
    return EARTH_RADIUS_METRES * unit


def metres_between(here: Point, there: Point) -> float:
    """The distance between two points. It uses no arrays, since the judge asks for it often."""
    north, east = math.radians(there[0] - here[0]), math.radians(there[1] - here[1])
    return EARTH_RADIUS_METRES * math.hypot(north, east * math.cos(math.radians(here[0] + there[0]) / 2))


def metres_across(these: ArrayLike, those: ArrayLike) -> Floats:
    """The distance from each of these positions to each of those, with shape (these, those)."""
    here, there = np.asarray(these), np.asarray(those)
    squares = _squares_less_own(here - there[0], there - there[0])
    squares += np.square(here - there[0]).sum(axis=1, keepdims=True)
    return np.sqrt(abs(squares))


def nearest(these: ArrayLike, those: ArrayLike) -> tuple[list[float], list[int]]:
    """For each of these positions, the metres to the nearest of those, and which that is. One list must be short."""
    here, there = np.asarray(these), np.asarray(those)
    here, there = here - there[0], there - there[0]
    parts = np.array_split(here, 1 + len(here) * len(there) // 2**18)
    which = np.concatenate([_squares_less_own(part, there).argmin(axis=1) for part in parts])
    return np.linalg.norm(here - there[which], axis=1).tolist(), which.tolist()


def _squares_less_own(here: Floats, there: Floats) -> Floats:
    """|a - b|^2 - |a|^2 for each pair. Both should count from nearby, or rounding takes the last metres."""
    squares: Floats = here @ (-2 * there.T)
    squares += np.einsum("ij,ij->i", there, there)
    return squares
