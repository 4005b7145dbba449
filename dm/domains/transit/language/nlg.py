"""The system's acts in words, from the templates in `data/replies.toml`."""

import re
import tomllib
from collections.abc import Sequence
from datetime import datetime, time
from itertools import groupby
from typing import Any

from numpy.random import Generator

from dm.chance import pick
from dm.domains.transit.clock import NOW, TIME_SLOTS, WEEKDAYS, spoken, timing
from dm.domains.transit.language.choices import MAX_LISTED
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.names import readable
from dm.domains.transit.places.towns import HERE, towns
from dm.domains.transit.routing.router import MAX_TRANSFERS
from dm.domains.transit.shipped import DATA
from dm.pipeline.acts import Item
from dm.slots import TASK, Offer, Query

REPLIES = DATA / "replies.toml"
_SIGN_TRIMMINGS = re.compile(r"^(?:LIMITED|LTD|SELECT BUS|RUSH) (?=.)| (?i:via) .*")
_PHRASE_ORDER = ("from", "to", "via", "vehicle", "transfers", "departure_time", "arrival_time", "day")


class TripNLG:
    """Words the system's acts about trips, the weather and the time."""

    def __init__(self, places: PlaceFinder) -> None:
        self.places = places
        self.replies = tomllib.loads(REPLIES.read_text(encoding="utf-8"))

    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        """The reply for `acts`. `offer` is the one that they are about, and `rng` picks among wordings."""
        parts = []
        for act, group in groupby(acts, key=lambda item: item.act):
            items = list(group)
            if act == "inform":
                parts += [self._fill(rng, act, slot, value=fact_in_words(slot, value)) for _, slot, value in items]
            elif act in ("offer", "no_match") and items[0].slot == TASK:
                parts.append(self._aside({item.slot: item.value for item in items}, offer, rng))
            elif act == "offer" and offer:
                parts.append(self._offer(offer, now, rng))
            else:
                parts.append(self._sentence(items, now, rng))
        return " ".join(parts).replace("\n ", "\n").strip()

    def _offer(self, offer: Offer, now: datetime, rng: Generator) -> str:
        query, act = dict(offer.query), "offer"
        if "transfers" in query and int(offer.facts["transfers"]) > int(query["transfers"]):
            act = "offer_with_more_transfers"
            del query["transfers"]
        return f"{self._fill(rng, act, phrases=_trip(query, now))}\n{_itinerary(offer.record, now)}\n"

    def _aside(self, query: Query, offer: Offer | None, rng: Generator) -> str:
        task, city = query[TASK], offer.facts["city"] if offer else query["city"]
        where = city if city == HERE else f"in {city}"
        if not offer:
            return self._fill(rng, f"no_{task}", where=where)
        facts = offer.facts
        if task == "time":
            clock = fact_in_words("departure_time", facts["time"])
            day = fact_in_words("day", facts["day"])
            return self._fill(rng, task, where=where, time=clock, day=day, zone=facts["zone"])
        when = _phrase("day", query.get("day", "today"))
        forecast = self._fill(rng, task, where=where, when=when[0].upper() + when[1:], **facts)
        return f"{forecast} {self._fill(rng, 'source', facts['source'])}"

    def _sentence(self, items: list[Item], now: datetime, rng: Generator) -> str:
        act, slot, value = items[0]
        values = {item.slot: item.value for item in items}
        if act == "implconfirm":
            return self._fill(rng, act, phrases=_phrases(values))
        if act == "confirm":
            return self._fill(rng, "confirm_any" if value == "any" else act, wish=_wish(slot, value))
        if act == "select":
            return self._fill(rng, act, first=_wish(slot, value), second=_wish(slot, items[1].value))
        if act == "disambiguate":
            return self._which_town(value, rng) if slot == "city" else self._which_place(value, rng)
        if act == "no_match":
            act = "same_place" if values["from"] == values["to"] else act
            return self._fill(rng, act, value=values["to"], phrases=_trip(values, now))
        return self._fill(rng, act, slot, value=value)

    def _which_place(self, value: str, rng: Generator) -> str:
        options = self.places.options(value)
        is_street = all(entry.kind in ("corner", "crossing") for entry in options)
        names = [f"{entry.name} in {entry.borough}" if entry.borough else entry.name for entry in options]
        return self._which(value, names, "disambiguate_street" if is_street else "disambiguate_many", rng)

    def _which_town(self, value: str, rng: Generator) -> str:
        return self._which(value, [town.name for town in towns().options(value)], "disambiguate_towns", rng)

    def _which(self, value: str, names: list[str], if_too_many: str, rng: Generator) -> str:
        if len(names) > MAX_LISTED:
            return self._fill(rng, if_too_many, value=value)
        comma = "; " if "," in names[0] else ", "
        return self._fill(rng, "disambiguate", value=value, options=f"{comma.join(names[:-1])} or {names[-1]}")

    def _fill(self, rng: Generator, act: str, slot: str = "", **blanks: str) -> str:
        entry = self.replies[act]
        template: str = pick(rng, entry[slot] if isinstance(entry, dict) else entry)
        return template.format(**blanks)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _length(minutes: int) -> str:
    hours = [_count(minutes // 60, "hour")] if minutes >= 60 else []
    return " ".join(hours + ([_count(minutes % 60, "minute")] if minutes % 60 or not hours else []))


def _phrase(slot: str, value: str) -> str:
    if slot in TIME_SLOTS:
        verb, preposition = ("leaving", "at") if slot == "departure_time" else ("arriving", "by")
        if value.startswith("+"):
            return f"{verb} now" if value == NOW else f"{verb} in {_length(int(value))}"
        return f"{verb} {preposition} {spoken(time.fromisoformat(value))}"
    if slot == "vehicle":
        return "by any vehicle" if value == "any" else f"by {value}"
    if slot == "day":
        return f"on {value.capitalize()}" if value in WEEKDAYS else value
    if slot == "transfers" and int(value) >= MAX_TRANSFERS:
        return "with any number of transfers"
    if slot == "transfers":
        return f"with at most {_count(int(value), 'transfer')}" if int(value) else "with no transfers"
    return f"{slot} {value}"


def _phrases(values: Query) -> str:
    return (
        " ".join(_phrase(slot, values[slot]) for slot in _PHRASE_ORDER if slot in values)
        .replace(" leaving", ", leaving")
        .replace(" arriving", ", arriving")
    )


def _wish(slot: str, value: str) -> str:
    phrase = _phrase(slot, value)
    if slot in TIME_SLOTS:
        return phrase.replace("leaving", "leave").replace("arriving", "arrive")
    return f"{'leave' if slot == 'from' else 'go' if slot == 'to' else 'travel'} {phrase}"


def _trip(query: Query, now: datetime) -> str:
    """The query as it was searched, so that the user can see what was misheard."""
    slot, when = timing(query, now)
    searched = {name: value for name, value in query.items() if name not in TIME_SLOTS} | {slot: query.get(slot, NOW)}
    if when.date() != now.date():
        searched = {"day": "tomorrow"} | searched | {slot: f"{when:%H:%M}"}
    return _phrases(searched)


def fact_in_words(slot: str, value: str) -> str:
    """A detail of an offer as people read it, such as "1 hour 5 minutes"."""
    if slot in TIME_SLOTS:
        return spoken(time.fromisoformat(value))
    if slot == "duration":
        return _length(int(value))
    if slot == "distance":
        return f"{value} miles"
    if slot in ("transfers", "stops"):
        return _count(int(value), slot[:-1]) if int(value) else f"no {slot}"
    return value.capitalize() if slot == "day" else value


def _itinerary(journey: dict[str, Any], now: datetime) -> str:
    lines, legs = [], journey["legs"]
    rides = [at for at, leg in enumerate(legs) if leg["mode"] != "walk"]
    for at, leg in enumerate(legs):
        leaves, arrives = (datetime.fromisoformat(leg[end]) for end in ("departure", "arrival"))
        origin, destination = readable(leg["from"]), readable(leg["to"])
        if leg["mode"] == "walk":
            if origin != destination or not rides or at > rides[-1]:
                step = f"Walk to {destination}"
            else:
                step = f"Change at {destination}" if at > rides[0] else f"Walk to the stop at {destination}"
        else:
            towards = f" (towards {readable(_SIGN_TRIMMINGS.sub('', leg['headsign']))})" if leg["headsign"] else ""
            verb = "Stay aboard as it becomes" if leg.get("in_seat") else "Take"
            step = f"{verb} the {leg['route']} {leg['mode']} from {origin} to {destination}{towards}"
        lines.append(f"\u2022 {spoken(leaves)}: {step}.")
    day = "" if arrives.date() == now.date() else f" on {WEEKDAYS[arrives.weekday()].capitalize()}"
    return "\n".join([*lines, f"You arrive at {spoken(arrives)}{day}."])
