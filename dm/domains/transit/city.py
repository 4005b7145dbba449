"""The transit domain on a real timetable: what the manager looks up, and the language around it."""

import math
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dm.acts import Item
from dm.domain import TASK, Offer, Query, Service, Span
from dm.domains.transit.clock import TIME_SLOTS, WEEKDAYS, timing
from dm.domains.transit.geography import Point, nearest
from dm.domains.transit.language import marking, statements
from dm.domains.transit.language.nlg import Nlg
from dm.domains.transit.language.slu import Slu
from dm.domains.transit.language.templates import Templates, load_templates
from dm.domains.transit.ontology import LABELS, PLACE_SLOTS
from dm.domains.transit.places.gazetteer import Entry, Gazetteer
from dm.domains.transit.places.names import key_of
from dm.domains.transit.places.towns import towns
from dm.domains.transit.routing.footpaths import ACCESS_METRES
from dm.domains.transit.routing.journeys import Journey
from dm.domains.transit.routing.router import Router
from dm.domains.transit.timetable import NEW_YORK, VEHICLES, Timetable
from dm.domains.transit.tools import result_of, transit_tools
from dm.domains.transit.trips import Trips
from dm.domains.transit.weather.almanac import Almanac
from dm.domains.transit.weather.forecasts import Forecaster, Scenario
from dm.errors import InputError, suggest
from dm.tools import Tool
from dm.waiting import Wait

METRES_A_MILE = 1609.344
CARD_PLACES_OF_A_KIND = 200
CITY_RADIUS_METRES = 25_000  # stations further than this from the middle make for very long tasks
STILL_THE_SAME_TIME = timedelta(hours=1)  # how far an alternative may be from the time asked for
LONGEST_TRIP = timedelta(hours=2)  # in a task, waiting included
_MINUTE = timedelta(minutes=1)
_PART_OF_DAY = re.compile(r"(?i)morning|afternoon|evening|(?<!mid)night")


class City(Trips, Service):
    def __init__(self, timetable: Timetable, templates: Templates, forecaster: Forecaster) -> None:
        self.timetable, self.credit = timetable, timetable.credit
        self.gazetteer = Gazetteer(timetable, templates)
        self.slu = Slu(self.gazetteer, templates)
        self.nlg = Nlg(self.slu.places)
        self.almanac = Almanac(timetable, self.slu.places, forecaster)

    @cached_property
    def router(self) -> Router:
        return Router(self.timetable)

    @cached_property
    def card_places(self) -> dict[str, Point]:
        """The places that tasks are drawn from and that noise confuses: each is found by its name alone."""
        stops = self.timetable.stop_position
        middle = stops.mean(axis=0).tolist()
        sights = [entry for entry in self.gazetteer.entries if entry.kind == "landmark"]
        walks = nearest([entry.position for entry in sights], stops)[0] if sights else []
        places = {entry.name: entry.point for entry, walk in zip(sights, walks, strict=True) if walk <= ACCESS_METRES}
        for kind in ("station", "corner", "stop"):
            entries = [entry for entry in self.gazetteer.entries if entry.kind == kind]
            entries = [entry for entry in entries if math.dist(entry.position, middle) < CITY_RADIUS_METRES] or entries
            if kind != "stop" or len(places) < CARD_PLACES_OF_A_KIND:
                spread = entries[:: max(1, len(entries) // CARD_PLACES_OF_A_KIND)]
                places |= {entry.name: entry.point for entry in spread if self._is_plain(entry)}
        return places

    @cached_property
    def days(self) -> Sequence[date]:
        return self.timetable.fullest_week

    @cached_property
    def vehicles(self) -> Sequence[str]:
        return [VEHICLES[kind] for kind in set(self.timetable.pattern_vehicle.tolist())]

    def warm_up(self) -> None:
        self.router.warm_up()
        self.slu.places.warm_up()
        _ = self.ontology, self.data, self.vehicles, self.tools, towns()

    def wait_with(self, wait: Wait) -> None:
        self.almanac.wait = wait

    def understand(self, text: str, system: Sequence[Item], now: datetime) -> list[Item]:
        return [parsed.item for parsed in self.slu.understand(text, system, now)]

    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        return self.nlg.say(acts, offer, now, rng)

    def label(self, slot: str) -> str:
        return LABELS.get(slot, slot.capitalize())

    def is_right(self, slot: str, typed: str, told: str) -> bool:
        return marking.is_right(slot, typed, told)

    def sketch(self) -> dict[str, Any]:
        return {"kind": "transit", "places": self.card_places}

    @cached_property
    def tools(self) -> Sequence[Tool]:
        return transit_tools(self.slu.places)

    def result(self, offer: Offer) -> dict[str, Any]:
        return result_of(offer)

    def understand_with_spans(self, text: str, system: Sequence[Item], now: datetime) -> tuple[list[Item], list[Span]]:
        parse, spans = self.slu.understand(text, system, now), []
        for item, span, _ in parse:
            # A bot's question is unknown to us, so the answer to it is a place with no role.
            item = item._replace(slot="to") if item.slot == "place" else item
            if span and item.value and item.slot in self.ontology.every_slot:
                spans.append(Span(item, *span, _wording(item, text[span[0] : span[1]])))
        return [parsed.item for parsed in parse], spans

    def details_in(self, reply: str, offer: Offer, asked: Collection[str]) -> dict[str, str]:
        return statements.details_in(reply, offer, asked)

    def is_solvable(self, goal: Query, now: datetime) -> bool:
        if not (offer := self.look_up(goal, now)):
            return False
        departure, arrival = span_of(offer)
        asked = timing(goal, now)[1]
        in_good_time = departure >= now and max(arrival, asked) - min(departure, asked) <= LONGEST_TRIP
        return in_good_time and offer.facts["stops"] != "0" and int(offer.facts["transfers"]) <= 3

    def locate(self, name: str) -> Point | None:
        entry = self.gazetteer.by_name.get(name)
        return entry.point if entry else None

    def is_ambiguous(self, slot: str, value: str) -> bool:
        if slot == "city":
            return len(towns().options(value)) > 1
        return slot in PLACE_SLOTS and bool(value) and len(self.slu.places.options(value)) > 1

    def look_up(self, query: Query, now: datetime) -> Offer | None:
        if TASK in query:
            return self.almanac.look_up(query, now)
        slot, when = timing(query, now)
        searched = {name: value for name, value in query.items() if name == slot or name not in TIME_SLOTS}
        return self._offer(searched, when, arrive_by=slot == "arrival_time")

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        """One that no longer fits the time that was asked for carries its own, for the user and the judge."""
        other = self._neighbour(offer, which, now)
        if other is None:
            return None
        departure, arrival = span_of(other)
        slot, asked = timing(offer.query, now)
        if departure < now:
            return None
        if timedelta() <= (asked - arrival if slot == "arrival_time" else departure - asked) <= STILL_THE_SAME_TIME:
            return other
        query = {name: value for name, value in offer.query.items() if name not in (*TIME_SLOTS, "day")}
        day = {"day": WEEKDAYS[departure.weekday()]} if departure.date() != now.date() else {}
        return replace(other, query=query | {"departure_time": f"{departure:%H:%M}"} | day)

    def _neighbour(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        query, (departure, arrival) = offer.query, span_of(offer)
        if which == "next":
            return self._offer(query, departure + _MINUTE, arrive_by=False)
        if which == "previous":
            return self._offer(query, arrival - _MINUTE, arrive_by=True)
        if which == "last":
            return self._offer(query, departure.replace(hour=23, minute=59), arrive_by=True)
        numbered = self.look_up(query, now)
        for _ in range(0 if which == "first" else int(which) - 1):
            numbered = numbered and self._neighbour(numbered, "next", now)
        return numbered

    def _offer(self, query: Query, when: datetime, arrive_by: bool) -> Offer | None:
        ends = self.gazetteer.by_name[query["from"]].place, self.gazetteer.by_name[query["to"]].place
        if ends[0] == ends[1] or self.timetable.day_number(when.date()) is None:
            return None
        vehicle = query.get("vehicle", "any")
        via = self.gazetteer.by_name[query["via"]].place if "via" in query else None
        search = partial(
            self.router.route, *ends, when, arrive_by=arrive_by, vehicle=None if vehicle == "any" else vehicle, via=via
        )
        # A limit on transfers is a preference: a trip with more is better than none.
        journey = ("transfers" in query and search(max_transfers=int(query["transfers"]))) or search()
        return Offer(query, _facts(journey, query), journey.as_json()) if journey else None

    def _is_plain(self, entry: Entry) -> bool:
        """Whether the entry's name, typed as it stands, is understood as that entry and nothing more.

        A station called "Northern Blvd" is not, since a person would take it for the whole street.
        """
        if key_of(entry.name) in self.gazetteer.streets:
            return False
        parsed = self.slu.understand(f"to {entry.name}")
        return entry.name == entry.label and [item[1:] for item, _, _ in parsed] == [("to", entry.name)]


@cache
def load_city(timetable: Path | None = None, templates: Path | None = None, weather: str = "scenario") -> City:
    """The city of a timetable file; by default, New York. `weather` is "scenario" or "open-meteo"."""
    forecaster = _forecaster(weather)
    return City(Timetable.load(timetable or NEW_YORK), load_templates(templates), forecaster)


def _forecaster(weather: str) -> Forecaster:
    if weather == "scenario":
        return Scenario()
    if weather != "open-meteo":
        raise InputError(f"weather cannot be {weather!r}. {suggest(weather, ['scenario', 'open-meteo'])}")
    from dm.domains.transit.weather.open_meteo import URL, OpenMeteo  # `requests` is slow to import

    return OpenMeteo(os.environ.get("OPEN_METEO_URL", URL))


def span_of(offer: Offer) -> tuple[datetime, datetime]:
    """When the offered trip leaves, and when it arrives."""
    return datetime.fromisoformat(offer.record["departure"]), datetime.fromisoformat(offer.record["arrival"])


def _wording(item: Item, typed: str) -> str:
    """The span of "in 20 minutes" or "no changes" holds more than the value."""
    if item.slot == "transfers":
        return "at most {} transfers"
    is_on_the_clock = ":" in item.value and not _PART_OF_DAY.search(typed)
    return "at {}" if item.slot in TIME_SLOTS and not is_on_the_clock else "{}"


def _facts(journey: Journey, query: Query) -> dict[str, str]:
    # Whole minutes, so that the duration is the difference of the times that the user sees.
    departure, arrival = (moment.replace(second=0) for moment in (journey.departure, journey.arrival))
    return {
        "duration": str((arrival - departure) // _MINUTE),
        "departure_time": f"{departure:%H:%M}",
        "arrival_time": f"{arrival:%H:%M}",
        "transfers": str(journey.transfers),
        "stops": str(sum(leg.stops for leg in journey.rides)),
        "distance": f"{sum(leg.metres for leg in journey.legs) / METRES_A_MILE:.1f}",
        "vehicle": ", then ".join(f"the {leg.route} {leg.mode}" for leg in journey.rides) or "a walk",
        "day": WEEKDAYS[departure.weekday()],
        "from": query["from"],
        "to": query["to"],
    }
