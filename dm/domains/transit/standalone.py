"""The router on its own, for `route`: plain values in, JSON out."""

import re
from datetime import date, datetime, time
from typing import Any

from dm.domains.transit.city import City
from dm.domains.transit.clock import WEEKDAYS
from dm.domains.transit.geography import Place
from dm.domains.transit.places.entries import distinct
from dm.domains.transit.places.gazetteer import LANDMARK_REACH_METRES
from dm.domains.transit.routing.router import Router
from dm.domains.transit.timetable import Timetable
from dm.errors import InputError

_COORDINATES = re.compile(r"\s*(-?\d+(?:\.\d*)?)\s*,\s*(-?\d+(?:\.\d*)?)\s*")


def route(
    city: City, origin: str, destination: str, day: str, clock: time, arrive_by: bool, vehicle: str
) -> dict[str, Any]:
    """Plan one journey, as `crowdstage route` does.

    Args:
        city: The transit domain.
        origin: A place's name, or "lat,lon".
        destination: The same, for the other end.
        day: A weekday, or a date as YYYY-MM-DD.
        clock: When to leave.
        arrive_by: Whether `clock` is when to arrive instead.
        vehicle: The one kind to ride, or "any".

    Returns:
        {"departure", "arrival", "transfers", "legs"}, with no legs if there is no route.

    Example:
        route(load_city(), "SoHo", "Harlem", "friday", time(9), arrive_by=False, vehicle="any")
    """
    when = datetime.combine(_date(day, city.timetable), clock)
    ends = _place(city, origin), _place(city, destination)
    router = Router(city.timetable, season_days=1)
    journey = router.route(*ends, when, arrive_by=arrive_by, vehicle=None if vehicle == "any" else vehicle)
    return journey.as_json() if journey else {"departure": None, "arrival": None, "transfers": None, "legs": []}


def _place(city: City, name: str) -> Place:
    if match := _COORDINATES.fullmatch(name):
        lat, lon = map(float, match.groups())
        if abs(lat) > 90 or abs(lon) > 180:
            raise InputError(f"{name!r} is not on Earth. Write lat,lon in degrees, such as 40.7359,-73.9906.")
        return Place(name, (lat, lon))
    options = city.slu.places.options(name)
    stops = distinct(city.gazetteer.by_feed_name.get(name.strip().casefold(), []))
    # The feed's own stop of this very name wins, unless the name is that of a place somewhere else.
    if len(options) != 1 or (len(stops) == 1 and stops[0].is_at(options[0].position, LANDMARK_REACH_METRES)):
        options = stops or options
    if not options:
        raise InputError(f"There is no place called {name!r}. Give a stop, a street corner, a landmark or lat,lon.")
    if len(options) > 1:
        examples = "; ".join(entry.name for entry in options[:10])
        raise InputError(f"{name!r} is {len(options)} places. Choose one, such as: {examples}.")
    return options[0].place


def _date(text: str, timetable: Timetable) -> date:
    weekdays = [number for number, name in enumerate(WEEKDAYS) if len(text) > 2 and name.startswith(text.lower())]
    if weekdays:
        for day in timetable.fullest_week:
            if day.weekday() == weekdays[0]:
                return day
        raise InputError(f"The timetable has no {text}. It runs from {timetable.days[0]} to {timetable.days[-1]}.")
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InputError(f"--day {text!r} is not a day. Write a weekday, or a date as YYYY-MM-DD.") from None
    if timetable.day_number(day) is None or not 1970 < day.year < 9999:
        raise InputError(f"The timetable has no {day}. Choose a day from {timetable.days[0]} to {timetable.days[-1]}.")
    return day
