"""What the router finds: a journey, and its legs."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise, starmap
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from dm.domains.transit.geography import Place, Point, metres_between
from dm.domains.transit.ragged import Ints
from dm.domains.transit.routing.raptor import Ride, RideSequence
from dm.domains.transit.timetable import VEHICLES, Sign, Timetable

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
    in_seat: bool = False  # one stays aboard from the leg before


class Journey(NamedTuple):
    """A way from one place to another, leg by leg."""

    legs: tuple[JourneyLeg, ...]
    zone: ZoneInfo  # of the clock that its times are on

    @property
    def departure(self) -> datetime:
        """When the first leg starts."""
        return self.legs[0].departure

    @property
    def arrival(self) -> datetime:
        """When the last leg ends."""
        return self.legs[-1].arrival

    @property
    def clock_change(self) -> timedelta:
        """How far the clocks go forward on the way, on a daylight-saving day."""
        before, after = (self.zone.utcoffset(end) or timedelta() for end in (self.departure, self.arrival))
        return after - before

    @property
    def minutes(self) -> int:
        """How long it takes: the difference of the times that a user sees, unless the clocks change."""
        took = self.arrival.replace(second=0) - self.departure.replace(second=0) - self.clock_change
        return took // timedelta(minutes=1)

    @property
    def boardings(self) -> int:
        """How many vehicles one gets on."""
        return sum(not leg.in_seat for leg in self.rides)

    @property
    def rides(self) -> list[JourneyLeg]:
        """The legs that are not walks."""
        return [leg for leg in self.legs if leg.mode != "walk"]

    @property
    def transfers(self) -> int:
        """How many times one changes vehicles."""
        return max(self.boardings - 1, 0)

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
            | ({"in_seat": True} if leg.in_seat else {})
            for leg in self.legs
        ]
        times = {"departure": legs[0]["departure"], "arrival": legs[-1]["arrival"]}
        change = {"clock_change_minutes": self.clock_change // timedelta(minutes=1)} if self.clock_change else {}
        return {**times, **change, "transfers": self.transfers, "legs": legs}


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
    for ride in path.rides:
        mode = VEHICLES[table.pattern_vehicle[table.profile_pattern[ride.profile]]]
        for stops, sign, departure, arrival in _by_trip(ride, table):
            points = tuple(map(tuple, table.stop_point[stops].tolist()))
            on, off = (Place(table.stop_name.item(stops[end]), points[end]) for end in (0, -1))
            if not sign.in_seat:
                legs.append(walk(here, on, clock, ride.walk_before))
            aboard = leg(mode, on.name, off.name, points, departure, arrival)
            legs.append(aboard._replace(**sign._asdict(), stops=len(stops) - 1))
            here, clock = off, arrival
    legs.append(walk(here, destination, clock, path.last_walk))
    return Journey(tuple(leg for leg in legs if leg.mode != "walk" or not _stays_put(leg)), table.tzinfo)


def _by_trip(ride: Ride, table: Timetable) -> Iterator[tuple[Ints, Sign, int, int]]:
    """Split a ride at its in-seat transfers. Yield each part's stops, sign, departure and arrival."""
    signs, boarded = table.signs(table.profile_pattern.item(ride.profile)), ride.skipped[0]
    end, times = boarded + len(ride.stops), table.profile_first.item(ride.profile)
    start = ride.departure - table.departs.item(times + boarded)
    cuts = [at for at, sign in signs.items() if sign.in_seat and at < end]
    for on, after in pairwise([boarded, *cuts, end]):
        sign = signs[max(at for at in signs if at <= on)]
        leaves, arrives = table.departs.item(times + on), table.arrives.item(times + after - 1)
        yield ride.stops[on - boarded : after - boarded], sign, start + leaves, start + arrives


def _stays_put(walk: JourneyLeg) -> bool:
    return walk.metres == 0 or (walk.metres <= AT_THE_STOP_METRES and walk.origin == walk.destination)
