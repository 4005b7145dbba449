"""Journeys between two places, leaving at a time or arriving by one."""

from collections import OrderedDict
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from dm.domains.transit.geography import Place, Point, metres_between
from dm.domains.transit.routing.bounds import Bounds
from dm.domains.transit.routing.footpaths import METRES_A_SECOND, Access, Footpaths
from dm.domains.transit.routing.journeys import Journey, JourneyLeg, journey_along
from dm.domains.transit.routing.lines import lines_on
from dm.domains.transit.routing.network import Network
from dm.domains.transit.routing.raptor import NEVER, RaptorSearch, RideSequence
from dm.domains.transit.routing.via import through
from dm.domains.transit.timetable import VEHICLES, Timetable
from dm.slots import ANY

MAX_TRANSFERS = 5
PATHS_KEPT = 2**12  # workers ask for the very journeys that their tasks were checked with
WALK_ALL_THE_WAY_METRES = 1600
SEASON_DAYS = 16  # the week of the stories, the week after, and a day either side


class _Request(NamedTuple):
    origin: Point
    destination: Point
    when: datetime
    fold: int  # `when` compares equal in both of the hours that repeat as the clocks go back
    arrive_by: bool
    vehicle: str | None
    max_transfers: int


class Router:
    """Finds journeys in a timetable. All times are local and naive, on the timetable's own clock."""

    def __init__(self, timetable: Timetable, season_days: int = SEASON_DAYS) -> None:
        """Each network that is built serves `season_days`. For a single journey, one day is quickest."""
        self.timetable, self._season_days = timetable, season_days
        self.footpaths = Footpaths(timetable)
        self._bounds = {mirrored: Bounds(timetable, mirrored) for mirrored in (False, True)}
        self._served = {name: timetable.served_by([kind]) for kind, name in enumerate(VEHICLES)}
        self._served[ANY] = timetable.served_by(range(len(VEHICLES)))
        self._season = lru_cache(maxsize=2)(self._build_season)
        self._access = lru_cache(maxsize=2**12)(self._find_access)
        self._paths: OrderedDict[_Request, RideSequence] = OrderedDict()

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
        """Find the best journey within a day of `when`; with a `vehicle`, one that rides it and nothing else."""
        if via:
            search = partial(self.route, arrive_by=arrive_by, vehicle=vehicle, max_transfers=max_transfers)
            return through(search, (origin, via, destination), when, arrive_by)
        path = self._path(_Request(origin.point, destination.point, when, when.fold, arrive_by, vehicle, max_transfers))
        table = self.timetable
        options = [journey_along(path, table, self._zero(when), origin, destination)] if path else []
        if vehicle is None and (metres := metres_between(origin.point, destination.point)) <= WALK_ALL_THE_WAY_METRES:
            took = int(metres / METRES_A_SECOND)
            leaves = table.timestamp(when) - (took if arrive_by else 0)
            times = table.local(leaves), table.local(leaves + took)
            walk = JourneyLeg("walk", origin.name, destination.name, *times, int(metres))
            options.append(Journey((walk,), table.tzinfo))

        def cost(journey: Journey) -> int:
            end = -table.timestamp(journey.departure) if arrive_by else table.timestamp(journey.arrival)
            return end + table.transfer_penalty * journey.boardings

        return min(options, key=cost, default=None)

    def may_ride(
        self,
        ends: tuple[Place, Place],
        when: datetime,
        arrive_by: bool,
        vehicle: str | None,
        within: timedelta,
        rides: int,
    ) -> bool:
        """Say False if the best journey surely takes longer or has more rides: quicker to show than to find it."""
        most = int(within.total_seconds()) + rides * self.timetable.transfer_penalty
        request = _Request(ends[0].point, ends[1].point, when, when.fold, arrive_by, vehicle, MAX_TRANSFERS)
        return bool(self._path(request, most))

    def _path(self, request: _Request, most: int = NEVER) -> RideSequence | None:
        if not (path := self._paths.get(request)) and (path := self._search(request, most)):
            self._paths[request] = path
            if len(self._paths) > PATHS_KEPT:
                self._paths.popitem(last=False)
        return path

    def _first_day_of_season(self, day: date) -> date:
        return day - timedelta(days=((day - self.timetable.fullest_week[0]).days + 1) % self._season_days)

    def _build_season(self, first: date) -> list[Network]:
        """The trips that can be under way within a day of the season, forwards and mirrored; or nothing."""
        table = self.timetable
        around = [first + timedelta(days=step) for step in range(-1 - table.overhang, self._season_days + 1)]
        # As the clocks go forward, a service day begins on the evening before; and the day before it is an hour short.
        before, after = around[0] - timedelta(days=1), around[-1] + timedelta(days=1)
        if table.day_origin(after) - table.day_origin(before) < (after - before).total_seconds():
            around = [before, *around, after]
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

    def _find_access(self, point: Point, vehicle: str | None) -> Access:
        return self.footpaths.access(point, self._served[vehicle or ANY])

    def _search(self, request: _Request, most: int) -> RideSequence | None:
        origin, destination, when, _, mirrored, vehicle, transfers = request
        table, footpaths = self.timetable, self.footpaths
        kind = VEHICLES.index(vehicle) if vehicle else None
        source, sink = (destination, origin) if mirrored else (origin, destination)
        entry, exit_ = self._access(source, vehicle), self._access(sink, vehicle)
        first_day = self._first_day_of_season(when.date())
        if not (entry.stops.size and exit_.stops.size and (networks := self._season(first_day))):
            return None
        start = table.timestamp(when) - self._zero(when)
        path = RaptorSearch(
            networks[mirrored],
            footpaths.mirrored_changes if mirrored else footpaths.changes,
            kind,
            int(np.count_nonzero(self._served[vehicle or ANY])),
            entry,
            exit_,
            to_go=self._bounds[mirrored].to(exit_, kind),
            start=-start if mirrored else start,
            max_rides=transfers + 1,
            penalty=table.transfer_penalty,
        ).run(most)
        return path.unmirrored() if path and mirrored else path
