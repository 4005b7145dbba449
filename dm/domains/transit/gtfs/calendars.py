"""The days on which a feed's services run: calendar.txt and calendar_dates.txt."""

from collections import defaultdict
from datetime import date

from dm.domains.transit.clock import WEEKDAYS
from dm.domains.transit.gtfs.feed import Feed, whole_number
from dm.errors import InputError

_A_DATE = "a date as YYYYMMDD"


def service_days(feed: Feed, first: int, last: int) -> dict[str, set[int]]:
    """Read each service's days from `first` to `last`, all as ordinals."""
    weekly = feed.table("calendar.txt", f"service_id start_date end_date {' '.join(WEEKDAYS)}", may_be_absent=True)
    changes = feed.table("calendar_dates.txt", "service_id date exception_type", may_be_absent=True)
    if not len(weekly) + len(changes):
        raise InputError(f"{feed.path}: neither calendar.txt nor calendar_dates.txt has rows. GTFS needs one.")
    weekly = weekly.distinct()
    days: dict[str, set[int]] = defaultdict(set)
    for row, (service, start, end, *runs) in enumerate(
        zip(
            weekly.column("service_id"),
            *(weekly.column(name, _ordinal, _A_DATE) for name in ("start_date", "end_date")),
            *(weekly.column(name, lambda text: {0: False, 1: True}[whole_number(text)], "0 or 1") for name in WEEKDAYS),
            strict=True,
        )
    ):
        if end < start:
            raise weekly.fault(row, "end_date is before start_date")
        span = range(max(start, first), min(end, last) + 1)
        days[service].update(day for day in span if runs[date.fromordinal(day).weekday()])
    for service, day, added in zip(
        changes.column("service_id"),
        changes.column("date", _ordinal, _A_DATE),
        changes.column("exception_type", lambda text: {1: True, 2: False}[whole_number(text)], "1 or 2"),
        strict=True,
    ):
        running = days[service]
        if not added:
            running.discard(day)
        elif first <= day <= last:
            running.add(int(day))
    return dict(days)


def _ordinal(text: str) -> int:
    return date.fromisoformat(text).toordinal()
