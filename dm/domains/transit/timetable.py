"""The compact timetable: every trip of one or more GTFS feeds, in a few flat arrays."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from dm.domains.transit.geography import cartesian
from dm.domains.transit.ragged import Flags, Floats, Ints, ranges, starts
from dm.domains.transit.shipped import DATA
from dm.errors import InputError
from dm.files import MB, read_bytes, write_whole
from dm.files.archives import pack, unpack

FORMAT_VERSION = 2
NEW_YORK = DATA / "new-york.npz"
VEHICLES = ("bus", "subway", "train", "ferry")
LARGEST_FILE = 200 * MB
LARGEST_UNZIPPED = 1024 * MB
_NEW_IN_VERSION_2 = {"sign_call": int, "sign_route": str, "sign_headsign": str, "sign_in_seat": bool}


class Sign(NamedTuple):
    """What a vehicle shows as it leaves a stop."""

    route: str
    headsign: str
    in_seat: bool = False  # it starts another trip here, with its riders still aboard


@dataclass(frozen=True, eq=False)
class Timetable:
    """The stops, trips and service days of one or more feeds.

    A *pattern* is a route's list of *calls* at stops. A *profile* is one way of timing a pattern, in seconds after its
    start. A *trip* is a profile, a start time, and the service that says on which days.
    """

    timezone: str
    credit: str
    first_day: str
    repeats_weekly: bool
    service_days: Flags  # (services, days from first_day)

    stop_name: NDArray[np.str_]
    stop_station: NDArray[np.str_]  # the name of the parent station, or nothing
    stop_point: Floats  # (stops, 2)
    changes: Ints  # (3, ways to change vehicles): from stop, to stop, least seconds

    pattern_route: NDArray[np.str_]
    pattern_headsign: NDArray[np.str_]
    pattern_vehicle: Ints  # into VEHICLES
    pattern_length: Ints
    call_stop: Ints
    call_boards: Flags
    call_alights: Flags

    # The calls, in order, at which a pattern's `Sign` changes.
    sign_call: Ints
    sign_route: NDArray[np.str_]
    sign_headsign: NDArray[np.str_]
    sign_in_seat: Flags

    # Profiles are stored as gaps, which compress far better than running totals.
    profile_pattern: Ints
    ride_seconds: Ints  # since leaving the call before
    dwell_seconds: Ints

    trip_profile: Ints
    trip_start: Ints  # seconds into the service day; may pass 24 hours
    trip_service: Ints

    # What `routing.bounds` works out from all the above.
    transfer_penalty: int  # the seconds that one more ride has to save
    stop_zone: Ints
    zone_minutes: NDArray[np.uint8]  # (VEHICLES and then any, zones, zones): no journey between them costs less

    @classmethod
    def load(cls, path: Path = NEW_YORK) -> "Timetable":
        """Read a file that `save` wrote, in this release or an earlier one."""
        remedy = "Make one with `crowdstage timetable import FEED.zip --out FILE`."
        arrays = unpack("timetable", FORMAT_VERSION, read_bytes(path, LARGEST_FILE), path, remedy, LARGEST_UNZIPPED)
        if arrays.keys().isdisjoint(_NEW_IN_VERSION_2):
            arrays = {name: np.array([], dtype=kind) for name, kind in _NEW_IN_VERSION_2.items()} | dict(arrays)
        if arrays.keys() != {field.name for field in fields(cls)}:
            raise InputError(f"{path}: not a whole timetable. {remedy}")
        values: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        return cls(**values)

    def save(self, path: Path) -> None:
        """Write the timetable to a file, whole or not at all."""
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        if sum(array.nbytes for array in arrays.values()) > LARGEST_UNZIPPED - MB or (
            len(data := pack("timetable", FORMAT_VERSION, arrays, zipfile.ZIP_DEFLATED)) > LARGEST_FILE
        ):
            raise InputError(f"{path} would be too large to read again. Import fewer feeds, or fewer dates.")
        write_whole(path, data)

    @cached_property
    def stop_position(self) -> Floats:
        """Each stop's position in metres, as (stops, 3)."""
        return cartesian(self.stop_point)

    @cached_property
    def tzinfo(self) -> ZoneInfo:
        """The time zone of the timetable's clock."""
        return ZoneInfo(self.timezone)

    @cached_property
    def pattern_first(self) -> Ints:
        """Where each pattern's calls start, with the total last."""
        return starts(self.pattern_length)

    @cached_property
    def profile_first(self) -> Ints:
        """Where each profile's times start, with the total last."""
        return starts(self.pattern_length[self.profile_pattern])

    @cached_property
    def departs(self) -> Ints:
        """Seconds from a profile's start to leaving each of its calls."""
        total = np.cumsum(self.ride_seconds.astype(np.int32) + self.dwell_seconds, dtype=np.int64)
        before = np.concatenate(([0], total))[self.profile_first[:-1]]
        total -= np.repeat(before, np.diff(self.profile_first))
        return shortened(total)

    @cached_property
    def arrives(self) -> Ints:
        """Seconds from a profile's start to reaching each of its calls."""
        arrives: Ints = (self.departs - self.dwell_seconds).astype(self.departs.dtype)
        return arrives

    @cached_property
    def overhang(self) -> int:
        """How many days after its own a service day's last trip ends on."""
        ends = self.trip_start + self.arrives[self.profile_first[self.trip_profile + 1] - 1]
        return int(ends.max()) // (24 * 3600)

    @cached_property
    def days(self) -> list[date]:
        """The dates of the columns of `service_days`."""
        first = date.fromisoformat(self.first_day)
        return [first + timedelta(days=n) for n in range(self.service_days.shape[1])]

    @cached_property
    def fullest_week(self) -> list[date]:
        """The first seven days running that have close to the most trips: where bare weekdays point."""
        trips = np.bincount(self.trip_service, minlength=len(self.service_days)) @ self.service_days
        weekly = np.convolve(trips, np.ones(min(7, len(trips))), mode="valid")
        first = int(np.argmax(weekly >= 0.95 * weekly.max()))
        return self.days[first : first + 7]

    @cached_property
    def trip_count(self) -> int:
        """How many trips the feeds have, without those that only stand for in-seat transfers."""
        joined = self.pattern_first.searchsorted(self.sign_call[self.sign_in_seat], side="right") - 1
        return int(np.isin(self.profile_pattern[self.trip_profile], joined, invert=True).sum())

    def signs(self, pattern: int) -> dict[int, Sign]:
        """List the sign at a pattern's first call, and at each call where it changes, by position."""
        first, end = self.pattern_first[pattern : pattern + 2].tolist()
        signs = {0: Sign(self.pattern_route.item(pattern), self.pattern_headsign.item(pattern))}
        for at in range(*self.sign_call.searchsorted([first, end])):
            sign = Sign(self.sign_route.item(at), self.sign_headsign.item(at), self.sign_in_seat.item(at))
            signs[self.sign_call.item(at) - first] = sign
        return signs

    def served_by(self, vehicles: Sequence[int]) -> Flags:
        """Flag the stops at which one of these VEHICLES calls."""
        served = np.zeros(len(self.stop_name), dtype=bool)
        served[self.call_stop[np.isin(self.pattern_vehicle, vehicles).repeat(self.pattern_length)]] = True
        return served

    def by_call(self, extreme: np.ufunc, seconds: Ints) -> Ints:
        """Reduce `seconds` over each pattern's profiles, call by call, with `np.minimum` or `np.maximum`."""
        calls = ranges(self.pattern_first[self.profile_pattern], np.diff(self.profile_first))
        result = np.zeros(len(self.call_stop), dtype=seconds.dtype)
        result[calls] = seconds
        extreme.at(result, calls, seconds)
        return result

    def day_number(self, day: date) -> int | None:
        """Find the column of `service_days` that holds `day`, if any does."""
        number = (day - self.days[0]).days
        if self.repeats_weekly:
            number %= 7
        return number if 0 <= number < len(self.days) else None

    def timestamp(self, local: datetime) -> int:
        """Convert a time on the timetable's clock to a Unix time. One that the clocks skip is when they do so."""
        while self.local(seconds := int(local.replace(tzinfo=self.tzinfo).timestamp())).hour != local.hour:
            local = local.replace(second=0) + timedelta(minutes=1)
        return seconds

    def local(self, timestamp: int) -> datetime:
        """Convert a Unix time to the timetable's clock."""
        return datetime.fromtimestamp(timestamp, self.tzinfo).replace(tzinfo=None)

    def day_origin(self, day: date) -> int:
        """Find the Unix time that a day's trips count from: noon minus 12 hours, as GTFS says, and not midnight."""
        return self.timestamp(datetime.combine(day, time(12))) - 12 * 3600


def shortened(seconds: Ints) -> Ints:
    """Store seconds in two bytes each if they fit, as nearly all do: these are a timetable's largest arrays."""
    return seconds.astype(np.int16 if seconds.max() < 2**15 else np.int32)
