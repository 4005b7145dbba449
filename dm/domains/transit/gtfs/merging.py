"""From GTFS feeds to one timetable."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from dm.domains.transit.geography import Point
from dm.domains.transit.gtfs.calendars import service_days
from dm.domains.transit.gtfs.feed import BLANK, Feed, FeedTable, Note
from dm.domains.transit.gtfs.links import Days, FeedTrip, read_links, through_trips
from dm.domains.transit.gtfs.stops import Stop, between_stops, called_at, read_rules, read_stops, transfers
from dm.domains.transit.gtfs.trips import DAY, TripTable, read_calls, read_frequencies, read_routes
from dm.domains.transit.ragged import Flags, Ints, starts
from dm.domains.transit.routing.bounds import with_bounds
from dm.domains.transit.routing.footpaths import every_change
from dm.domains.transit.timetable import VEHICLES, Sign, Timetable, shortened
from dm.errors import InputError

Key = TypeVar("Key")

YEARS_AHEAD = 5  # some feeds run until the year 9999


def import_feeds(
    paths: Iterable[Path],
    first: date | None = None,
    last: date | None = None,
    *,
    repeats_weekly: bool = False,
    credit: str = "",
    encoding: str = "utf-8",
    note: Note = lambda _: None,
    progress: Callable[[str], None] = lambda _: None,
) -> Timetable:
    """Merge GTFS feeds, each a zip file or a folder, and return their timetable.

    It keeps the trips that run from `first` to `last`, or all of them. With `repeats_weekly`, those seven days stand
    for every week. Workers see the `credit`. `note` is told of each fault that was got round, and `progress` of each
    step.

        import_feeds([Path("feed.zip")], note=print).save(Path("city.npz"))
    """
    merged = _Merger(first, last)
    for feed in [Feed(path, encoding, note) for path in paths]:  # any that is too large is refused at once
        progress(f"Reading {feed.path}")
        merged.add(feed)
    progress("Preparing the router")
    timetable = with_bounds(merged.timetable(repeats_weekly, credit))
    week = timetable.fullest_week
    for path, days in merged.feed_days.items():
        if not days:
            note(f"{path}: nothing in it runs on the chosen dates.")
        elif days.isdisjoint(day.toordinal() for day in week):
            note(f"{path}: nothing in it runs in the week from {week[0]}, which tasks and bare weekdays use.")
        if days and not last and (end := date.fromordinal(max(days))) < date.today():
            note(
                f"{path}: the feed expired on {end}. It still works for its own dates, such as the week from {week[0]}."
            )
    return timetable


class _Pattern(NamedTuple):
    signs: tuple[tuple[int, Sign], ...]  # the first call's, and each that differs from the one before, by position
    vehicle: int
    calls: bytes  # int32 rows of (stop, boards, alights)


class _TimedTrip(NamedTuple):
    pattern: _Pattern
    gaps: bytes  # int32 rows of (ride, dwell)
    start: int


class _Merger:
    """Numbers each distinct stop, pattern, profile and service, so that ids of two feeds never meet."""

    def __init__(self, first: date | None, last: date | None) -> None:
        self.first = first.toordinal() if first else 0
        self.last = last.toordinal() if last else date.today().toordinal() + 366 * YEARS_AHEAD
        self.timezone = ""
        self.feed_days: dict[Path, set[int]] = {}
        self.stops: dict[Stop, int] = {}
        self.patterns: dict[_Pattern, int] = {}
        self.profiles: dict[tuple[int, bytes], int] = {}  # a pattern, and int32 rows of (ride, dwell)
        self.services: dict[frozenset[int], int] = {}
        self.trips: set[tuple[int, int, int]] = set()  # profile, start, service
        self.transfers: dict[tuple[int, int], int] = {}

    def add(self, feed: Feed) -> None:
        self._add_timezone(feed)
        stops = read_stops(feed)
        trips, rules = TripTable(feed), read_rules(feed)
        routes, repeats = read_routes(feed, trips), read_frequencies(feed, trips)
        calls = read_calls(feed, trips, stops.rows_by("stop_id"))
        services = self._add_services(feed, trips.table)
        headsigns = trips.table.column("trip_headsign")
        lengths = np.bincount(calls.trip, minlength=len(trips.table))
        trips.table.note((lengths < 2) & ~trips.is_faulty, "the trip has fewer than two stops, so it is left out")

        stop_number = self._add_stops(between_stops(rules, stops), stops, np.unique(calls.stop))
        rows = np.column_stack([stop_number[calls.stop], calls.boards, calls.alights]).astype(np.int32)
        scheduled: dict[int, _TimedTrip] = {}
        for (begin, end), row in zip(pairwise(calls.bounds), calls.trip[calls.bounds[:-1]].tolist(), strict=True):
            if services[row] == BLANK or lengths[row] < 2:
                continue
            route, vehicle = routes[row]
            signs = _signs(route, headsigns[row], calls.headsign[begin : end - 1].tolist())
            pattern = _Pattern(signs, vehicle, rows[begin:end].tobytes())
            trip = _TimedTrip(pattern, calls.gaps[begin:end].tobytes(), int(calls.arrival[begin]))
            if row in repeats:
                self._add_trips(trip, [leaves - calls.gaps[begin, 1] for leaves in repeats[row]], services[row])
            else:
                self._add_trips(trip, [trip.start], services[row])
                scheduled[row] = trip
        if scheduled and (len(rules) or trips.table.column("block_id", bool).any()):
            self._add_through_trips(scheduled, trips, services, rules)

    def _add_trips(self, trip: _TimedTrip, start_times: Iterable[int], service: int) -> None:
        profile = _number(self.profiles, (_number(self.patterns, trip.pattern), trip.gaps))
        self.trips.update((profile, start, service) for start in start_times)

    def _add_through_trips(
        self, scheduled: dict[int, _TimedTrip], trips: TripTable, services: Ints, rules: FeedTable
    ) -> None:
        """Add one more trip for each run of in-seat transfers, so that the router needs to know nothing of them."""
        calendar = range(min(map(min, self.services)), max(map(max, self.services)) + 1)
        days_of = [sum(1 << (day - calendar.start) for day in days) for days in self.services]
        offsets = [ZoneInfo(self.timezone).utcoffset(datetime.fromordinal(day).replace(hour=12)) for day in calendar]
        full_days = sum(1 << at for at, (today, tomorrow) in enumerate(pairwise(offsets)) if today == tomorrow)
        points, blocks = [stop.point for stop in self.stops], trips.table.column("block_id")

        @cache
        def points_of(calls: bytes) -> list[Point]:
            return [points[stop] for stop in _rows(calls, 3)[:, 0]]

        @cache
        def service_on(days: Days) -> int:
            return _number(self.services, frozenset(day for at, day in enumerate(calendar) if days >> at & 1))

        linkable = {
            row: FeedTrip(
                points_of(trip.pattern.calls),
                *_span(trip),
                days_of[services[row]],
                trip.pattern.vehicle,
                blocks[row],
            )
            for row, trip in scheduled.items()
        }
        for parts, days in through_trips(read_links(rules, trips.rows, linkable, full_days), linkable):
            trip = _joined([scheduled[row]._replace(start=scheduled[row].start + DAY * later) for row, later in parts])
            self._add_trips(trip, [trip.start], service_on(days))

    def _add_timezone(self, feed: Feed) -> None:
        agency = feed.table("agency.txt", "agency_timezone")
        zones = agency.column("agency_timezone", lambda name: ZoneInfo(name).key, "an IANA time zone")
        if not len(zones):
            raise InputError(f"{agency.name} has no rows. GTFS needs an agency, for its time zone.")
        self.timezone = self.timezone or str(zones[0])
        if _offsets(zones[0]) != _offsets(self.timezone):
            raise InputError(f"{agency.name} is in {zones[0]}, the others in {self.timezone}. Import it by itself.")

    def _add_stops(self, rules: FeedTable, stops: FeedTable, used: Ints) -> Ints:
        """Each row's stop number. Platforms with one name and position become one stop."""
        called = called_at(stops, used, rules)
        numbers = np.full(len(stops), BLANK)
        numbers[used] = [_number(self.stops, stop) for stop in called.values()]
        for here, there, seconds in transfers(rules, stops, called):
            self.transfers[self.stops[here], self.stops[there]] = seconds
        return numbers

    def _add_services(self, feed: Feed, trips: FeedTable) -> Ints:
        """Each trip's service number, or BLANK if it never runs in the chosen dates."""
        days = service_days(feed, self.first, self.last)
        trips.note(
            trips.column("service_id", days.__contains__) == 0, "its service_id is in no calendar, so it never runs"
        )
        used = set(trips.column("service_id"))
        running = {service: frozenset(run) for service, run in days.items() if run and service in used}
        self.feed_days[feed.path] = set().union(*running.values())
        numbers = {service: _number(self.services, run) for service, run in running.items()}
        return trips.column("service_id", lambda service: numbers.get(service, BLANK))

    def timetable(self, repeats_weekly: bool, credit: str) -> Timetable:
        if not self.services:
            feeds = ", ".join(map(str, self.feed_days))
            raise InputError(
                f"{feeds}: nothing runs on the chosen dates. Widen --start and --end, or check the calendar."
            )
        if not self.trips:
            raise InputError("No trip in these feeds has both a service day and two stops. Check trips.txt.")
        first, runs = self._service_days()
        if repeats_weekly and runs.shape[1] != 7:
            raise InputError("A repeating timetable needs seven days. Give --start and --end, a week apart.")
        calls = _rows(b"".join(pattern.calls for pattern in self.patterns), 3)
        gaps = _rows(b"".join(timing for _, timing in self.profiles), 2)
        trip_profile, trip_start, trip_service = np.array(sorted(self.trips), dtype=np.int32).T
        points = np.array([stop.point for stop in self.stops])
        rules = np.array([(*pair, least) for pair, least in self.transfers.items()], dtype=int).reshape(-1, 3)
        lengths = np.array([len(_rows(pattern.calls, 3)) for pattern in self.patterns])
        firsts = zip(starts(lengths).tolist(), self.patterns, strict=False)
        signs = {first + at: sign for first, pattern in firsts for at, sign in pattern.signs[1:]}
        return Timetable(
            timezone=self.timezone,
            credit=credit,
            first_day=first.isoformat(),
            repeats_weekly=repeats_weekly,
            service_days=runs,
            stop_name=np.array([stop.name for stop in self.stops]),
            stop_station=np.array([stop.station for stop in self.stops]),
            stop_point=points,
            changes=every_change(points, rules).astype(np.int32),
            pattern_route=np.array([pattern.signs[0][1].route for pattern in self.patterns]),
            pattern_headsign=np.array([pattern.signs[0][1].headsign for pattern in self.patterns]),
            pattern_vehicle=np.array([pattern.vehicle for pattern in self.patterns]),
            pattern_length=lengths,
            call_stop=calls[:, 0],
            call_boards=calls[:, 1].astype(bool),
            call_alights=calls[:, 2].astype(bool),
            sign_call=np.array(list(signs), dtype=int),
            sign_route=np.array([sign.route for sign in signs.values()], dtype=str),
            sign_headsign=np.array([sign.headsign for sign in signs.values()], dtype=str),
            sign_in_seat=np.array([sign.in_seat for sign in signs.values()], dtype=bool),
            profile_pattern=np.array([pattern for pattern, _ in self.profiles]),
            ride_seconds=shortened(gaps[:, 0]),
            dwell_seconds=shortened(gaps[:, 1]),
            trip_profile=trip_profile,
            trip_start=trip_start,
            trip_service=trip_service,
            transfer_penalty=0,  # with one zone and bounds of nothing, until `with_bounds`
            stop_zone=np.zeros(len(self.stops), dtype=int),
            zone_minutes=np.zeros((len(VEHICLES) + 1, 1, 1), dtype=np.uint8),
        )

    def _service_days(self) -> tuple[date, Flags]:
        first, last = min(map(min, self.services)), max(map(max, self.services))
        if self.first and self.last - self.first == 6:  # a chosen week keeps its idle days
            first, last = self.first, self.last
        runs = np.zeros((len(self.services), last - first + 1), dtype=bool)
        for days, service in self.services.items():
            runs[service, [day - first for day in days]] = True
        return date.fromordinal(first), runs


def _signs(route: str, trip_headsign: str, stop_headsigns: list[str]) -> tuple[tuple[int, Sign], ...]:
    """List where a trip's sign changes. A `stop_headsign` holds for its own call only."""
    shown = [headsign or trip_headsign for headsign in stop_headsigns] if any(stop_headsigns) else [trip_headsign]
    return tuple((at, Sign(route, text)) for at, text in enumerate(shown) if not at or text != shown[at - 1])


def _span(trip: _TimedTrip) -> tuple[int, int]:
    """Find when a trip leaves its first stop, and when it reaches its last."""
    gaps = np.frombuffer(trip.gaps, dtype=np.int32)
    return trip.start + gaps.item(1), trip.start + int(gaps[:-1].sum())


def _joined(parts: list[_TimedTrip]) -> _TimedTrip:
    """Make one trip of several. It takes riders on only in the first, and sets them down only after that."""
    calls = np.concatenate([_rows(part.pattern.calls, 3) for part in parts])
    gaps = np.concatenate([_rows(part.gaps, 2) for part in parts])
    firsts = starts(np.array([len(_rows(part.gaps, 2)) for part in parts]))[:-1].tolist()
    signs = list(parts[0].pattern.signs)
    for first, (before, part) in zip(firsts[1:], pairwise(parts), strict=True):
        gaps[first - 1, 1], gaps[first] = 0, (0, _span(part)[0] - _span(before)[1])
        signs += [(first + at, sign._replace(in_seat=not at)) for at, sign in part.pattern.signs]
    calls[firsts[1] - 1 :, 1] = calls[: firsts[1], 2] = calls[firsts, 2] = False
    return _TimedTrip(_Pattern(tuple(signs), parts[0].pattern.vehicle, calls.tobytes()), gaps.tobytes(), parts[0].start)


def _offsets(zone: str) -> list[object]:
    """Winter and summer offsets, so that America/New_York and US/Eastern are one zone."""
    return [ZoneInfo(zone).utcoffset(datetime(date.today().year, month, 1)) for month in (1, 7)]


def _number(numbers: dict[Key, int], key: Key) -> int:
    return numbers.setdefault(key, len(numbers))


def _rows(data: bytes, width: int) -> NDArray[np.int32]:
    return np.frombuffer(data, dtype=np.int32).reshape(-1, width)
