"""In-seat transfers: which trips a rider can stay aboard between, from transfers.txt and from `block_id`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from dm.domains.transit.geography import Point, metres_between
from dm.domains.transit.gtfs.feed import FeedTable
from dm.domains.transit.gtfs.stops import IN_SEAT, MUST_ALIGHT, transfer_types
from dm.domains.transit.gtfs.trips import DAY

# A block says only that one vehicle runs its trips. Transit's gtfs-blocks-to-transfers has these limits too.
LONGEST_WAIT = 600  # seconds
SAME_PLACE_METRES = 100
MOST_LINKED = 8  # trips that one rider stays aboard for
MOST_BRANCHES = 64  # ways on from one trip, as trains divide

Days = int  # a set of days: bit n is the nth


class FeedTrip(NamedTuple):
    """What linking needs to know of a trip."""

    points: list[Point]  # of its stops
    departure: int
    arrival: int
    days: Days
    vehicle: int
    block: str


class Link(NamedTuple):
    """A trip that another one turns into."""

    row: int  # of trips.txt
    days: Days  # of the earlier trip
    days_later: int = 0


class ThroughTrip(NamedTuple):
    """Trips that a rider who boards the first can stay aboard for."""

    parts: tuple[tuple[int, int], ...]  # each one's row, and how many service days after the first it runs
    days: Days


def read_links(
    rules: FeedTable, trip_rows: Mapping[str, int], trips: Mapping[int, FeedTrip], full_days: Days
) -> dict[int, list[Link]]:
    """List what each trip turns into. What transfers.txt says of a trip outranks its block.

    `full_days` are those that last 24 hours: a link to the next service day is not kept across a change of the clocks.
    """
    links: dict[int, list[Link]] = defaultdict(list)
    kinds = transfer_types(rules)
    rules = rules.only((kinds == IN_SEAT) | (kinds == MUST_ALIGHT))
    is_known = [rules.column(name, trip_rows.__contains__) != 0 for name in ("from_trip_id", "to_trip_id")]
    rules = rules.without(~(is_known[0] & is_known[1]), "the rule does not name two trips of trips.txt")
    ruled_days: dict[int, Days] = defaultdict(int)
    ends = (rules.references(name, trip_rows, "trips.txt").tolist() for name in ("from_trip_id", "to_trip_id"))
    for row, next_row, kind in zip(*ends, transfer_types(rules), strict=True):
        if (trip := trips.get(row)) and (following := trips.get(next_row)):
            days_later = max(0, -((following.departure - trip.arrival) // DAY))
            days = trip.days & (following.days >> days_later)
            ruled_days[row] |= days
            if kind == IN_SEAT and trip.vehicle == following.vehicle:
                links[row].append(Link(next_row, days & full_days if days_later else days, days_later))
    for row, link in _block_links(trips):
        links[row].append(link._replace(days=link.days & ~ruled_days[row]))
    return links


def through_trips(links: Mapping[int, list[Link]], trips: Mapping[int, FeedTrip]) -> Iterator[ThroughTrip]:
    """Follow the links from each trip, for as long as they lead to new stops."""

    def extended(through: ThroughTrip, reached: set[Point]) -> Iterator[ThroughTrip]:
        row, days_later = through.parts[-1]
        ending = through.days
        for link in links.get(row, []) if len(through.parts) < MOST_LINKED else []:
            days, onward = through.days & (link.days >> days_later), trips[link.row].points[1:]
            if days and not reached.issuperset(onward):
                ending &= ~days
                parts = (*through.parts, (link.row, days_later + link.days_later))
                yield from extended(ThroughTrip(parts, days), reached.union(onward))
        if ending and len(through.parts) > 1:
            yield through._replace(days=ending)

    for row in links:
        yield from islice(extended(ThroughTrip(((row, 0),), trips[row].days), set()), MOST_BRANCHES)


def _block_links(trips: Mapping[int, FeedTrip]) -> Iterator[tuple[int, Link]]:
    """Link each trip to the next of its block on each day, if a rider would stay aboard."""
    blocks = defaultdict(list)
    for row in sorted(trips, key=lambda row: trips[row].departure):
        if trips[row].block:
            blocks[trips[row].block].append(row)
    for rows in blocks.values():
        for at, row in enumerate(rows):
            trip, days = trips[row], trips[row].days
            for later in range(at + 1, len(rows)):
                following = trips[rows[later]]
                if not days or following.departure > trip.arrival + LONGEST_WAIT:
                    break
                if days & following.days and _carries_on(trip, following):
                    yield row, Link(rows[later], days & following.days)
                days &= ~following.days


def _carries_on(trip: FeedTrip, following: FeedTrip) -> bool:
    """Say whether one trip starts where and after another ends, and does not just go back the way that it came."""

    def meet(here: int, there: int) -> bool:
        return metres_between(trip.points[here], following.points[there]) <= SAME_PLACE_METRES

    if following.departure < trip.arrival or following.vehicle != trip.vehicle or not meet(-1, 0):
        return False
    is_a_loop = meet(0, 0)
    return not meet(-2, 1) and (is_a_loop or not meet(0, -1))
