"""What runs, and when: routes.txt, stop_times.txt and frequencies.txt."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dm.domains.transit.gtfs.feed import BLANK, Feed, FeedTable, whole_number
from dm.domains.transit.ragged import Flags, Ints
from dm.domains.transit.timetable import VEHICLES
from dm.errors import InputError

DAY = 24 * 3600
MOST_REPEATS = 5_000_000  # trips that frequencies.txt stands for
_A_TIME = "a time as HH:MM:SS"


class Calls(NamedTuple):
    """The rows of stop_times.txt, by trip and in order."""

    trip: Ints  # a row of trips.txt
    bounds: Ints  # where each trip's calls start, with the total last
    stop: Ints  # a row of stops.txt
    boards: Flags
    alights: Flags
    arrival: Ints
    gaps: Ints  # (calls, 2): the seconds riding to the call, and waiting at it


def read_calls(feed: Feed, trip_rows: dict[str, int], stop_rows: dict[str, int]) -> Calls:
    table = feed.table(
        "stop_times.txt",
        "trip_id stop_id stop_sequence arrival_time departure_time",
        "pickup_type drop_off_type start_pickup_drop_off_window",
    )
    table = table.without(table.column("start_pickup_drop_off_window", bool) != 0, "the stop is served on demand")
    trip = table.column("trip_id", lambda key: trip_rows.get(key, BLANK))
    table, trip = table.without(trip == BLANK, "its trip_id is not in trips.txt"), trip[trip != BLANK]
    if not len(table):
        raise InputError(f"{table.name} has no rows for the trips of trips.txt, so there is nothing to import.")
    table, trip = _in_order(table, trip)
    bounds = np.flatnonzero(np.diff(trip, prepend=-1, append=-1))
    boards, alights = (
        table.column(name, lambda text: range(4).index(whole_number(text or "0")) != 1, "from 0 to 3")
        for name in ("pickup_type", "drop_off_type")
    )
    stop = table.references("stop_id", stop_rows, "stops.txt")
    return Calls(trip, bounds, stop, boards, alights, *_timings(table, bounds))


def read_routes(feed: Feed, trips: FeedTable) -> list[tuple[str, int]]:
    """The name and vehicle of each trip's route."""
    routes = feed.table("routes.txt", "route_id route_type", "route_short_name route_long_name").unique("route_id")
    names = zip(*map(routes.column, ["route_short_name", "route_long_name", "route_id"]), strict=True)
    vehicles = routes.column("route_type", _vehicle, "a GTFS route type")
    known = [(short or long or key, int(vehicle)) for (short, long, key), vehicle in zip(names, vehicles, strict=True)]
    return [known[row] for row in trips.references("route_id", routes.rows_by("route_id"), "routes.txt")]


def read_frequencies(feed: Feed, trip_rows: dict[str, int]) -> dict[int, set[int]]:
    """The first departures of each trip that is a template for many."""
    table = feed.table("frequencies.txt", "trip_id start_time end_time headway_secs", may_be_absent=True)
    table = table.without(table.column("trip_id", trip_rows.__contains__) == 0, "its trip_id is not in trips.txt")
    departures: dict[int, set[int]] = defaultdict(set)
    trips = table.references("trip_id", trip_rows, "trips.txt")
    starts, ends = (table.column(name, _seconds, _A_TIME) for name in ("start_time", "end_time"))
    headways = table.column("headway_secs", whole_number, "a number of seconds")
    if (wrong := np.flatnonzero((headways <= 0) | (starts == BLANK) | (ends < starts))).size:
        raise table.fault(wrong[0], "a frequency needs a start, a later end and a headway above zero")
    if ((ends - starts) // headways).sum() > MOST_REPEATS:
        raise InputError(f"{table.name} stands for over {MOST_REPEATS:,} trips. Check that headway_secs is in seconds.")
    for trip, start, end, headway in zip(trips, starts, ends, headways, strict=True):
        departures[trip].update(range(start, end, headway))
    return departures


def _in_order(table: FeedTable, trip: Ints) -> tuple[FeedTable, Ints]:
    sequence = table.column("stop_sequence", lambda text: range(2**62).index(whole_number(text)), "a whole number")
    order = np.lexsort((sequence, trip))
    table, trip = table.only(order), trip[order]
    again = np.concatenate(([False], (np.diff(trip) == 0) & (np.diff(sequence[order]) == 0)))
    rows = np.flatnonzero(again)
    differ = (table.only(rows).frame.to_numpy() != table.only(rows - 1).frame.to_numpy()).any(axis=1)
    if differ.any():
        raise table.fault(rows[differ][0], "the trip already has another call with this stop_sequence")
    return table.without(again, "the row repeats an earlier one"), trip[~again]


def _timings(table: FeedTable, bounds: Ints) -> tuple[Ints, Ints]:
    """Each call's arrival and its gaps. Calls without a time are spaced evenly."""
    times = np.column_stack([table.column(name, _seconds, _A_TIME) for name in ("arrival_time", "departure_time")])
    times = np.where(times == BLANK, times[:, ::-1], times)
    is_timed = times[:, 0] != BLANK
    ends = np.concatenate([bounds[:-1], bounds[1:] - 1])
    if (untimed := ends[~is_timed[ends]]).size:
        raise table.fault(untimed[0], "a trip's first and last stops need a time")
    blank, timed = np.flatnonzero(~is_timed), np.flatnonzero(is_timed)
    times[timed] = _unwrapped(table, times[timed], timed, np.searchsorted(timed, bounds))
    arrivals, departures = times.T
    following = np.searchsorted(timed, blank)
    before, after = timed[following - 1], timed[following]
    between = departures[before] + (arrivals[after] - departures[before]) * (blank - before) // (after - before)
    arrivals[blank] = departures[blank] = between

    rides = arrivals - np.roll(departures, 1)
    rides[bounds[:-1]] = 0
    return arrivals, np.column_stack([rides, departures - arrivals]).astype(np.int32)


def _unwrapped(table: FeedTable, times: Ints, rows: Ints, bounds: Ints) -> Ints:
    """The (arrival, departure) of `rows`, with 00:05 after 23:55 read as 24:05."""
    steps = np.diff(times.ravel(), prepend=0)
    steps[2 * bounds[:-1]] = 0
    if not (steps < 0).any():
        return times
    wraps = (steps < -DAY / 2) & (steps >= -DAY)
    if (backwards := np.flatnonzero((steps < 0) & ~wraps)).size:
        raise table.fault(rows[backwards[0] // 2], "time runs backwards")
    table.only(rows).note(wraps[::2] | wraps[1::2], "the clock starts again at midnight, so it is read as 24:00 on")
    days = np.cumsum(wraps.astype(int))
    days -= np.repeat(days[2 * bounds[:-1]], 2 * np.diff(bounds))
    unwrapped: Ints = times + DAY * days.reshape(-1, 2)
    return unwrapped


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
