"""Journeys between two places, leaving at a time or arriving by one."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from itertools import pairwise, starmap

from dm.domain import ANY
from dm.domains.transit.geography import Place, Point, metres_between
from dm.domains.transit.routing.bounds import Bounds
from dm.domains.transit.routing.footpaths import CHANGE_SECONDS, METRES_A_SECOND, Footpaths
from dm.domains.transit.routing.journeys import Journey, Leg
from dm.domains.transit.routing.lines import lines_on
from dm.domains.transit.routing.network import Network
from dm.domains.transit.routing.raptor import Path, Search
from dm.domains.transit.timetable import VEHICLES, Timetable

MAX_TRANSFERS = 5
AT_THE_STOP_METRES = 30
VIA_METRES = 300  # a journey that calls this close to a place goes through it
WALK_ALL_THE_WAY_METRES = 1600
SEASON_DAYS = 16  # one network serves this many: the week of the stories, the week after, and a day either side


class Router:
    """All times are local and naive, on the timetable's own clock."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable
        self.footpaths = Footpaths(timetable)
        self._bounds = {mirrored: Bounds(timetable, mirrored) for mirrored in (False, True)}
        self._served = {name: timetable.served_by([kind]) for kind, name in enumerate(VEHICLES)}
        self._served[ANY] = timetable.served_by(range(len(VEHICLES)))
        self._season = lru_cache(maxsize=2)(self._build_season)
        self._path = lru_cache(maxsize=2**13)(self._find_path)  # workers ask for what their tasks were checked with

    def warm_up(self) -> None:
        """Build now what the journeys of any story need."""
        self._season(self._first_day_of_season(self.timetable.fullest_week[0]))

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
        path = self._path(origin.point, destination.point, when, arrive_by, vehicle, max_transfers)
        options = [self._journey(path, self._zero(when), origin, destination)] if path else []
        if vehicle is None and (metres := metres_between(origin.point, destination.point)) <= WALK_ALL_THE_WAY_METRES:
            took = timedelta(seconds=int(metres / METRES_A_SECOND))
            leaves = when - took if arrive_by else when
            options.append(Journey((Leg("walk", origin.name, destination.name, leaves, leaves + took, int(metres)),)))

        def cost(journey: Journey) -> float:
            spent = when - journey.departure if arrive_by else journey.arrival - when
            return spent.total_seconds() + self.timetable.transfer_penalty * len(journey.rides)

        return min(options, key=cost, default=None)

    def _first_day_of_season(self, day: date) -> date:
        return day - timedelta(days=((day - self.timetable.fullest_week[0]).days + 1) % SEASON_DAYS)

    def _build_season(self, first: date) -> list[Network]:
        """The trips that can be under way within a day of the season, forwards and mirrored; or nothing."""
        table = self.timetable
        around = [first + timedelta(days=step) for step in range(-1 - table.overhang, SEASON_DAYS + 1)]
        days = tuple(
            (number, table.day_origin(day) - table.day_origin(first))
            for day in around
            if (number := table.day_number(day)) is not None and table.service_days[:, number].any()
        )
        lines = lines_on(days, table) if days else None
        return [Network(table, lines, mirrored) for mirrored in (False, True)] if lines else []

    def _zero(self, when: datetime) -> int:
        """The timestamp that its season's network counts from."""
        return self.timetable.day_origin(self._first_day_of_season(when.date()))

    def _find_path(
        self, origin: Point, destination: Point, when: datetime, mirrored: bool, vehicle: str | None, transfers: int
    ) -> Path | None:
        table, footpaths = self.timetable, self.footpaths
        kind = VEHICLES.index(vehicle) if vehicle else None
        source, sink = (destination, origin) if mirrored else (origin, destination)
        entry, exit_ = (footpaths.access(point, self._served[vehicle or ANY]) for point in (source, sink))
        first_day = self._first_day_of_season(when.date())
        if not (entry.stops.size and exit_.stops.size and (networks := self._season(first_day))):
            return None
        start = table.timestamp(when) - self._zero(when)
        path = Search(
            networks[mirrored],
            footpaths.mirrored_changes if mirrored else footpaths.changes,
            kind,
            entry,
            exit_,
            to_go=self._bounds[mirrored].to(exit_, kind),
            start=-start if mirrored else start,
            max_rides=transfers + 1,
            penalty=table.transfer_penalty,
        ).run()
        return _unmirrored(path) if path and mirrored else path

    def _journey(self, path: Path, zero: int, origin: Place, destination: Place) -> Journey:
        table = self.timetable

        def leg(mode: str, start: str, end: str, points: tuple[Point, ...], leaves: int, arrives: int) -> Leg:
            metres = int(sum(starmap(metres_between, pairwise(points))))
            return Leg(mode, start, end, table.local(zero + leaves), table.local(zero + arrives), metres, points=points)

        def walk(start: Place, end: Place, leaves: int, seconds: int) -> Leg:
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
