"""The transit domain's look-ups as tools: their parameters, and their results."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from itertools import pairwise
from typing import Any

from dm.domains.transit.clock import DAYS, NOW, WEEKDAYS, spoken
from dm.domains.transit.language.choices import MAX_LISTED
from dm.domains.transit.language.nlg import fact_in_words
from dm.domains.transit.language.times import find_times
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.names import readable
from dm.domains.transit.places.towns import HERE, towns
from dm.domains.transit.routing.router import MAX_TRANSFERS
from dm.domains.transit.timetable import VEHICLES
from dm.errors import InputError
from dm.slots import ANY, TASK, Offer
from dm.tools import OPTION, WHICH_OPTION, Parameter, Tool, one_of
from dm.words import sentence, tokenize

_PLACE = "a station, a landmark or a street corner, in the user's words"
_TIME = "as 24-hour HH:MM, or +N for N minutes from now"


def transit_tools(places: PlaceFinder) -> list[Tool]:
    """The tools that an outside bot can call: trips, the weather and the time."""
    place = partial(_place, places)
    day = Parameter("today, tomorrow or a weekday. Leave it out unless the user names one.", _day)
    city = Parameter(f'A US city, such as "Boston, MA", or "{HERE}".', partial(_city, places), required=True)
    trip = {
        "from": Parameter(f"The start: {_PLACE}.", place, required=True),
        "to": Parameter(f"The destination: {_PLACE}.", place, required=True),
        "departure_time": Parameter(f"When to leave, {_TIME}. The default is now.", _time),
        "arrival_time": Parameter(
            f"When to arrive by, {_TIME}. Never with departure_time.", _time, rival="departure_time"
        ),
        "vehicle": one_of("The one kind of vehicle to ride.", (*VEHICLES, ANY)),
        "day": day,
        "transfers": one_of("The most transfers that the user wants.", [str(n) for n in range(MAX_TRANSFERS + 1)]),
        "via": Parameter("A place to go through.", place),
        OPTION: WHICH_OPTION,
    }
    return [
        Tool("find_connection", "Find a trip by public transport, with its times and all its details.", trip, {}),
        Tool("get_weather", "Get a day's weather in a city.", {"city": city, "day": day}, {TASK: "weather"}),
        Tool("get_time", "Get the local time in a city.", {"city": city}, {TASK: "time"}),
    ]


def result_of(offer: Offer) -> dict[str, Any]:
    """What a tool tells a bot about an offer: its details and, for a trip, its legs."""
    if TASK in offer.query:
        return {"details": offer.facts}
    legs = offer.record["legs"]
    waits = ["", *(_between(one["arrival"], following["departure"]) for one, following in pairwise(legs))]
    return {
        "details": {slot: fact_in_words(slot, value) for slot, value in offer.facts.items()},
        "legs": [_leg(leg, wait) for leg, wait in zip(legs, waits, strict=True)],
    }


def _leg(leg: dict[str, Any], wait: str) -> dict[str, Any]:
    described = {
        "mode": leg["mode"],
        "route": leg["route"],
        "from": readable(leg["from"]),
        "to": readable(leg["to"]),
        "wait": wait,
        **{end: spoken(datetime.fromisoformat(leg[end])) for end in ("departure", "arrival")},
        "duration": _between(leg["departure"], leg["arrival"]),
    }
    return {key: value for key, value in described.items() if value}


def _between(start: str, end: str) -> str:
    earlier, later = (datetime.fromisoformat(moment).replace(second=0) for moment in (start, end))
    minutes = int((later - earlier).total_seconds()) // 60
    return fact_in_words("duration", str(minutes)) if minutes else ""


def _place(places: PlaceFinder, name: str, _now: datetime) -> str:
    return _the_one(name, [entry.name for entry in places.options(name)], "a station, a landmark or a street corner")


def _city(places: PlaceFinder, name: str, _now: datetime) -> str:
    if name.lower() == HERE:
        return HERE
    tokens = tokenize(name)
    mention = towns().starting_at(tokens, 0, name) if tokens else None
    options = mention.options if mention and mention.end == len(tokens) else places.options(name)
    return _the_one(name, [option.name for option in options], "a US city and its state")


def _the_one(name: str, options: Sequence[str], wanted: str) -> str:
    if not options:
        raise InputError(f"No place is known as {name!r}. Ask the user for {wanted}.")
    if len(options) > 1:
        listed = "; ".join(options[:MAX_LISTED])
        raise InputError(f"{name!r} is {len(options)} places. Ask the user which they mean, such as: {listed}.")
    return options[0]


def _time(text: str, now: datetime) -> str:
    if text.lower() == "now":
        return NOW
    if text[0] == "+" and text[1:].isdecimal() and len(text) <= 5:
        return f"+{int(text)}"
    for form in ("%H:%M", "%H:%M:%S"):
        with suppress(ValueError):
            return f"{datetime.strptime(text, form):%H:%M}"
    # A date in it would be read as a time of day.
    if "-" in text or len(times := find_times(sentence(tokenize(text)), now, expected=True)) != 1:
        raise InputError(f"{text!r} is not a time. Write it {_TIME}.")
    return times[0].value


def _day(text: str, now: datetime) -> str:
    if text.lower() in DAYS:
        return text.lower()
    with suppress(ValueError):
        if 0 <= ((day := date.fromisoformat(text)) - now.date()).days < len(WEEKDAYS):
            return WEEKDAYS[day.weekday()]
    raise InputError(f"{text!r} is not a day of the coming week. Write today, tomorrow or a weekday.")
