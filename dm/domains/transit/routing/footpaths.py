"""Walks: between stops, and between a place and the stops near it.

There is no street map, so a walk is the straight line at a pace slow enough to allow for corners.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dm.domains.transit.geography import Point, cartesian
from dm.domains.transit.ragged import Flags, Ints, starts
from dm.domains.transit.timetable import NO_TRANSFER, Timetable

METRES_A_SECOND = 1.0
CHANGE_METRES = 300
CHANGE_SECONDS = 60  # the least that a change takes, where the feed does not say
FORBIDDEN_SECONDS = 10**7
ACCESS_METRES = 1100
FAR_ACCESS_METRES = 2000  # tried only when no stop is nearer


class Changes:
    """Every way to change vehicles, staying at a stop included, grouped by the stop where it ends."""

    def __init__(self, origin: Ints, target: Ints, seconds: Ints) -> None:
        order = np.argsort(target, kind="stable")
        self.origin, self.seconds = origin[order], seconds[order].astype(np.int32)
        self.first = starts(np.bincount(target))

    def ready(self, arrived: Ints) -> Ints:
        """By stop: the soonest that one can board there, given when rides reached each stop."""
        soonest: Ints = np.minimum.reduceat(arrived.take(self.origin) + self.seconds, self.first[:-1])
        return soonest

    def best_to(self, stop: int, arrived: Ints) -> tuple[int, int]:
        """The stop that the soonest change to `stop` starts from, and its seconds."""
        ways = slice(self.first[stop], self.first[stop + 1])
        best = ways.start + np.argmin(arrived[self.origin[ways]] + self.seconds[ways])
        return int(self.origin[best]), int(self.seconds[best])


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
        origin, target, seconds = rules.T
        seconds = np.where(seconds == NO_TRANSFER, FORBIDDEN_SECONDS, seconds)
        self.changes, self.mirrored_changes = Changes(origin, target, seconds), Changes(target, origin, seconds)

    def is_served(self, point: Point) -> bool:
        return bool(self._tree.query_ball_point(cartesian(point), ACCESS_METRES))

    def access(self, point: Point, usable: Flags) -> Access:
        """The `usable` stops within a walk of `point`."""
        position = cartesian(point)
        stops = np.array(self._tree.query_ball_point(position, FAR_ACCESS_METRES), dtype=int)
        stops = stops[usable[stops]]
        metres = np.linalg.norm(self.positions[stops] - position, axis=1)
        walkable = metres <= max(ACCESS_METRES, metres.min(initial=FAR_ACCESS_METRES) + CHANGE_METRES)
        return Access(stops[walkable], (metres[walkable] / METRES_A_SECOND).astype(int))
