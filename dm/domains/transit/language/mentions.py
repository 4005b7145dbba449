"""Where a reply mentions a trip, a forecast or a local time; and the details of a trip that it can state."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time

from dm.domains.transit.clock import TIME_SLOTS, day_meant, spoken, timing
from dm.domains.transit.ontology import ENDS
from dm.domains.transit.places.names import readable
from dm.domains.transit.places.towns import HERE, towns
from dm.replies.amounts import amounts_in, is_the_fact
from dm.replies.cues import denies, has
from dm.replies.passage import Passage, Stretch
from dm.replies.terms import Detail, Mention
from dm.slots import TASK, Offer

_NOT_THE_TRIP = (
    r"walk(ing)?( (to|from) the (station|stop|platform))?",
    "wait(ing)?|layover",
    "drive|driving|by (car|taxi|bike)",
    r"(leaves?|departs?|next \w+ is) in",
)
DETAILS = {
    "duration": Detail(
        ("duration", "take", "travel time", "journey time", "trip time", "total time", "how long"),
        "number",
        "minutes",
        others=_NOT_THE_TRIP,
    ),
    "departure_time": Detail(
        ("leave", "leaving", "depart", "departing", "departure", "set off"), "time", twenty_four_hours=True
    ),
    "arrival_time": Detail(
        ("arrive", "arriving", "arrival", "get there", "be there", "get you there"), "time", twenty_four_hours=True
    ),
    "transfers": Detail(
        ("transfer", "transferring", "change", "changing", "switch", "switching", "interchange", "connection"),
        "number",
        zero=r"\b(direct|one.seat|straight (through|shot|run)|(transfer|change).free)\b",
        implied={
            1: r"(?<!to )(?<!n't )(?<!not )\b(change|transfer|switch)(ing)? (\w+ )?(at|to|from|onto)\b",
            0: r"\b(stay (on|put|aboard)|(one|single|same)[ -](\w+ )?(ride|train|bus|subway|line|ferry|leg)"
            r"|(all the|whole|entire) way|all on the|straight there|non.?stop)\b|^\W*(no|nope)\b(?=[,.!])",
        },
    ),
    "stops": Detail(("stop", "station"), "number"),
    "distance": Detail(("distance", "cover", "how far"), "number", "miles", tolerance=0.5, others=_NOT_THE_TRIP),
    "vehicle": Detail(("vehicle",)),
    "from": Detail(("origin",)),
    "to": Detail(("destination",)),
}
ROUNDING = 5  # the minutes by which a time after "about" may be out

_MODES = {
    "subway": "rail",
    "train": "rail",
    "metro": "rail",
    "tram": "rail",
    "bus": "bus",
    "ferry": "ferry",
    "boat": "ferry",
    "taxi": "car",
    "cab": "car",
}
_MODE = "|".join(_MODES)
_CODE = r"(?:[A-Z][A-Za-z]{0,2}\d{1,3}[A-Z]?|[A-Z]{1,2}|\d{1,3}[A-Z]?)(?:[-+ ]SBS|\+)?"
_ROUTE = re.compile(
    rf"""(?x)(?<![\w:.$/-])(?:
        (?:(?<=[Tt]he\ )|(?!A\ |1\ |I\ ))\(?(?P<code>{_CODE})\)?\ (?i:express\ |local\ )?(?P<mode>(?i:{_MODE}|line))\b
        (?!\ (?:stops\W*$|rides|legs|options|routes|trips|change|transfer))
      | (?P<mode_first>(?i:{_MODE}|line))(?:\ line)?:?\ \(?(?P<code_last>{_CODE})
        (?![\w:.]\w|\w|\ (?:min|h|stop|mile|transfer|[A-Z]))
      | (?i:(?:(?:take|catch|board|ride|on|onto|then|to|for)\ |(?<![\w,]\ ))the(?:\ (?:up|down)town)?)
        \ (?P<alone>{_CODE})
        (?![\w:.]\w|\w|[ -](?:min|mile|stop|[ap]\.?m|[A-Z]|{_MODE}))
      | (?P<lettered>[A-Z][A-Za-z]{{0,2}}\d{{1,3}}[A-Z]?(?:[-+ ]SBS)?)\b)"""
)
_DEGREES = re.compile(
    r"(?i)(?<![\w.:])([-\u2212]?\d{1,3})(?:\.\d)? ?(?:\u00b0|degrees?\b)? ?(c|f)?(?:elsius|ahrenheit)?(?![\w:%])"
    r"(?! ?([ap]m|mph|(degrees? )?(warmer|cooler|colder|hotter)))"
)
_TAKE = re.compile(r"\b(take|catch|board|ride|on|is) (the|a) $")
_IN_A_PLACE = re.compile(r"\b[Ii]n (?:the )?([A-Z]\w+(?: [A-Z]\w+)*)")
_HERE = re.compile(r"\b(here|(your|our) time)\b")
_SKIES = {
    "clear": "clear|sun",
    "cloudy": "cloud|overcast|gr[ae]y",
    "rain": "rain|shower|drizzl|wet|storm",
    "snow": "snow",
    "fog": "fog|mist",
}


def mentions(passage: Passage, offers: Sequence[Offer], now: datetime) -> Iterator[Mention]:
    """Find the words that point to any of some offers, which are all on one topic."""
    if not (task := offers[0].query.get(TASK)):
        yield from _times(passage, offers, now)
        yield from _routes(passage, offers)
        yield from _modes(passage, offers)
        yield from _descriptions(passage, offers)
        return
    cities = [_cities(passage, offer) for offer in offers]
    for where in {where for found in cities for where in found}:
        yield Mention(where, frozenset(at for at, found in enumerate(cities) if where in found), "city", "hint")
    places = [Stretch(*match.span(1)) for match in _IN_A_PLACE.finditer(passage.text)]
    named = [where for found in cities for where in found]
    is_here = any(offer.facts["city"] == HERE for offer in offers)
    if places and not (named or is_here) and towns().options(passage.text[slice(*places[0])]):
        yield Mention(places[0], frozenset(), "city")
    if task == "time":
        yield from _local_times(passage, offers, cities)
        return
    # A sentence about a city that was not looked up is only for comparison.
    elsewhere = [one for one in passage.sentences() if any(map(one.holds, places)) and not any(map(one.holds, named))]
    for mention in _forecasts(passage, offers):
        if mention.offers or not (named and any(one.holds(mention.where) for one in elsewhere)):
            yield mention
    days = {
        day: found
        for day in ("today", "tomorrow")
        if (found := passage.find(day)) and not passage.is_question(found[0])
    }
    asked = {day_meant(offer.query.get("day", "today"), now.date()) for offer in offers}
    if not any(day_meant(day, now.date()) in asked for day in days):
        yield from (
            Mention(found[0], frozenset(), "day") for found in days.values() if passage.sentence(found[0]).start == 0
        )


def option_name(offer: Offer) -> str:
    """Name a trip, for a worker who has to say which of several they take."""
    leaves, arrives = (spoken(time.fromisoformat(offer.facts[slot])) for slot in TIME_SLOTS)
    return f"{leaves} to {arrives}, by {offer.facts['vehicle']}"


def _having(offers: Sequence[Offer], fits: Callable[[Offer], object]) -> frozenset[int]:
    return frozenset(at for at, offer in enumerate(offers) if fits(offer))


def _minute(moment: datetime | time) -> int:
    return 60 * moment.hour + moment.minute


def _times(passage: Passage, offers: Sequence[Offer], now: datetime) -> Iterator[Mention]:
    """The time that was asked for, and the time now, present no trip, and are not invented either."""
    legs = [offer.record["legs"] for offer in offers]
    times = [
        {_minute(datetime.fromisoformat(leg[end])) for leg in own for end in ("departure", "arrival")} for own in legs
    ]
    asked = [_minute(timing(offer.query, now)[1]) for offer in offers]
    told = {Stretch(start, end): set(value.readings) for value, start, end in passage.values if value.kind == "time"}
    every = [where for where, readings in told.items() if readings.isdisjoint(asked)]
    for where, readings in told.items():
        gaps = [min(abs(reading - minute) for reading in readings for minute in own) for own in times]
        exact, near = (frozenset(at for at, gap in enumerate(gaps) if gap <= slack) for slack in (0, ROUNDING))
        if echoed := frozenset(at for at, minute in enumerate(asked) if minute in readings):
            yield Mention(where, exact | echoed, "time", "hint")
        elif exact or (near and re.search(r"(about|around|roughly|before|after|by|~) *$", passage.before(where))):
            yield Mention(where, exact or near, "time", "name" if exact else "description")
        elif _minute(now) not in readings:
            is_the_last, is_the_first = (where == end(every) for end in (max, min))
            query = offers[-1].query  # a wrong time at the end that the user named makes it another trip
            is_crucial = is_the_last if "arrival_time" in query else is_the_first and "departure_time" in query
            yield Mention(where, frozenset(), "wish" if is_crucial and not near else "time")


def _routes(passage: Passage, offers: Sequence[Offer]) -> Iterator[Mention]:
    rides = [[leg for leg in offer.record["legs"] if leg["mode"] != "walk"] for offer in offers]
    stops = {readable(leg[end]) for own in rides for leg in own for end in ENDS}
    taken = [where for stop in stops for where in passage.find(stop)]
    for route in {leg["route"] for own in rides for leg in own if not re.fullmatch(_CODE, leg["route"])}:
        having = frozenset(at for at, own in enumerate(rides) if any(leg["route"] == route for leg in own))
        for where in passage.find(route.removesuffix(" Branch")):
            if not any(one.holds(where) for one in taken):
                yield Mention(where, having, "route", "description")
    for match in _ROUTE.finditer(passage.text):
        group = next(name for name in ("code", "code_last", "alone", "lettered") if match[name])
        mode = _MODES.get((match["mode"] or match["mode_first"] or "").lower())
        where, code = Stretch(*match.span(group)), _route_key(match[group])
        having = frozenset(
            at
            for at, own in enumerate(rides)
            if any(code in _route_keys(leg["route"]) and mode in (None, _MODES.get(leg["mode"], mode)) for leg in own)
        )
        is_a_word = match[group] in ("AM", "PM", "NY", "I", "OK") or re.search(r"option $", passage.before(where))
        if having or not (is_a_word or any(one.holds(where) for one in taken)):
            yield Mention(where, having, "route")


def _route_key(route: str) -> str:
    return re.sub(r"[-+ ]SBS$|\+$", "", route.upper())


def _route_keys(route: str) -> set[str]:
    return {_route_key(route), re.sub(r"(?<=\d)X$", "", route), *route.upper().split()}  # the 6X is an express 6


def _descriptions(passage: Passage, offers: Sequence[Offer]) -> Iterator[Mention]:
    for amount in amounts_in(passage):
        fits = [is_the_fact(amount, offer.facts["duration"], DETAILS["duration"]) for offer in offers]
        if amount.value.unit and any(fits):
            yield Mention(amount.where, frozenset(at for at, fit in enumerate(fits) if fit), "duration", "description")
    for place in {offer.facts[end] for offer in offers for end in ENDS}:
        having = frozenset(at for at, offer in enumerate(offers) if place in (offer.facts["from"], offer.facts["to"]))
        yield from (Mention(where, having, "place", "hint") for where in passage.find(place))


def _modes(passage: Passage, offers: Sequence[Offer]) -> Iterator[Mention]:
    """A kind of vehicle is invented only if the user is told to take it, and no true one is named."""
    kinds = [{_MODES.get(leg["mode"]) for leg in offer.record["legs"]} for offer in offers]
    found = [
        Mention(where, frozenset(at for at, own in enumerate(kinds) if kind in own), "mode", "label")
        for word, kind in _MODES.items()
        for where in passage.find(word)
    ]
    befores = ((one, passage.before(one.where)) for one in found)
    taken = (one for one, words in befores if _TAKE.search(words) and not denies(words))
    yield from [one for one in found if one.offers] or [one._replace(force="name") for one in taken]


def _cities(passage: Passage, offer: Offer) -> list[Stretch]:
    return passage.find(offer.facts["city"].partition(",")[0].removesuffix(" City"))


def _local_times(passage: Passage, offers: Sequence[Offer], cities: list[list[Stretch]]) -> Iterator[Mention]:
    """Of several times, a city's own is the one in its clause, or else the first after its name."""
    readings = {Stretch(start, end): value.readings for value, start, end in passage.values if value.kind == "time"}
    for at, offer in enumerate(offers):
        is_here = offer.facts["city"] == HERE
        times = [where for where in readings if is_here or not _HERE.search(passage.words(passage.clause(where)))]
        beside = [where for city in cities[at] for where in times if passage.clause(city).holds(where)]
        after = [
            where for city in cities[at] for where in times if where > city and passage.sentence(city).holds(where)
        ]
        is_about_another = not cities[at] and any(cities) and not is_here
        told = [] if is_about_another else beside or after[:1] or times
        right = [where for where in told if _minute(time.fromisoformat(offer.facts["time"])) in readings[where]]
        yield from (Mention(where, frozenset([at]), "time") for where in right)


def _forecasts(passage: Passage, offers: Sequence[Offer]) -> Iterator[Mention]:
    for match in _DEGREES.finditer(passage.text):
        degrees, where = int(match[1].replace("\u2212", "-")), Stretch(*match.span(1))
        is_celsius = (match[2] or "").lower() == "c"
        fahrenheit, slack = (
            (1.8 * degrees + 32, 1.8) if is_celsius else (degrees, 2 * has("hedge", passage.before(where)))
        )
        having = frozenset(
            at
            for at, offer in enumerate(offers)
            if any(abs(fahrenheit - int(offer.facts[end])) <= slack for end in ("low", "high"))
        )
        is_a_temperature = re.search(r"(?i)\u00b0|degree|[cf]\b", match[0]) or re.search(
            r"\b(high|low)", passage.before(where)
        )
        if having or is_a_temperature:
            yield Mention(where, having, "degrees")
    said = [
        (Stretch(*one.span()), words)
        for words in _SKIES.values()
        for one in re.finditer(rf"(?i)\b({words})", passage.text)
    ]
    found = [
        Mention(where, _having(offers, lambda offer: re.search(words, offer.facts["sky"])), "sky")  # noqa: B023
        for where, words in said
        if not denies(passage.before(where))
    ]
    yield from [one for one in found if one.offers] or found  # "partly cloudy, with some sun" is no contradiction
