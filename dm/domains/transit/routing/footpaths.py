"""Walks: between stops, and between a place and the stops near it.

There is no street map, so a walk is the straight line at a pace slow enough to allow for corners.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from dm.domains.transit.geography import Point, cartesian
from dm.domains.transit.ragged import Flags, Groups, Ints
from dm.domains.transit.timetable import NO_TRANSFER, Timetable

METRES_A_SECOND = 1.0
CHANGE_METRES = 300
CHANGE_SECONDS = 60  # the least that a change takes, where the feed does not say
ACCESS_METRES = 1100
FAR_ACCESS_METRES = 2000  # tried only when no stop is nearer


class Changes:
    """Every way to change vehicles, staying at a stop included."""

    def __init__(self, origin: Ints, target: Ints, seconds: Ints, stop_count: int) -> None:
        order = np.argsort(origin, kind="stable")
        self.origin, self.target, self.seconds = origin[order].astype(np.int32), target[order], seconds[order]
        self._from = Groups(self.origin, stop_count)
        self._by_target = np.argsort(self.target, kind="stable").astype(np.int32)
        self._to = Groups(self.target, stop_count)

    def onward(self, stops: Ints, times: Ints) -> tuple[Ints, Ints]:
        """Where each change from `stops` ends, and when, if it begins at `times`."""
        ways, counts = self._from.rows(stops)
        return self.target[ways], times.repeat(counts) + self.seconds[ways]

    def best_to(self, stop: int, arrived: Ints) -> tuple[int, int]:
        """The stop that the soonest change to `stop` starts from, and its seconds."""
        ways = self._by_target[self._to.first[stop] : self._to.first[stop + 1]]
        best = ways.item((arrived[self.origin[ways]] + self.seconds[ways]).argmin())
        return self.origin.item(best), self.seconds.item(best)


class Access(NamedTuple):
    stops: Ints
    seconds: Ints


class Footpaths:
    def __init__(self, timetable: Timetable) -> None:
        self.positions = cartesian(timetable.stop_point)
        self._tree = KDTree(self.positions)
        count = len(self.positions)
        self._axis = np.ptp(self.positions, axis=0).argmax()
        self._along = np.argsort(self.positions[:, self._axis])
        self._sorted = self.positions[self._along].T.copy()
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
        origin, target, seconds = rules[rules[:, 2] != NO_TRANSFER].T
        self.changes = Changes(origin, target, seconds, count)
        self.mirrored_changes = Changes(target, origin, seconds, count)

    def is_served(self, point: Point) -> bool:
        return bool(self._tree.query_ball_point(cartesian(point), ACCESS_METRES))

    def access(self, point: Point, usable: Flags) -> Access:
        """The `usable` stops within a walk of `point`."""
        position = cartesian(point)
        middle = position[self._axis]
        near = slice(*self._sorted[self._axis].searchsorted([middle - FAR_ACCESS_METRES, middle + FAR_ACCESS_METRES]))
        stops = self._along[near]
        metres = np.sqrt(np.square(self._sorted[:, near] - position[:, None]).sum(axis=0))
        metres[~usable[stops]] = np.inf
        reach = min(max(ACCESS_METRES, metres.min(initial=np.inf) + CHANGE_METRES), FAR_ACCESS_METRES)
        walkable = (metres <= reach).nonzero()[0]
        return Access(stops[walkable], (metres[walkable] / METRES_A_SECOND).astype(int))
