"""Journeys between two places, leaving at a time or arriving by one."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from dm.domains.transit.geography import Place, Point, cartesian, metres_between
from dm.domains.transit.routing.footpaths import CHANGE_SECONDS, METRES_A_SECOND, Footpaths
from dm.domains.transit.routing.network import Network, Networks
from dm.domains.transit.routing.raptor import Path, Search
from dm.domains.transit.timetable import VEHICLES, Timetable

TRANSFER_PENALTY = 5 * 60  # the seconds that one more ride has to save
MAX_TRANSFERS = 5
AT_THE_STOP_METRES = 30
VIA_METRES = 300  # a journey that calls this close to a place goes through it
WALK_ALL_THE_WAY_METRES = 1600


class Leg(NamedTuple):
    mode: str  # a vehicle, or "walk"
    origin: str
    destination: str
    departure: datetime
    arrival: datetime
    metres: int
    route: str | None = None
    headsign: str = ""
    stops: int = 0
    points: tuple[Point, ...] = ()  # of each stop on the way, and both ends


class Journey(NamedTuple):
    legs: tuple[Leg, ...]

    @property
    def departure(self) -> datetime:
        return self.legs[0].departure

    @property
    def arrival(self) -> datetime:
        return self.legs[-1].arrival

    @property
    def rides(self) -> list[Leg]:
        return [leg for leg in self.legs if leg.mode != "walk"]

    @property
    def transfers(self) -> int:
        return max(len(self.rides) - 1, 0)

    def as_json(self) -> dict[str, Any]:
        legs = [
            {
                "mode": leg.mode,
                "route": leg.route,
                "from": leg.origin,
                "to": leg.destination,
                "departure": leg.departure.isoformat(),
                "arrival": leg.arrival.isoformat(),
                "headsign": leg.headsign,
                "stops": leg.stops,
                "metres": leg.metres,
            }
            for leg in self.legs
        ]
        times = {"departure": legs[0]["departure"], "arrival": legs[-1]["arrival"]}
        return {**times, "transfers": self.transfers, "legs": legs}


class Router:
    """All times are local and naive, on the timetable's own clock."""

    def __init__(self, timetable: Timetable, transfer_penalty: int = TRANSFER_PENALTY) -> None:
        self.timetable = timetable
        self.transfer_penalty = transfer_penalty
        self.footpaths = Footpaths(timetable)
        self._build = lru_cache(maxsize=16)(Networks(timetable).build)

    def route(
        self,
        origin: Place,
        destination: Place,
        when: datetime,
        *,
        arrive_by: bool = False,
        vehicle: str | None = None,
        max_transfers: int = MAX_TRANSFERS,
        via: Place | None = None,
    ) -> Journey | None:
        """The best journey within a day of `when`; with a `vehicle`, one that rides it and nothing else."""
        if via:
            search = partial(self.route, arrive_by=arrive_by, vehicle=vehicle, max_transfers=max_transfers)
            return _through(search, (origin, via, destination), when, arrive_by)
        options = [self._ride(origin, destination, when, arrive_by, vehicle, max_transfers)]
        if vehicle is None and (metres := metres_between(origin.point, destination.point)) <= WALK_ALL_THE_WAY_METRES:
            took = timedelta(seconds=int(metres / METRES_A_SECOND))
            leaves = when - took if arrive_by else when
            options.append(Journey((Leg("walk", origin.name, destination.name, leaves, leaves + took, int(metres)),)))

        def cost(journey: Journey) -> float:
            spent = when - journey.departure if arrive_by else journey.arrival - when
            return spent.total_seconds() + self.transfer_penalty * len(journey.rides)

        return min(filter(None, options), key=cost, default=None)

    def network(self, day: date, mirrored: bool) -> Network | None:
        """The trips that can be under way on `day` or the day after it; in a mirrored search, the day before."""
        table = self.timetable
        around = [day + timedelta(days=step - mirrored) for step in range(-table.overhang, 2)]
        days = tuple(
            (number, table.day_origin(other) - table.day_origin(day))
            for other in around
            if (number := table.day_number(other)) is not None
        )
        return self._build(days, mirrored) if days else None

    def _ride(
        self,
        origin: Place,
        destination: Place,
        when: datetime,
        mirrored: bool,
        vehicle: str | None,
        transfers: int,
    ) -> Journey | None:
        table, footpaths = self.timetable, self.footpaths
        wanted = np.array([vehicle in (None, name) for name in VEHICLES])
        served = table.stop_vehicles @ wanted
        source, sink = (destination, origin) if mirrored else (origin, destination)
        entry, exit_ = footpaths.access(source.point, served), footpaths.access(sink.point, served)
        network = self.network(when.date(), mirrored)
        if network is None or not entry.stops.size or not exit_.stops.size:
            return None
        search = Search(
            network,
            footpaths.mirrored_changes if mirrored else footpaths.changes,
            wanted[table.pattern_vehicle[network.line_pattern]],
            entry,
            exit_,
            len(served),
        )
        zero = table.day_origin(when.date())
        start = table.timestamp(when) - zero
        path = search.run(-start if mirrored else start, transfers + 1, self.transfer_penalty)
        if path is None:
            return None
        return self._journey(_unmirrored(path) if mirrored else path, network, zero, origin, destination)

    def _journey(self, path: Path, network: Network, zero: int, origin: Place, destination: Place) -> Journey:
        table = self.timetable

        def leg(mode: str, places: list[Place], leaves: int, arrives: int) -> Leg:
            points = tuple(place.point for place in places)
            metres = int(np.linalg.norm(np.diff(cartesian(points), axis=0), axis=1).sum())
            times = table.local(zero + leaves), table.local(zero + arrives)
            return Leg(mode, places[0].name, places[-1].name, *times, metres, points=points)

        legs = []
        here, clock = origin, path.rides[0].departure - path.rides[0].walk_before
        for ride in path.rides:
            stops = [Place(str(table.stop_name[stop]), tuple(table.stop_point[stop])) for stop in ride.stops]
            pattern = network.line_pattern[ride.line]
            legs.append(leg("walk", [here, stops[0]], clock, clock + ride.walk_before))
            legs.append(
                leg(VEHICLES[table.pattern_vehicle[pattern]], stops, ride.departure, ride.arrival)._replace(
                    route=str(table.pattern_route[pattern]),
                    headsign=str(table.pattern_headsign[pattern]),
                    stops=len(stops) - 1,
                )
            )
            here, clock = stops[-1], ride.arrival
        legs.append(leg("walk", [here, destination], clock, clock + path.last_walk))
        return Journey(tuple(leg for leg in legs if leg.mode != "walk" or not _stays_put(leg)))


def _through(
    search: Callable[[Place, Place, datetime], Journey | None],
    places: tuple[Place, Place, Place],
    when: datetime,
    arrive_by: bool,
) -> Journey | None:
    """The best journey if it calls at the middle place anyway, or else one to there joined to one from there."""
    origin, via, destination = places
    direct = search(origin, destination, when)
    passed = (point for leg in direct.legs for point in leg.points) if direct else ()
    if any(metres_between(point, via.point) <= VIA_METRES for point in (origin.point, destination.point, *passed)):
        return direct
    if arrive_by:
        second = search(via, destination, when)
        first = search(origin, via, second.departure) if second else None
    else:
        first = search(origin, via, when)
        second = search(via, destination, first.arrival) if first else None
    return (
        Journey((*first.legs[:-1], *_joined(first.legs[-1], second.legs[0]), *second.legs[1:]))
        if first and second
        else None
    )


def _joined(one: Leg, other: Leg) -> list[Leg]:
    """Two legs, or one if the second only goes on in the same vehicle."""
    same_line = (one.route, one.headsign, one.destination) == (other.route, other.headsign, other.origin)
    if not (one.route and same_line and other.departure - one.arrival <= timedelta(seconds=CHANGE_SECONDS)):
        return [one, other]
    totals = one.metres + other.metres, one.route, one.headsign, one.stops + other.stops, one.points + other.points
    return [Leg(one.mode, one.origin, other.destination, one.departure, other.arrival, *totals)]


def _stays_put(walk: Leg) -> bool:
    return walk.metres == 0 or (walk.metres <= AT_THE_STOP_METRES and walk.origin == walk.destination)


def _unmirrored(path: Path) -> Path:
    walks = [path.last_walk, *(ride.walk_before for ride in reversed(path.rides))]
    rides = [
        ride._replace(stops=ride.stops[::-1], departure=-ride.arrival, arrival=-ride.departure, walk_before=walk)
        for ride, walk in zip(reversed(path.rides), walks, strict=False)
    ]
    return Path(rides, walks[-1])
