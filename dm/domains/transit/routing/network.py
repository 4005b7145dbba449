"""Lines laid out for RAPTOR, forwards or mirrored in time.

A *slot* is one call of a line. In a mirrored network every time is negated and every line runs backwards, so the
search for an earliest arrival finds a latest departure.
"""

import numpy as np

from dm.domains.transit.ragged import Flags, Groups, Ints, only, ranges, starts
from dm.domains.transit.routing.lines import OUT_OF_REACH, Lines
from dm.domains.transit.timetable import Timetable

PERIOD = 1024  # seconds


class Network:
    """The lines of some days as flat arrays, indexed by slot and by trip."""

    def __init__(self, table: Timetable, lines: Lines, mirrored: bool) -> None:
        step = -1 if mirrored else 1
        calls = ranges(table.pattern_first[lines.pattern], table.pattern_length[lines.pattern])[::step]
        pattern, trip_count = lines.pattern[::step], lines.trip_count[::step]
        length = table.pattern_length[pattern]

        self.line_pattern, self._line_vehicle = pattern, table.pattern_vehicle[pattern]
        self.slot_line = np.repeat(np.arange(len(length)), length)
        self.slot_stop = table.call_stop[calls].astype(np.intp)
        self.slot_position = ranges(np.zeros_like(length), length)  # in its line
        self.slot_last = np.repeat(length.cumsum() - 1, length)  # of its line
        self.slot_boards, self.slot_alights = (table.call_boards[calls], table.call_alights[calls])[::step]

        start, arrives, departs = lines.trip_start, table.arrives, table.departs
        first_call = table.profile_first[:-1]
        if mirrored:  # a trip then starts at its end
            duration = departs[table.profile_first[1:] - 1]
            whole = duration.repeat(np.diff(table.profile_first))
            start, arrives, departs = -(start + duration[lines.trip_profile]), whole - departs, whole - arrives
            first_call = len(whole) - table.profile_first[1:]
        self.arrives, self.departs = arrives[::step], departs[::step]  # seconds after a trip's start
        self.trip_start, self.trip_profile = start[::step], lines.trip_profile[::step]
        self.trip_call = first_call.astype(np.int32)[self.trip_profile]  # into `arrives` and `departs`
        # No trip of the line leaves the slot longer after its start than this.
        self._slowest = table.by_call(np.maximum, departs)[calls].astype(np.int32)

        self._line_slowest = self._slowest[length.cumsum() - 1]
        self._first_trip = starts(trip_count)
        self._first_period, self._started = _trips_started(self.trip_start, trip_count)

        boardable = np.flatnonzero(self.slot_boards & (self.slot_last > np.arange(len(calls))))
        self._boardable = boardable[np.argsort(self.slot_stop[boardable], kind="stable")]
        self._at_stop = Groups(self.slot_stop[self._boardable], len(table.stop_name))

    def running(self, start: int, end: int, vehicle: int | None) -> Flags:
        """Flag the lines that are of that vehicle, and may have a trip under way between these times."""
        over = self._started_by(start - self._line_slowest, np.arange(len(self.line_pattern)))
        running: Flags = over < self._started[self._period(end + PERIOD)]
        return running if vehicle is None else running & (self._line_vehicle == vehicle)

    def boardable_at(self, stops: Ints, lines: Flags) -> Ints:
        """List in order the slots at `stops` where one may board one of `lines`."""
        slots = self._boardable[self._at_stop.rows(stops)[0]]
        slots = only(slots, lines[self.slot_line[slots]])
        slots.sort()
        return slots

    def departure(self, trips: Ints | int, positions: Ints) -> Ints:
        """Find when trips leave the calls at these positions in their lines."""
        times: Ints = self.trip_start[trips] + self.departs[self.trip_call[trips] + positions]
        return times

    def arrival(self, trip: int, slot: int) -> int:
        """Find when a trip reaches a slot."""
        since_start = self.arrives.item(self.trip_call.item(trip) + self.slot_position.item(slot))
        return int(self.trip_start.item(trip) + since_start)

    def first_trips(self, slots: Ints, ready: Ints) -> tuple[Ints, Ints]:
        """Find the first trip to leave each slot at `ready` or later, and when it leaves."""
        lines, positions = self.slot_line[slots], self.slot_position[slots]
        trips = self._first_trip[lines] + self._started_by(ready - self._slowest[slots], lines)
        # That guess assumed the slowest running and the start of the period, so it may be a few trips early.
        leaves = self.departure(trips, positions)
        early = (leaves < ready).nonzero()[0]
        while early.size:
            trips[early] = later = trips[early] + 1
            leaves[early] = times = self.departure(later, positions[early])
            early = only(early, times < ready[early])
        return trips, leaves

    def _started_by(self, times: Ints, lines: Ints) -> Ints:
        """How many trips each line had started when the period that holds its time began."""
        started: Ints = self._started.ravel()[self._period(times) * self._started.shape[1] + lines]
        return started

    def _period(self, times: Ints | int) -> Ints:
        period: Ints = np.minimum(np.maximum(times // PERIOD - self._first_period, 0), len(self._started) - 1)
        return period


def _trips_started(trip_start: Ints, trip_count: Ints) -> tuple[int, Ints]:
    """The first period, and (periods, lines): how many of the line's trips started before the period did."""
    real = trip_start[abs(trip_start) < OUT_OF_REACH // 2]
    first, last = real.min() // PERIOD, real.max() // PERIOD + 1
    period_starts = np.arange(first, last + 1, dtype=np.int32) * PERIOD
    started = np.empty((len(trip_count), len(period_starts)), dtype=np.min_scalar_type(-trip_count.max()))
    for line, times in enumerate(np.split(trip_start, trip_count.cumsum()[:-1])):
        started[line] = times.searchsorted(period_starts)
    return int(first), started.T.copy()
