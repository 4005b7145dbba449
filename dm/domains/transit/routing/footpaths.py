"""Walks: between stops, and between a place and the stops near it.

There is no street map, so a walk is the straight line at a pace slow enough to allow for corners.
"""

from typing import NamedTuple

import numpy as np

from dm.domains.transit.geography import Point, cartesian
from dm.domains.transit.ragged import Flags, Floats, Groups, Ints
from dm.domains.transit.timetable import Timetable
from dm.errors import InputError

METRES_A_SECOND = 1.0
CHANGE_METRES = 300
CHANGE_SECONDS = 60  # the least that a change takes, where the feed does not say
NO_TRANSFER = -1  # the seconds of a rule that forbids a change
MOST_CHANGES = 20_000_000
ACCESS_METRES = 1100
FAR_ACCESS_METRES = 2000  # tried only when no stop is nearer


def every_change(points: Floats, rules: Ints) -> Ints:
    """List origins, targets and seconds: the feeds' `rules`, and a walk between any other stops that are close."""
    from scipy.spatial import KDTree  # slow to load, and only an import needs it

    positions, count = cartesian(points), len(points)
    tree = KDTree(positions)
    if tree.count_neighbors(tree, CHANGE_METRES) > MOST_CHANGES:
        raise InputError(
            f"Over {MOST_CHANGES:,} pairs of stops are within {CHANGE_METRES} m. Check stop_lat and stop_lon."
        )
    near, far = tree.query_pairs(CHANGE_METRES, output_type="ndarray").T
    origin = np.concatenate([near, far, np.arange(count)])
    target = np.concatenate([far, near, np.arange(count)])
    metres = np.linalg.norm(positions[origin] - positions[target], axis=1)
    walks = np.column_stack([origin, target, CHANGE_SECONDS + (metres / METRES_A_SECOND).astype(int)])
    ways = np.concatenate([rules, walks])  # the rules come first, so they are the ones that `unique` keeps
    ways = ways[np.unique(ways[:, 0] * count + ways[:, 1], return_index=True)[1]]
    allowed: Ints = ways[ways[:, 2] != NO_TRANSFER].T.copy()
    return allowed


class Changes:
    """Every way to change vehicles, staying at a stop included."""

    def __init__(self, origin: Ints, target: Ints, seconds: Ints, stop_count: int) -> None:
        order = np.argsort(origin, kind="stable")
        self.origin = origin[order]
        self.target, self.seconds = target[order].astype(np.intp), seconds[order].astype(np.int32)
        self._from = Groups(self.origin, stop_count)
        self._by_target = np.argsort(self.target, kind="stable").astype(np.int32)
        self._to = Groups(self.target, stop_count)

    def onward(self, stops: Ints, times: Ints) -> tuple[Ints, Ints]:
        """Find where each change from `stops` ends, and when, if it begins at `times`."""
        ways, counts = self._from.rows(stops)
        return self.target[ways], times.repeat(counts) + self.seconds[ways]

    def best_to(self, stop: int, arrived: Ints) -> tuple[int, int]:
        """Find the stop that the soonest change to `stop` starts from, and its seconds."""
        ways = self._by_target[self._to.first[stop] : self._to.first[stop + 1]]
        best = ways.item((arrived[self.origin[ways]] + self.seconds[ways]).argmin())
        return self.origin.item(best), self.seconds.item(best)


class Access(NamedTuple):
    """The stops within a walk of a place, and the seconds to each."""

    stops: Ints
    seconds: Ints


class Footpaths:
    """A timetable's walks: its changes in both directions, and the stops near any point."""

    def __init__(self, timetable: Timetable) -> None:
        positions, (origin, target, seconds) = timetable.stop_position, timetable.changes
        self.changes = Changes(origin, target, seconds, len(positions))
        self.mirrored_changes = Changes(target, origin, seconds, len(positions))
        # In order along the city's longest side, the stops near a point are among a short run.
        self._axis = np.ptp(positions, axis=0).argmax()
        self._along = np.argsort(positions[:, self._axis])
        self._sorted = positions[self._along].T.copy()

    def access(self, point: Point, usable: Flags) -> Access:
        """Find the `usable` stops within a walk of `point`."""
        position = cartesian(point)
        middle = position[self._axis]
        near = slice(*self._sorted[self._axis].searchsorted([middle - FAR_ACCESS_METRES, middle + FAR_ACCESS_METRES]))
        stops = self._along[near]
        metres = np.sqrt(np.square(self._sorted[:, near] - position[:, None]).sum(axis=0))
        metres[~usable[stops]] = np.inf
        reach = min(max(ACCESS_METRES, metres.min(initial=np.inf) + CHANGE_METRES), FAR_ACCESS_METRES)
        walkable = (metres <= reach).nonzero()[0]
        return Access(stops[walkable], (metres[walkable] / METRES_A_SECOND).astype(np.int32))
