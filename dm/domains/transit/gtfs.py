"""From GTFS feeds to one timetable."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from dm.domains.transit.clock import WEEKDAYS
from dm.domains.transit.feed import Feed, Table
from dm.domains.transit.ragged import Flags, Ints
from dm.domains.transit.timetable import NO_TRANSFER, VEHICLES, Timetable
from dm.errors import InputError

Key = TypeVar("Key")

BLANK = -1
YEARS_AHEAD = 5  # some feeds run until the year 9999


def import_feeds(
    paths: Iterable[Path],
    first: date | None = None,
    last: date | None = None,
    *,
    repeats_weekly: bool = False,
    credit: str = "",
    encoding: str = "utf-8",
) -> Timetable:
    """Merge feeds, keeping the trips that run from `first` to `last` (by default, all of them)."""
    merged = _Merger(first, last)
    for path in paths:
        merged.add(Feed(path, encoding))
    return merged.timetable(repeats_weekly, credit)


class _Pattern(NamedTuple):
    route: str
    headsign: str
    vehicle: int
    calls: bytes  # int32 rows of (stop, boards, alights)


class _Merger:
    """Numbers each distinct stop, pattern, profile and service, so that ids of two feeds never meet."""

    def __init__(self, first: date | None, last: date | None) -> None:
        self.first = first.toordinal() if first else 0
        self.last = last.toordinal() if last else date.today().toordinal() + 366 * YEARS_AHEAD
        self.timezone = ""
        self.stops: dict[tuple[str, float, float], int] = {}
        self.patterns: dict[_Pattern, int] = {}
        self.profiles: dict[tuple[int, bytes], int] = {}  # a pattern, and int32 rows of (ride, dwell)
        self.services: dict[frozenset[int], int] = {}
        self.trips: list[tuple[int, int, int]] = []  # profile, start, service
        self.transfers: dict[tuple[int, int], int] = {}

    def add(self, feed: Feed) -> None:
        self._add_timezone(feed)
        stops = feed.table("stops.txt", "stop_id stop_name stop_lat stop_lon", "parent_station")
        table = feed.table(
            "stop_times.txt",
            "trip_id stop_id stop_sequence arrival_time departure_time",
            "pickup_type drop_off_type",
        )
        trips = feed.table("trips.txt", "trip_id route_id service_id", "trip_headsign")
        if not len(table):
            raise InputError(f"{table.name} has no rows, so the feed has no trips to import.")
        trip_rows = trips.rows_by("trip_id")
        trip = table.references("trip_id", trip_rows, "trips.txt")
        stop_row = table.references("stop_id", stops.rows_by("stop_id"), "stops.txt")
        stop_number = self._add_stops(stops, np.unique(stop_row))
        self._add_transfers(feed, stops, stop_number)

        order = np.lexsort((table.column("stop_sequence", int, "a whole number"), trip))
        allowed = [table.column(name, lambda kind: kind != "1") for name in ("pickup_type", "drop_off_type")]
        calls = np.column_stack([stop_number[stop_row], *allowed]).astype(np.int32)[order]
        bounds = np.flatnonzero(np.diff(trip[order], prepend=-1, append=-1))
        arrivals, gaps = _timings(table, order, bounds)

        routes, headsigns = _routes(feed, trips), trips.column("trip_headsign")
        services, repeats = self._add_services(feed, trips), _frequencies(feed, trip_rows)
        for (begin, end), row in zip(pairwise(bounds), trip[order[bounds[:-1]]], strict=True):
            if services[row] is None or end - begin < 2:
                continue
            route, vehicle = routes[row]
            pattern = _number(self.patterns, _Pattern(route, headsigns[row], vehicle, calls[begin:end].tobytes()))
            profile = _number(self.profiles, (pattern, gaps[begin:end].tobytes()))
            dwell = gaps[begin, 1]
            for leaves in repeats.get(row, [arrivals[begin] + dwell]):
                self.trips.append((profile, leaves - dwell, services[row]))

    def _add_timezone(self, feed: Feed) -> None:
        agency = feed.table("agency.txt", "agency_timezone")
        zones = agency.column("agency_timezone", lambda name: ZoneInfo(name).key, "an IANA time zone")
        if not len(zones):
            raise InputError(f"{agency.name} has no rows. GTFS needs an agency, for its time zone.")
        self.timezone = self.timezone or str(zones[0])
        if _offsets(zones[0]) != _offsets(self.timezone):
            raise InputError(f"{agency.name} is in {zones[0]}, the others in {self.timezone}. Import it by itself.")

    def _add_stops(self, stops: Table, used: Ints) -> Ints:
        """Platforms with one name and position become one stop. Rows that no trip calls at get BLANK."""
        called = Table(stops.name, stops.frame.iloc[used])
        keys = zip(
            called.column("stop_name"),
            called.column("stop_lat", lambda text: _degrees(text, 90), "a latitude"),
            called.column("stop_lon", lambda text: _degrees(text, 180), "a longitude"),
            strict=True,
        )
        numbers = np.full(len(stops), BLANK)
        numbers[used] = [_number(self.stops, key) for key in keys]
        return numbers

    def _add_transfers(self, feed: Feed, stops: Table, stop_number: Ints) -> None:
        narrowing = "from_route_id to_route_id from_trip_id to_trip_id"
        columns = f"from_stop_id to_stop_id min_transfer_time {narrowing}"
        rules = feed.table("transfers.txt", "transfer_type", columns, may_be_absent=True)
        platforms = defaultdict(set)
        for stop, parent, number in zip(
            stops.column("stop_id"), stops.column("parent_station"), stop_number, strict=True
        ):
            if number != BLANK:
                platforms[stop].add(number)
                platforms[parent or stop].add(number)
        for kind, seconds, origin, target, *only_for in zip(
            rules.column("transfer_type"),
            rules.column("min_transfer_time", lambda text: int(text or 0), "a number of seconds"),
            *map(rules.column, ["from_stop_id", "to_stop_id", *narrowing.split()]),
            strict=True,
        ):
            if kind in ("2", "3") and not any(only_for):
                for pair in product(platforms[origin], platforms[target]):
                    self.transfers[pair] = seconds if kind == "2" else NO_TRANSFER

    def _add_services(self, feed: Feed, trips: Table) -> list[Any]:
        """Each trip's service number, or None if it never runs in the chosen dates."""
        weekly = feed.table("calendar.txt", f"service_id start_date end_date {' '.join(WEEKDAYS)}", may_be_absent=True)
        changes = feed.table("calendar_dates.txt", "service_id date exception_type", may_be_absent=True)
        days: dict[str, set[int]] = defaultdict(set)
        for service, start, end, *runs in zip(
            weekly.column("service_id"),
            *(weekly.column(name, _ordinal, "a date as YYYYMMDD") for name in ("start_date", "end_date")),
            *(weekly.column(name, {"0": False, "1": True}.__getitem__, "0 or 1") for name in WEEKDAYS),
            strict=True,
        ):
            span = range(max(start, self.first), min(end, self.last) + 1)
            days[service].update(day for day in span if runs[date.fromordinal(day).weekday()])
        for service, day, added in zip(
            changes.column("service_id"),
            changes.column("date", _ordinal, "a date as YYYYMMDD"),
            changes.column("exception_type", {"1": True, "2": False}.__getitem__, "1 or 2"),
            strict=True,
        ):
            if not added:
                days[service].discard(day)
            elif self.first <= day <= self.last:
                days[service].add(int(day))
        if not len(weekly) + len(changes):
            raise InputError(f"{feed.path}: neither calendar.txt nor calendar_dates.txt has rows. GTFS needs one.")
        numbers = {service: _number(self.services, frozenset(run)) for service, run in days.items() if run}
        if not numbers:
            raise InputError(f"{feed.path}: nothing runs on the chosen dates. Widen --start and --end.")
        return [numbers.get(service) for service in trips.column("service_id")]

    def timetable(self, repeats_weekly: bool, credit: str) -> Timetable:
        if not self.trips:
            raise InputError("No trip in these feeds has both a service day and two stops. Check trips.txt.")
        first, service_days = self._service_days()
        if repeats_weekly and service_days.shape[1] != 7:
            raise InputError("A repeating timetable needs seven days. Give --start and --end, a week apart.")
        calls = _rows(b"".join(pattern.calls for pattern in self.patterns), 3)
        gaps = _rows(b"".join(timing for _, timing in self.profiles), 2)
        trip_profile, trip_start, trip_service = np.array(sorted(self.trips), dtype=np.int32).T
        return Timetable(
            timezone=self.timezone,
            credit=credit,
            first_day=first.isoformat(),
            repeats_weekly=repeats_weekly,
            service_days=service_days,
            stop_name=np.array([name for name, _, _ in self.stops]),
            stop_point=np.array([point for _, *point in self.stops]),
            transfers=np.array([(*pair, least) for pair, least in self.transfers.items()], dtype=int).reshape(-1, 3),
            pattern_route=np.array([pattern.route for pattern in self.patterns]),
            pattern_headsign=np.array([pattern.headsign for pattern in self.patterns]),
            pattern_vehicle=np.array([pattern.vehicle for pattern in self.patterns]),
            pattern_length=np.array([len(_rows(pattern.calls, 3)) for pattern in self.patterns]),
            call_stop=calls[:, 0],
            call_boards=calls[:, 1].astype(bool),
            call_alights=calls[:, 2].astype(bool),
            profile_pattern=np.array([pattern for pattern, _ in self.profiles]),
            ride_seconds=gaps[:, 0],
            dwell_seconds=gaps[:, 1],
            trip_profile=trip_profile,
            trip_start=trip_start,
            trip_service=trip_service,
        )

    def _service_days(self) -> tuple[date, Flags]:
        first, last = min(map(min, self.services)), max(map(max, self.services))
        if self.first and self.last - self.first == 6:  # a chosen week keeps its idle days
            first, last = self.first, self.last
        runs = np.zeros((len(self.services), last - first + 1), dtype=bool)
        for days, service in self.services.items():
            runs[service, [day - first for day in days]] = True
        return date.fromordinal(first), runs


def _timings(table: Table, order: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """Each call's arrival, and its (ride, dwell) seconds. Calls without a time are spaced evenly."""
    arrivals, departures = (
        table.column(name, _seconds, "a time as HH:MM:SS")[order] for name in ("arrival_time", "departure_time")
    )
    arrivals = np.where(arrivals == BLANK, departures, arrivals)
    departures = np.where(departures == BLANK, arrivals, departures)
    ends = np.concatenate([bounds[:-1], bounds[1:] - 1])
    if (untimed := ends[arrivals[ends] == BLANK]).size:
        raise table.fault(order[untimed[0]], "a trip's first and last stops need a time")
    blank, timed = np.flatnonzero(arrivals == BLANK), np.flatnonzero(arrivals != BLANK)
    following = np.searchsorted(timed, blank)
    before, after = timed[following - 1], timed[following]
    between = departures[before] + (arrivals[after] - departures[before]) * (blank - before) // (after - before)
    arrivals[blank] = departures[blank] = between

    rides = arrivals - np.roll(departures, 1)
    rides[bounds[:-1]] = 0
    gaps = np.column_stack([rides, departures - arrivals]).astype(np.int32)
    if (backwards := np.flatnonzero((gaps < 0).any(axis=1))).size:
        raise table.fault(order[backwards[0]], "time runs backwards (after midnight, GTFS goes on from 24:00:00)")
    return arrivals, gaps


def _routes(feed: Feed, trips: Table) -> list[tuple[str, int]]:
    """The name and vehicle of each trip's route."""
    routes = feed.table("routes.txt", "route_id route_type", "route_short_name route_long_name")
    names = zip(*map(routes.column, ["route_short_name", "route_long_name", "route_id"]), strict=True)
    vehicles = routes.column("route_type", _vehicle, "a GTFS route type")
    known = [(short or long or key, int(vehicle)) for (short, long, key), vehicle in zip(names, vehicles, strict=True)]
    return [known[row] for row in trips.references("route_id", routes.rows_by("route_id"), "routes.txt")]


def _frequencies(feed: Feed, trip_rows: dict[str, int]) -> dict[int, list[int]]:
    """The first departures of each trip that is a template for many."""
    table = feed.table("frequencies.txt", "trip_id start_time end_time headway_secs", may_be_absent=True)
    departures: dict[int, list[int]] = defaultdict(list)
    for row, (trip, start, end, headway) in enumerate(
        zip(
            table.references("trip_id", trip_rows, "trips.txt"),
            *(table.column(name, _seconds, "a time as HH:MM:SS") for name in ("start_time", "end_time")),
            table.column("headway_secs", int, "a number of seconds"),
            strict=True,
        )
    ):
        if headway <= 0 or BLANK in (start, end):
            raise table.fault(row, "a frequency needs a start, an end and a headway above zero")
        departures[trip].extend(range(start, end, headway))
    return departures


def _vehicle(route_type: str) -> int:
    """Basic and extended route types. Whatever is not a bus, a metro or a boat counts as a train."""
    kind = int(route_type)
    if kind in (3, 11) or kind // 100 in (2, 7, 8, 15):
        return VEHICLES.index("bus")
    if kind == 1 or kind // 100 in (4, 5, 6):
        return VEHICLES.index("subway")
    return VEHICLES.index("ferry" if kind == 4 or kind // 100 in (10, 12) else "train")


def _seconds(text: str) -> int:
    if not text:
        return BLANK
    hours, minutes, seconds = map(int, (text if text.count(":") == 2 else f"{text}:00").split(":"))
    if not (0 <= hours < 24 * 7 and 0 <= minutes < 60 and 0 <= seconds < 60):
        raise ValueError(text)
    return 3600 * hours + 60 * minutes + seconds


def _degrees(text: str, limit: int) -> float:
    if not abs(value := float(text)) <= limit:
        raise ValueError(text)
    return value


def _ordinal(text: str) -> int:
    return date.fromisoformat(text).toordinal()


def _offsets(zone: str) -> list[object]:
    """Winter and summer offsets, so that America/New_York and US/Eastern are one zone."""
    return [ZoneInfo(zone).utcoffset(datetime(date.today().year, month, 1)) for month in (1, 7)]


def _number(numbers: dict[Key, int], key: Key) -> int:
    return numbers.setdefault(key, len(numbers))


def _rows(data: bytes, width: int) -> NDArray[np.int32]:
    return np.frombuffer(data, dtype=np.int32).reshape(-1, width)
