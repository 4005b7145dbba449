"""The trips of some days, sorted into *lines*: trips of one pattern, in order, that never overtake each other."""

from typing import NamedTuple

import numpy as np

from dm.domains.transit.ragged import Ints, ranges, starts
from dm.domains.transit.timetable import Timetable

ServiceDays = tuple[tuple[int, int], ...]  # each day's number, and the second at which it begins

LINE_STRIDE = 2**24  # a trip's key is its line times this, plus its start
OUT_OF_REACH = LINE_STRIDE // 4  # seconds; further off than any real trip


class Lines(NamedTuple):
    """Trips by line. Each line begins and ends with one that is out of reach, so no search runs into the next."""

    pattern: Ints
    trip_count: Ints
    trip_profile: Ints
    trip_start: Ints


def lines_on(days: ServiceDays, table: Timetable) -> Lines:
    """Sort the trips that run on `days` into lines."""
    trip_pattern = table.profile_pattern[table.trip_profile].astype(np.int64)
    by_pattern = np.argsort(trip_pattern * LINE_STRIDE + table.trip_start, kind="stable")
    running = [(by_pattern[table.service_days[table.trip_service[by_pattern], day]], shift) for day, shift in days]
    profile = np.concatenate([table.trip_profile[trips] for trips, _ in running])
    key = np.concatenate([trip_pattern[trips] * LINE_STRIDE + table.trip_start[trips] + at for trips, at in running])
    profile, key = _in_order(profile, key)

    # Each trip that overtakes the one before moves to its pattern's next line, until none does.
    unsettled = np.arange(len(key))
    while (overtaking := unsettled[_overtakers(table, profile[unsettled], key[unsettled])]).size:
        key[overtaking] += len(table.pattern_length) * LINE_STRIDE
        patterns = table.profile_pattern[profile[unsettled]]
        unsettled = unsettled[np.isin(patterns, table.profile_pattern[profile[overtaking]], kind="table")]
        unsettled = unsettled[np.argsort(key[unsettled], kind="stable")]
    profile, key = _in_order(profile, key)

    first = np.flatnonzero(np.diff(key, prepend=-LINE_STRIDE, append=2**62) > 2 * OUT_OF_REACH)
    start = ((key + OUT_OF_REACH) % LINE_STRIDE - OUT_OF_REACH).astype(np.int32)
    ends, any_profile = first.repeat(2)[1:-1], profile[first[:-1]]
    return Lines(
        table.profile_pattern[any_profile],
        np.diff(first) + 2,
        np.insert(profile, ends, any_profile.repeat(2)),
        np.insert(start, ends, np.tile([-OUT_OF_REACH, OUT_OF_REACH], len(any_profile))),
    )


def _in_order(profile: Ints, key: Ints) -> tuple[Ints, Ints]:
    order = np.argsort(key, kind="stable")
    return profile[order], key[order]


def _overtakers(table: Timetable, profile: Ints, key: Ints) -> Ints:
    """Which trips get somewhere sooner than the one before them on their line."""
    headway, count = np.diff(key), len(table.profile_pattern)
    before = np.flatnonzero((headway < 2 * OUT_OF_REACH) & (np.diff(profile) != 0))
    pairs, pair = np.unique(profile[before].astype(np.int64) * count + profile[before + 1], return_inverse=True)
    length = table.pattern_length[table.profile_pattern[pairs // count]]
    ahead, behind = (ranges(table.profile_first[profiles], length) for profiles in np.divmod(pairs, count))
    gain = np.maximum(table.departs[ahead] - table.departs[behind], table.arrives[ahead] - table.arrives[behind])
    overtaking: Ints = before[np.maximum.reduceat(gain, starts(length)[:-1])[pair] > headway[before]] + 1
    return overtaking
