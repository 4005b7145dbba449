"""The slots of a trip: as live studies have them, and as the thesis's experiment had them."""

from collections.abc import Sequence

from dm.domain import ANY, TASK, Ontology, Slot
from dm.domains.transit.clock import DAYS, NOW

REQUESTABLE = ("duration", "departure_time", "arrival_time", "transfers", "stops", "distance", "vehicle", "from", "to")
CLOCK_TIMES = tuple(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in range(0, 24 * 60, 5))
CITIES = ("New York", "Boston", "Chicago", "Denver", "Houston", "Miami", "Seattle", "Los Angeles", "Atlanta", "Phoenix")
FEATURED = (TASK, "from", "to", "departure_time", "arrival_time", "vehicle")
LABELS = {
    "departure_time": "Leave at",
    "arrival_time": "Arrive by",
    "vehicle": "Travel by",
    "duration": "Trip duration",
    "transfers": "Number of transfers",
    "stops": "Number of stops",
}

_DAY = Slot(DAYS, default="today", assumed=True)
_CITY = Slot(CITIES, required=True)
ASIDES = {"weather": Ontology("weather", {"city": _CITY, "day": _DAY}), "time": Ontology("time", {"city": _CITY})}


def trip_ontology(places: Sequence[str]) -> Ontology:
    slots = {
        "from": Slot(places, required=True),
        "to": Slot(places, required=True),
        "departure_time": Slot(CLOCK_TIMES, default=NOW, rival="arrival_time"),
        "arrival_time": Slot(CLOCK_TIMES, rival="departure_time"),
        "vehicle": Slot(("bus", "subway", "train", "ferry", ANY), default=ANY),
        "day": _DAY,
        "transfers": Slot(("0", "1", "2", "3")),
    }
    return Ontology("transit", slots, REQUESTABLE, ("distance",), ASIDES, "departure_time", FEATURED)


def thesis_ontology(places: Sequence[str]) -> Ontology:
    slots = {
        TASK: Slot(("connection", *ASIDES), default="connection"),
        "from": Slot(places, required=True),
        "to": Slot(places, required=True),
        "departure_time": Slot(CLOCK_TIMES),
        "departure_time_rel": Slot((NOW,), default=NOW, form_of="departure_time"),
        "arrival_time": Slot(CLOCK_TIMES),
        "arrival_time_rel": Slot((NOW,), default=NOW, form_of="arrival_time"),
        "vehicle": Slot(("bus", "tram", "subway", "train", "cable car", "ferry", "monorail", ANY), default=ANY),
        "city": Slot(CITIES),
    }
    return Ontology("transit", slots, REQUESTABLE, (), ASIDES, "departure_time", FEATURED, thesis_rules=True)
