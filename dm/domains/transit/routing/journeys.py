"""What the router finds: a journey, and its legs."""

from datetime import datetime
from itertools import pairwise, starmap
from typing import Any, NamedTuple

from dm.domains.transit.geography import Place, Point, metres_between
from dm.domains.transit.routing.raptor import RideSequence
from dm.domains.transit.timetable import VEHICLES, Timetable

AT_THE_STOP_METRES = 30


class JourneyLeg(NamedTuple):
    """A walk, or a ride on one trip."""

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
    """A way from one place to another, leg by leg."""

    legs: tuple[JourneyLeg, ...]

    @property
    def departure(self) -> datetime:
        """When the first leg starts."""
        return self.legs[0].departure

    @property
    def arrival(self) -> datetime:
        """When the last leg ends."""
        return self.legs[-1].arrival

    @property
    def rides(self) -> list[JourneyLeg]:
        """The legs that are not walks."""
        return [leg for leg in self.legs if leg.mode != "walk"]

    @property
    def transfers(self) -> int:
        """How many times one changes vehicles."""
        return max(len(self.rides) - 1, 0)

    def as_json(self) -> dict[str, Any]:
        """Describe the journey as `route --json` prints it."""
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


def journey_along(path: RideSequence, table: Timetable, zero: int, origin: Place, destination: Place) -> Journey:
    """Turn the router's rides into a journey, with its walks. Their times count from the Unix time `zero`."""

    def leg(mode: str, start: str, end: str, points: tuple[Point, ...], leaves: int, arrives: int) -> JourneyLeg:
        metres = int(sum(starmap(metres_between, pairwise(points))))
        return JourneyLeg(
            mode, start, end, table.local(zero + leaves), table.local(zero + arrives), metres, points=points
        )

    def walk(start: Place, end: Place, leaves: int, seconds: int) -> JourneyLeg:
        return leg("walk", start.name, end.name, (start.point, end.point), leaves, leaves + seconds)

    legs = []
    here, clock = origin, path.rides[0].departure - path.rides[0].walk_before
    for pattern, stops, departure, arrival, walk_before in path.rides:
        points = tuple(map(tuple, table.stop_point[stops].tolist()))
        on, off = (Place(table.stop_name.item(stops[end]), points[end]) for end in (0, -1))
        ride = leg(VEHICLES[table.pattern_vehicle[pattern]], on.name, off.name, points, departure, arrival)
        route, headsign = table.pattern_route.item(pattern), table.pattern_headsign.item(pattern)
        legs.append(walk(here, on, clock, walk_before))
        legs.append(ride._replace(route=route, headsign=headsign, stops=len(stops) - 1))
        here, clock = off, arrival
    legs.append(walk(here, destination, clock, path.last_walk))
    return Journey(tuple(leg for leg in legs if leg.mode != "walk" or not _stays_put(leg)))


def _stays_put(walk: JourneyLeg) -> bool:
    return walk.metres == 0 or (walk.metres <= AT_THE_STOP_METRES and walk.origin == walk.destination)
