"""The system's acts in words, from the templates in `data/replies.toml`."""

import re
import tomllib
from collections.abc import Sequence
from datetime import datetime, time
from itertools import groupby
from pathlib import Path
from typing import Any

from numpy.random import Generator

from dm.acts import Item
from dm.chance import pick
from dm.domain import Offer, Query
from dm.domains.transit.choices import MAX_LISTED
from dm.domains.transit.clock import NOW, TIME_SLOTS, WEEKDAYS, spoken, timing
from dm.domains.transit.names import readable
from dm.domains.transit.places import PlaceFinder

REPLIES = Path(__file__).parent / "data" / "replies.toml"
_SIGN_TRIMMINGS = re.compile(r"^(?:LIMITED|LTD|SELECT BUS|RUSH) (?=.)| (?i:via) .*")
_PHRASE_ORDER = ("from", "to", "vehicle", "transfers", "departure_time", "arrival_time", "day")


class Nlg:
    def __init__(self, places: PlaceFinder) -> None:
        self.places = places
        self.replies = tomllib.loads(REPLIES.read_text(encoding="utf-8"))

    def say(self, acts: Sequence[Item], offer: Offer | None, now: datetime, rng: Generator) -> str:
        parts = []
        for act, group in groupby(acts, key=lambda item: item.act):
            items = list(group)
            if act == "inform":
                parts += [self._fill(rng, act, slot, value=_fact(slot, value)) for _, slot, value in items]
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
            return self._which(value, rng)
        if act == "no_match":
            act = "same_place" if values["from"] == values["to"] else act
            return self._fill(rng, act, value=values["to"], phrases=_trip(values, now))
        return self._fill(rng, act, slot, value=value)

    def _which(self, value: str, rng: Generator) -> str:
        options = self.places.options(value)
        if len(options) > MAX_LISTED:
            return self._fill(rng, "disambiguate_many", value=value)
        *others, last = (f"{entry.name} in {entry.borough}" if entry.borough else entry.name for entry in options)
        return self._fill(rng, "disambiguate", value=value, options=f"{', '.join(others)} or {last}")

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


def _fact(slot: str, value: str) -> str:
    if slot in TIME_SLOTS:
        return spoken(time.fromisoformat(value))
    if slot == "duration":
        return _length(int(value))
    if slot == "distance":
        return f"{value} miles"
    if slot in ("transfers", "stops"):
        return _count(int(value), slot[:-1]) if int(value) else f"no {slot}"
    return value


def _itinerary(journey: dict[str, Any], now: datetime) -> str:
    lines = []
    for leg in journey["legs"]:
        leaves, arrives = (datetime.fromisoformat(leg[end]) for end in ("departure", "arrival"))
        origin, destination = readable(leg["from"]), readable(leg["to"])
        if leg["mode"] == "walk":
            step = f"Walk to {destination}" if origin != destination else f"Change at {destination}"
        else:
            towards = f" (towards {readable(_SIGN_TRIMMINGS.sub('', leg['headsign']))})" if leg["headsign"] else ""
            step = f"Take the {leg['route']} {leg['mode']} from {origin} to {destination}{towards}"
        lines.append(f"\u2022 {spoken(leaves)}: {step}.")
    day = "" if arrives.date() == now.date() else f" on {WEEKDAYS[arrives.weekday()].capitalize()}"
    return "\n".join([*lines, f"You arrive at {spoken(arrives)}{day}."])
