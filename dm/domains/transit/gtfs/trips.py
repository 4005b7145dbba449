"""What runs, and when: trips.txt, routes.txt, stop_times.txt and frequencies.txt."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dm.domains.transit.gtfs.feed import BLANK, UNREADABLE, Feed, FeedTable, whole_number
from dm.domains.transit.ragged import Flags, Ints
from dm.domains.transit.timetable import VEHICLES
from dm.errors import InputError

DAY = 24 * 3600
MOST_REPEATS = 5_000_000  # trips that frequencies.txt stands for
FEW_TRIPS, FEW_OF_THEM = 2, 0.25  # more faulty trips than both, and it is the feed that is at fault
_A_TIME = "a time as HH:MM:SS"


class Calls(NamedTuple):
    """The rows of stop_times.txt, by trip and in order."""

    trip: Ints  # a row of trips.txt
    bounds: Ints  # where each trip's calls start, with the total last
    stop: Ints  # a row of stops.txt
    boards: Flags
    alights: Flags
    headsign: NDArray[np.object_]  # or nothing, for the trip's own
    arrival: Ints
    gaps: Ints  # (calls, 2): the seconds riding to the call, and waiting at it


class TripTable:
    """The rows of trips.txt, and which of them are left out for a fault."""

    def __init__(self, feed: Feed) -> None:
        self.table = feed.table("trips.txt", "trip_id route_id service_id", "trip_headsign block_id").distinct()
        self.rows = self.table.rows_by("trip_id")
        self.is_faulty = np.zeros(len(self.table), dtype=bool)
        is_shared = pd.Series(self.table.column("trip_id")).duplicated(keep=False).to_numpy()
        self.leave_out(self.table, is_shared, np.arange(len(self.table)), "two trips have this trip_id")

    def leave_out(self, table: FeedTable, is_wrong: Flags, trip: Ints, cause: str) -> None:
        """Leave out the `trip` of each wrong row of a table, with a note. Refuse the feed if that makes too many."""
        if not is_wrong.any():
            return
        faulty = np.unique(trip[is_wrong])
        self.is_faulty[faulty] = True
        count, total = int(self.is_faulty.sum()), len(self.table)
        if count == total or count > max(FEW_TRIPS, FEW_OF_THEM * total):
            raise table.fault(int(is_wrong.argmax()), f"{cause}; {count:,} of the {total:,} trips have faults")
        left_out = "the trip is" if len(faulty) == 1 else f"{len(faulty):,} of the {total:,} trips are"
        table.note(is_wrong, f"{cause}, so {left_out} left out")

    def numbers(self, table: FeedTable, trip: Ints, name: str, convert: Callable[[str], int], expected: str) -> Ints:
        """Convert a column, and leave out the `trip` of each row whose value is not as `expected`."""
        values = table.numbers(name, convert)
        if (is_wrong := values == UNREADABLE).any():
            text = table.column(name)[is_wrong.argmax()]
            self.leave_out(table, is_wrong, trip, f"{name} {text!r:.60} is not {expected}")
        return values

    def rows_in(self, table: FeedTable) -> tuple[FeedTable, Ints]:
        """Keep the rows of a table whose `trip_id` is known, and find each one's trip."""
        trip = table.column("trip_id", lambda key: self.rows.get(key, BLANK))
        return table.without(trip == BLANK, "its trip_id is not in trips.txt"), trip[trip != BLANK]


def read_calls(feed: Feed, trips: TripTable, stop_rows: dict[str, int]) -> Calls:
    """Read the calls of the trips that have no fault."""
    table = feed.table(
        "stop_times.txt",
        "trip_id stop_id stop_sequence arrival_time departure_time",
        "pickup_type drop_off_type stop_headsign start_pickup_drop_off_window",
    )
    table = table.without(table.column("start_pickup_drop_off_window", bool) != 0, "the stop is served on demand")
    table, trip = trips.rows_in(table)
    if not len(table):
        raise InputError(f"{table.name} has no rows for the trips of trips.txt, so there is nothing to import.")
    table, trip = _in_order(table, trip, trips)
    boards, alights = (
        trips.numbers(table, trip, name, lambda text: range(4).index(whole_number(text or "0")), "from 0 to 3") != 1
        for name in ("pickup_type", "drop_off_type")
    )
    stop = trips.numbers(table, trip, "stop_id", stop_rows.__getitem__, "in stops.txt")
    times = _times(table, trip, trips)
    is_timed = pd.Series(times[:, 0] != BLANK)
    is_within = (is_timed.groupby(trip).cummax() & is_timed[::-1].groupby(trip[::-1]).cummax().sort_index()).to_numpy()
    table.note(~is_within, "a trip's first and last stops need a time, so the calls beyond its timed ones are left out")
    kept = is_within & ~trips.is_faulty[trip]
    if not kept.any():
        raise InputError(f"{table.name}: every trip in it has a fault, or no times. Correct the feed.")
    bounds, headsign = _bounds(trip[kept]), table.column("stop_headsign")[kept]
    return Calls(trip[kept], bounds, stop[kept], boards[kept], alights[kept], headsign, *_timings(times[kept], bounds))


def read_routes(feed: Feed, trips: TripTable) -> list[tuple[str, int]]:
    """Read the name and vehicle of each trip's route."""
    routes = feed.table("routes.txt", "route_id route_type", "route_short_name route_long_name").unique("route_id")
    names = zip(*map(routes.column, ["route_short_name", "route_long_name", "route_id"]), strict=True)
    vehicles = routes.column("route_type", _vehicle, "a GTFS route type")
    known = [(short or long or key, int(vehicle)) for (short, long, key), vehicle in zip(names, vehicles, strict=True)]
    every_trip = np.arange(len(trips.table))
    route_row = routes.rows_by("route_id").__getitem__
    rows = trips.numbers(trips.table, every_trip, "route_id", route_row, "in routes.txt")
    return [("", 0) if row == UNREADABLE else known[row] for row in rows]


def read_frequencies(feed: Feed, trips: TripTable) -> dict[int, set[int]]:
    """Read the first departures of each trip that is a template for many."""
    table = feed.table("frequencies.txt", "trip_id start_time end_time headway_secs", may_be_absent=True)
    table, trip = trips.rows_in(table)
    starts, ends = (trips.numbers(table, trip, name, _seconds, _A_TIME) for name in ("start_time", "end_time"))
    headways = trips.numbers(table, trip, "headway_secs", whole_number, "a number of seconds")
    is_wrong = ((headways <= 0) | (starts == BLANK) | (ends < starts)) & ~trips.is_faulty[trip]
    trips.leave_out(table, is_wrong, trip, "a frequency needs a start, a later end and a headway above zero")
    rows = np.column_stack([trip, starts, ends, headways])[~trips.is_faulty[trip]].tolist()
    if sum((end - start) // headway for _, start, end, headway in rows) > MOST_REPEATS:
        raise InputError(f"{table.name} stands for over {MOST_REPEATS:,} trips. Check that headway_secs is in seconds.")
    departures: dict[int, set[int]] = defaultdict(set)
    for row, start, end, headway in rows:
        departures[row].update(range(start, end, headway))
    return departures


def _in_order(table: FeedTable, trip: Ints, trips: TripTable) -> tuple[FeedTable, Ints]:
    sequence = trips.numbers(
        table, trip, "stop_sequence", lambda text: range(2**62).index(whole_number(text)), "a whole number"
    )
    order = np.lexsort((sequence, trip))
    table, trip = table.only(order), trip[order]
    again = np.concatenate(([False], (np.diff(trip) == 0) & (np.diff(sequence[order]) == 0))) & ~trips.is_faulty[trip]
    rows, differs = np.flatnonzero(again), again.copy()
    differs[rows] = (table.only(rows).frame.to_numpy() != table.only(rows - 1).frame.to_numpy()).any(axis=1)
    trips.leave_out(table, differs, trip, "the trip already has another call with this stop_sequence")
    again &= ~differs
    return table.without(again, "the row repeats an earlier one"), trip[~again]


def _bounds(trip: Ints) -> Ints:
    return np.flatnonzero(np.diff(trip, prepend=-1, append=-1))


def _times(table: FeedTable, trip: Ints, trips: TripTable) -> Ints:
    """Read each call's (arrival, departure), or BLANK for both, with 00:05 after 23:55 read as 24:05."""
    names = ("arrival_time", "departure_time")
    times = np.column_stack([trips.numbers(table, trip, name, _seconds, _A_TIME) for name in names])
    times = np.where(times == BLANK, times[:, ::-1], times)

    timed = np.flatnonzero((times[:, 0] != BLANK) & ~trips.is_faulty[trip])
    bounds, steps = _bounds(trip[timed]), np.diff(times[timed].ravel(), prepend=0)
    steps[2 * bounds[:-1]] = 0
    if (steps < 0).any():
        table, wraps = table.only(timed), (steps < -DAY / 2) & (steps >= -DAY)
        backwards = (steps < 0) & ~wraps
        trips.leave_out(table, backwards[::2] | backwards[1::2], trip[timed], "time runs backwards")
        table.note(wraps[::2] | wraps[1::2], "the clock starts again at midnight, so it is read as 24:00 on")
        days = np.cumsum(wraps.astype(int))
        days -= np.repeat(days[2 * bounds[:-1]], 2 * np.diff(bounds))
        times[timed] += DAY * days.reshape(-1, 2)
    return times


def _timings(times: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """Work out each call's arrival and its gaps. Calls without a time are spaced evenly."""
    arrivals, departures = times.T
    blank, timed = np.flatnonzero(arrivals == BLANK), np.flatnonzero(arrivals != BLANK)
    following = np.searchsorted(timed, blank)
    before, after = timed[following - 1], timed[following]
    between = departures[before] + (arrivals[after] - departures[before]) * (blank - before) // (after - before)
    arrivals[blank] = departures[blank] = between

    rides = arrivals - np.roll(departures, 1)
    rides[bounds[:-1]] = 0
    return arrivals, np.column_stack([rides, departures - arrivals]).astype(np.int32)


def _vehicle(route_type: str) -> int:
    """Basic and extended route types. Whatever is not a bus, a metro or a boat counts as a train."""
    kind = range(1800).index(whole_number(route_type))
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
