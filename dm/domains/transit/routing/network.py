"""The trips around one date, laid out for RAPTOR, forwards or mirrored in time.

A *line* is a pattern's trips that never overtake each other, in order. A *slot* is one call of a line.
Times are seconds from the date's origin. In a mirrored network every time is negated and every line runs
backwards, so the search for an earliest arrival finds a latest departure.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dm.domains.transit.ragged import Flags, Ints, ranges, starts
from dm.domains.transit.timetable import Timetable

ServiceDays = tuple[tuple[int, int], ...]  # each day's number, and its origin less the date's

LINE_STRIDE = 2**22  # longer than any stretch of time in a network


@dataclass(frozen=True, eq=False)
class Network:
    line_pattern: Ints
    line_first_trip: Ints
    line_first_slot: Ints
    trip_start: Ints
    trip_offsets: Ints  # where the trip's calls start in `arrives` and `departs`
    slot_stop: Ints
    slot_boards: Flags
    slot_alights: Flags
    slot_slowest: Ints  # no trip of the line leaves the slot longer after its start than this
    arrives: Ints
    departs: Ints

    @cached_property
    def slot_line(self) -> Ints:
        return np.repeat(np.arange(len(self.line_pattern)), np.diff(self.line_first_slot))

    @cached_property
    def slot_position(self) -> Ints:
        return (np.arange(len(self.slot_stop)) - self.line_first_slot[self.slot_line]).astype(np.int32)

    @cached_property
    def slot_first_trip(self) -> Ints:
        return self.line_first_trip[self.slot_line].astype(np.int32)

    @cached_property
    def slot_no_trip(self) -> Ints:
        """One past the last trip of each slot's line."""
        return self.line_first_trip[self.slot_line + 1].astype(np.int32)

    @cached_property
    def _trip_keys(self) -> Ints:
        lines = np.arange(len(self.line_pattern))
        return np.repeat(lines * LINE_STRIDE, np.diff(self.line_first_trip)) + self.trip_start

    def arrival(self, trips: Ints, slots: Ints) -> Ints:
        return self._at(self.arrives, trips, slots)

    def departure(self, trips: Ints, slots: Ints) -> Ints:
        return self._at(self.departs, trips, slots)

    def _at(self, seconds: Ints, trips: Ints, slots: Ints) -> Ints:
        calls = self.trip_offsets.take(trips) + self.slot_position.take(slots)
        times: Ints = self.trip_start.take(trips) + seconds.take(calls)
        return times

    def first_trips(self, slots: Ints, ready: Ints) -> Ints:
        """The first trip to leave each slot at `ready` or later. Each must have one."""
        earliest_start = self.slot_line.take(slots) * LINE_STRIDE + (ready - self.slot_slowest.take(slots))
        trips = np.searchsorted(self._trip_keys, earliest_start)
        # That guess assumed the slowest running, so it may be a few trips early.
        early = np.flatnonzero(self.departure(trips, slots) < ready)
        while early.size:
            trips[early] += 1
            early = early[self.departure(trips.take(early), slots.take(early)) < ready.take(early)]
        return trips


class Networks:
    """Builds a timetable's networks, which share its (large) arrays of call times."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable

    def build(self, days: ServiceDays, mirrored: bool) -> Network:
        table = self.timetable
        line, profile, start = self._lines(days)
        first_trip = np.flatnonzero(np.diff(line, prepend=-1, append=-1))
        pattern = table.profile_pattern[profile[first_trip[:-1]]]
        length = table.pattern_length[pattern]
        calls = ranges(table.pattern_first[pattern], length)
        first_slot = starts(length)
        arrives, departs, slowest = self._mirrored_times if mirrored else self._times
        boards, alights, offsets = table.call_boards, table.call_alights, table.profile_first[profile]
        if mirrored:
            offsets = len(arrives) - table.profile_first[profile + 1]
            start, offsets, pattern, calls = -start[::-1], offsets[::-1], pattern[::-1], calls[::-1]
            first_trip, first_slot = len(start) - first_trip[::-1], len(calls) - first_slot[::-1]
            boards, alights = alights, boards
        return Network(
            line_pattern=pattern,
            line_first_trip=first_trip,
            line_first_slot=first_slot,
            trip_start=start.astype(np.int32),
            trip_offsets=offsets.astype(np.int32),
            slot_stop=table.call_stop[calls].astype(np.intp),
            slot_boards=boards[calls],
            slot_alights=alights[calls],
            slot_slowest=slowest[calls],
            arrives=arrives,
            departs=departs,
        )

    @cached_property
    def _times(self) -> tuple[Ints, Ints, Ints]:
        return self.timetable.arrives, self.timetable.departs, self._largest_by_call(self.timetable.departs)

    @cached_property
    def _mirrored_times(self) -> tuple[Ints, Ints, Ints]:
        table = self.timetable
        return -table.departs[::-1], -table.arrives[::-1], self._largest_by_call(-table.arrives)

    def _largest_by_call(self, seconds: Ints) -> Ints:
        table = self.timetable
        calls = ranges(table.pattern_first[table.profile_pattern], np.diff(table.profile_first))
        largest = np.full(len(table.call_stop), -LINE_STRIDE, dtype=np.int32)
        np.maximum.at(largest, calls, seconds)
        return largest

    def _lines(self, days: ServiceDays) -> tuple[Ints, Ints, Ints]:
        """The line, profile and start of every trip on `days`, sorted by line and start."""
        table = self.timetable
        running = [(np.flatnonzero(table.service_days[table.trip_service, day]), shift) for day, shift in days]
        profile = np.concatenate([table.trip_profile[trips] for trips, _ in running])
        start = np.concatenate([table.trip_start[trips] + shift for trips, shift in running])
        pattern = table.profile_pattern[profile]
        order = np.argsort(pattern * LINE_STRIDE + start, kind="stable")
        profile, start, line = profile[order], start[order], pattern[order]

        # Each trip that overtakes the one before moves to the pattern's next line, until none does.
        unsettled = np.arange(len(line))
        while unsettled.size:
            unsettled = unsettled[np.argsort(line[unsettled], kind="stable")]
            overtaking = unsettled[self._overtakers(line[unsettled], profile[unsettled], start[unsettled])]
            split = np.concatenate([line[overtaking], line[overtaking] + len(table.pattern_length)])
            line[overtaking] += len(table.pattern_length)
            unsettled = np.flatnonzero(np.isin(line, split))
        order = np.argsort(line, kind="stable")
        return line[order], profile[order], start[order]

    def _overtakers(self, line: Ints, profile: Ints, start: Ints) -> Ints:
        """Which trips get somewhere sooner than the one before them on their line."""
        table = self.timetable
        later = 1 + np.flatnonzero((np.diff(line) == 0) & (np.diff(profile) != 0))
        length = table.pattern_length[table.profile_pattern[profile[later]]]
        ahead, behind = (ranges(table.profile_first[profile[trips]], length) for trips in (later - 1, later))
        gain = np.maximum(table.departs[ahead] - table.departs[behind], table.arrives[ahead] - table.arrives[behind])
        return later[np.maximum.reduceat(gain, starts(length)[:-1]) > start[later] - start[later - 1]]
