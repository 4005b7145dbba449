"""A journey by way of a third place."""

from collections.abc import Callable
from datetime import datetime, timedelta

from dm.domains.transit.geography import Place, metres_between
from dm.domains.transit.routing.footpaths import CHANGE_SECONDS
from dm.domains.transit.routing.journeys import Journey, JourneyLeg

VIA_METRES = 300  # a journey that calls this close to a place goes through it


def through(
    search: Callable[[Place, Place, datetime], Journey | None],
    places: tuple[Place, Place, Place],
    when: datetime,
    arrive_by: bool,
) -> Journey | None:
    """Find the best journey if it calls at the middle place anyway, or else join one to there and one from there."""
    origin, via, destination = places
    direct = search(origin, destination, when)
    passed = (point for leg in direct.legs for point in leg.points) if direct else ()
    if any(metres_between(point, via.point) <= VIA_METRES for point in (origin.point, destination.point, *passed)):
        return direct
    if arrive_by:
        second = search(via, destination, when)
        first = search(origin, via, second.departure) if second else None
    else:
        first = search(origin, via, when)
        second = search(via, destination, first.arrival) if first else None
    return (
        first._replace(legs=(*first.legs[:-1], *_joined(first.legs[-1], second.legs[0]), *second.legs[1:]))
        if first and second
        else None
    )


def _joined(one: JourneyLeg, other: JourneyLeg) -> list[JourneyLeg]:
    """Two legs, or one if the second only goes on in the same vehicle."""
    same_line = (one.route, one.headsign, one.destination) == (other.route, other.headsign, other.origin)
    if not (one.route and same_line and other.departure - one.arrival <= timedelta(seconds=CHANGE_SECONDS)):
        return [one, other]
    totals = one.metres + other.metres, one.route, one.headsign, one.stops + other.stops, one.points + other.points
    return [JourneyLeg(one.mode, one.origin, other.destination, one.departure, other.arrival, *totals, one.in_seat)]
