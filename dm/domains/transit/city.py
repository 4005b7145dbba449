"""The transit domain on a real timetable: what the manager looks up, and the language around it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dm.domains.transit.cards import card_places
from dm.domains.transit.clock import TIME_SLOTS
from dm.domains.transit.geography import Point
from dm.domains.transit.language import mentions
from dm.domains.transit.language.nlg import TripNLG
from dm.domains.transit.language.slu import TripSLU
from dm.domains.transit.language.templates import Templates, load_templates
from dm.domains.transit.ontology import LABELS, PLACE_SLOTS
from dm.domains.transit.places.gazetteer import Gazetteer
from dm.domains.transit.places.towns import towns
from dm.domains.transit.planner import Planner
from dm.domains.transit.timetable import NEW_YORK, VEHICLES, Timetable
from dm.domains.transit.tools import result_of, transit_tools
from dm.domains.transit.trips import Trips
from dm.domains.transit.weather.asides import WeatherAndTime
from dm.domains.transit.weather.forecasts import Forecaster, SimulatedWeather
from dm.errors import InputError, suggest
from dm.pipeline.acts import Item, ParsedItem
from dm.replies.passage import Passage
from dm.replies.terms import Detail, Mention
from dm.slot_domain import SlotDomain
from dm.slots import NO_BELIEF, TASK, Believed, Offer, Query, Span
from dm.tools import Tool
from dm.waiting import Wait

_PART_OF_DAY = re.compile(r"(?i)morning|afternoon|evening|(?<!mid)night")


class City(Trips, SlotDomain):
    """The transit domain on one timetable, with its SLU, NLG, trip planner and weather."""

    def __init__(self, timetable: Timetable, templates: Templates, forecaster: Forecaster) -> None:
        self.timetable, self.credit = timetable, timetable.credit
        self.gazetteer = Gazetteer(timetable, templates)
        self.slu = TripSLU(self.gazetteer, templates)
        self.nlg = TripNLG(self.slu.places)
        self.planner = Planner(timetable, self.gazetteer)
        self.weather_and_time = WeatherAndTime(timetable, self.slu.places, forecaster)

    @cached_property
    def card_places(self) -> dict[str, Point]:
        return card_places(self.timetable, self.slu)

    @cached_property
    def days(self) -> Sequence[date]:
        return self.timetable.fullest_week

    @cached_property
    def vehicles(self) -> Sequence[str]:
        return [VEHICLES[kind] for kind in set(self.timetable.pattern_vehicle.tolist())]

    def warm_up(self) -> None:
        self.planner.router.warm_up()
        self.slu.places.warm_up()
        _ = self.ontology, self.data, self.vehicles, self.tools, towns()

    def wait_with(self, wait: Wait) -> None:
        self.weather_and_time.wait = wait

    def understand(
        self, text: str, system: Sequence[Item], now: datetime, believed: Believed = NO_BELIEF
    ) -> list[Item]:
        return [parsed.item for parsed in self.slu.understand(text, system, now, believed)]

    def parse(self, text: str, system: Sequence[Item]) -> list[ParsedItem]:
        return self.slu.understand(text, system)

    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        return self.nlg.say(acts, offer, now, rng)

    def label(self, slot: str) -> str:
        return LABELS.get(slot, slot.capitalize())

    def snapshot(self) -> dict[str, Any]:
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

    @cached_property
    def details(self) -> Mapping[str, Detail]:
        return mentions.DETAILS

    def mentions(self, passage: Passage, offers: Sequence[Offer], now: datetime) -> Iterable[Mention]:
        return mentions.mentions(passage, offers, now)

    def option_name(self, offer: Offer) -> str:
        return mentions.option_name(offer)

    def locate(self, name: str) -> Point | None:
        entry = self.gazetteer.by_name.get(name)
        return entry.point if entry else None

    def is_ambiguous(self, slot: str, value: str) -> bool:
        if slot == "city":
            return len(towns().options(value)) > 1
        return slot in PLACE_SLOTS and bool(value) and len(self.slu.places.options(value)) > 1

    def look_up(self, query: Query, now: datetime) -> Offer | None:
        return (self.weather_and_time if TASK in query else self.planner).look_up(query, now)

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        return self.planner.alternative(offer, which, now)

    def is_solvable(self, goal: Query, now: datetime) -> bool:
        return self.planner.is_solvable(goal, now)


@cache
def load_city(timetable: Path | None = None, templates: Path | None = None, weather: str = "scenario") -> City:
    """Load the transit domain for a timetable.

    Args:
        timetable: A file from `timetable import`. The default is New York.
        templates: A researcher's own SLU templates.
        weather: "scenario" for made-up weather, or "open-meteo" for real forecasts.

    Returns:
        The domain. The same arguments give the same object.

    Example:
        city = load_city(Path("caltrain.npz"))
    """
    forecaster = _forecaster(weather)
    return City(Timetable.load(timetable or NEW_YORK), load_templates(templates), forecaster)


def _forecaster(weather: str) -> Forecaster:
    if weather == "scenario":
        return SimulatedWeather()
    if weather != "open-meteo":
        raise InputError(f"weather cannot be {weather!r}. {suggest(weather, ['scenario', 'open-meteo'])}")
    from dm.domains.transit.weather.open_meteo import URL, OpenMeteo  # `requests` is slow to import

    return OpenMeteo(os.environ.get("OPEN_METEO_URL", URL))


def _wording(item: Item, typed: str) -> str:
    """The span of "in 20 minutes" or "no changes" holds more than the value."""
    if item.slot == "transfers":
        return "at most {} transfers"
    is_on_the_clock = ":" in item.value and not _PART_OF_DAY.search(typed)
    return "at {}" if item.slot in TIME_SLOTS and not is_on_the_clock else "{}"
