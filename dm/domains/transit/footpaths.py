"""Walks: between stops, and between a place and the stops near it.

There is no street map, so a walk is the straight line at a pace slow enough to allow for corners.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dm.domains.transit.geography import Point, cartesian
from dm.domains.transit.ragged import Flags, Ints
from dm.domains.transit.timetable import NO_TRANSFER, Timetable

METRES_A_SECOND = 1.0
CHANGE_METRES = 300
CHANGE_SECONDS = 60  # the least that a change takes, where the feed does not say
ACCESS_METRES = 1100
FAR_ACCESS_METRES = 2000  # tried only when no stop is nearer


class Changes(NamedTuple):
    """Every way to change vehicles, staying at a stop included."""

    origin: Ints
    target: Ints
    seconds: Ints

    def mirrored(self) -> "Changes":
        return Changes(self.target, self.origin, self.seconds)


class Access(NamedTuple):
    stops: Ints
    seconds: Ints


class Footpaths:
    def __init__(self, timetable: Timetable) -> None:
        self.positions = cartesian(timetable.stop_point)
        self._tree = KDTree(self.positions)
        count = len(self.positions)
        near, far = self._tree.query_pairs(CHANGE_METRES, output_type="ndarray").T
        origin, target = (
            np.concatenate([near, far, np.arange(count)]),
            np.concatenate([far, near, np.arange(count)]),
        )
        metres = np.linalg.norm(self.positions[origin] - self.positions[target], axis=1)
        walks = np.column_stack([origin, target, CHANGE_SECONDS + (metres / METRES_A_SECOND).astype(int)])
        # The feed's own rules come first, so they are the ones that `unique` keeps.
        rules = np.concatenate([timetable.transfers, walks])
        rules = rules[np.unique(rules[:, 0] * count + rules[:, 1], return_index=True)[1]]
        origin, target, seconds = rules[rules[:, 2] != NO_TRANSFER].T.copy()
        self.changes = Changes(origin, target, seconds.astype(np.int32))

    def access(self, point: Point, usable: Flags) -> Access:
        """The `usable` stops within a walk of `point`."""
        position = cartesian(point)
        stops = np.array(self._tree.query_ball_point(position, FAR_ACCESS_METRES), dtype=int)
        stops = stops[usable[stops]]
        metres = np.linalg.norm(self.positions[stops] - position, axis=1)
        walkable = metres <= max(ACCESS_METRES, metres.min(initial=FAR_ACCESS_METRES) + CHANGE_METRES)
        return Access(stops[walkable], (metres[walkable] / METRES_A_SECOND).astype(int))
