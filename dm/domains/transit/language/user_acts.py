"""The items that a template may give: those that the manager can act on and the system can put into words."""

import re

from dm.domains.transit.clock import DAYS, TIME_SLOTS
from dm.domains.transit.ontology import REQUESTABLE
from dm.domains.transit.timetable import VEHICLES
from dm.errors import InputError, suggest
from dm.pipeline.acts import Item, read_items
from dm.slots import ANY

COPY = "@"  # in `inform(from=@to)`, the value that another slot has in the trip in hand

_PLAIN = ("hello", "bye", "thankyou", "affirm", "negate", "repeat", "restart", "help", "null")
_TIME = r"([01]\d|2[0-3]):[0-5]\d|\+\d{1,4}"
_VALUES = {
    "task": "connection|weather|time",
    "from": f"{COPY}to",
    "to": f"{COPY}from",
    "departure_time": f"{_TIME}|{COPY}arrival_time",
    "arrival_time": f"{_TIME}|{COPY}departure_time",
    "city": ".+",
    "day": "|".join(DAYS),
    "vehicle": "|".join((*VEHICLES, ANY)),
    "transfers": r"\d",
    "alternative": "next|previous|first|last|2|3|4",
}


def checked_items(written: str) -> list[Item]:
    """Read the items that a template gives, and refuse any that the manager could not act on."""
    items = read_items(written)
    for act, slot, value in items:
        if act not in (acts := (*_PLAIN, "inform", "deny", "confirm", "request")):
            raise InputError(f"{written!r} has no act that a user can make. {suggest(act, acts)}")
        if act == "request" and slot not in REQUESTABLE:
            raise InputError(f"{written!r} names nothing that can be asked for. {suggest(slot, REQUESTABLE)}")
        if act in ("inform", "confirm") or value:
            if slot not in _VALUES:
                raise InputError(f"{written!r} has no slot that a template can fill. {suggest(slot, _VALUES)}")
            if not re.fullmatch(_VALUES[slot], value):
                allowed = "HH:MM or +MINUTES" if slot in TIME_SLOTS else _VALUES[slot].replace(r"\d", "0 to 9")
                raise InputError(f"{written!r} has no value of {slot}. Write {allowed}.")
    return items
