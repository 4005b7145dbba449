"""Lower bounds on what a journey costs, which keep a search heading for its target.

The stops are divided into *zones*. The bound from one zone to another is the cheapest way between them if every
vehicle came at once and ran at its fastest. That takes seconds to work out, so a timetable carries its own.
"""

import heapq
from dataclasses import replace

import numpy as np

from dm.domains.transit.ragged import Floats, Ints, starts
from dm.domains.transit.routing.footpaths import Access
from dm.domains.transit.timetable import VEHICLES, Timetable

TRANSFER_PENALTY = 5 * 60  # the seconds that one more ride has to save
MOST_ZONES = 512
MINUTE = 60


def with_bounds(table: Timetable, transfer_penalty: int = TRANSFER_PENALTY) -> Timetable:
    """Add zones, and the lower bounds between them, to a timetable."""
    zones = _zones(table.stop_position)
    zone = np.repeat(np.arange(len(zones), dtype=np.int16), list(map(len, zones)))[np.argsort(np.concatenate(zones))]
    minutes = np.zeros((len(VEHICLES) + 1, len(zones), len(zones)), dtype=np.uint8)
    kinds = np.unique(table.pattern_vehicle).tolist()
    for kind in kinds:
        minutes[kind] = _least_minutes(_edges(table, [kind], transfer_penalty), zones)
    is_mixed = len(kinds) > 1
    minutes[-1] = _least_minutes(_edges(table, kinds, transfer_penalty), zones) if is_mixed else minutes[kinds[0]]
    return replace(table, transfer_penalty=transfer_penalty, stop_zone=zone, zone_minutes=minutes)


class Bounds:
    """Looks up a timetable's lower bounds, for searches in one direction."""

    def __init__(self, table: Timetable, mirrored: bool) -> None:
        self._zone, self._penalty = table.stop_zone.astype(np.intp), table.transfer_penalty
        self._minutes_to = table.zone_minutes if mirrored else table.zone_minutes.transpose(0, 2, 1).copy()

    def to(self, target: Access, vehicle: int | None) -> Ints:
        """Find, by stop, the least that it costs to reach `target` with one ride or more."""
        minutes = self._minutes_to[-1 if vehicle is None else vehicle, self._zone[target.stops]]
        by_exit = np.maximum(minutes * np.int32(MINUTE), self._penalty) + target.seconds[:, None]
        least: Ints = by_exit.min(axis=0)[self._zone]
        return least


def _least_minutes(edges: Ints, zones: list[Ints]) -> Floats:
    from scipy.sparse import csr_array  # slow to load, and only an import needs it
    from scipy.sparse.csgraph import dijkstra

    origin, target, seconds = edges
    graph = csr_array((seconds.astype(float), (origin, target)), shape=(1 + edges[:2].max(),) * 2)
    stops, first = np.concatenate(zones), starts(np.array(list(map(len, zones))))[:-1]
    least = [np.minimum.reduceat(dijkstra(graph, indices=zone, min_only=True)[stops], first) for zone in zones]
    minutes: Floats = np.minimum(least, MINUTE * np.iinfo(np.uint8).max) // MINUTE
    return minutes


def _zones(positions: Floats) -> list[Ints]:
    """Halve the zone that is widest for its number of stops, again and again."""
    zones: list[tuple[float, int, Ints]] = [(-np.inf, 0, np.arange(len(positions)))]
    while len(zones) < MOST_ZONES and np.ptp(positions[zones[0][2]], axis=0).any():
        stops = heapq.heappop(zones)[2]
        along = positions[stops, np.ptp(positions[stops], axis=0).argmax()]
        is_low = along - along.min() < along.max() - along
        for half in (stops[is_low], stops[~is_low]):
            width = np.ptp(positions[half], axis=0).max()
            heapq.heappush(zones, (-width * len(half) ** 0.5, half[0], half))
    return [stops for _, _, stops in zones]


def _edges(table: Timetable, vehicles: list[int], penalty: int) -> Ints:
    """Rows of origins, targets and seconds. The nodes are the stops, and then being on each route at each stop."""
    stop, count = table.call_stop.astype(np.int64), len(table.stop_name)
    route = np.unique(table.pattern_route, return_inverse=True)[1].repeat(table.pattern_length)
    aboard = count + np.unique(route * count + stop, return_inverse=True)[1]
    hop = np.setdiff1d(np.arange(len(stop)), table.pattern_first)  # the calls that end one
    hop = hop[np.isin(table.pattern_vehicle, vehicles).repeat(table.pattern_length)[hop]]
    fastest = table.by_call(np.minimum, table.ride_seconds)
    edges: Ints = np.hstack(
        [
            np.array([stop, aboard, np.full_like(stop, penalty)]),
            np.array([aboard[hop - 1], aboard[hop], fastest[hop]]),
            np.array([aboard, stop, np.zeros_like(stop)]),
            table.changes[:, table.served_by(vehicles)[table.changes[:2]].all(axis=0)],
        ]
    )
    edges = edges[:, np.argsort(edges[2])]  # of several between the same nodes, `unique` keeps the first
    cheapest: Ints = edges[:, np.unique(edges[0] * (aboard.max() + 1) + edges[1], return_index=True)[1]]
    return cheapest
