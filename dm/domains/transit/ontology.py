"""The slots of a trip: as live studies have them, and as the thesis's experiment had them."""

from collections.abc import Sequence

from dm.domain import Ontology, Slot
from dm.domains.transit.clock import DAYS, NOW

REQUESTABLE = ("duration", "departure_time", "arrival_time", "transfers", "stops", "distance", "vehicle", "from", "to")
CLOCK_TIMES = tuple(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in range(0, 24 * 60, 5))


def trip_ontology(places: Sequence[str]) -> Ontology:
    slots = {
        "from": Slot(places, required=True),
        "to": Slot(places, required=True),
        "departure_time": Slot(CLOCK_TIMES, default=NOW, rival="arrival_time"),
        "arrival_time": Slot(CLOCK_TIMES, rival="departure_time"),
        "vehicle": Slot(("bus", "subway", "train", "ferry", "any"), default="any"),
        "day": Slot(DAYS, default="today"),
        "transfers": Slot(("0", "1", "2", "3")),
    }
    return Ontology(slots, REQUESTABLE, either_way=("distance",))


def thesis_ontology(places: Sequence[str]) -> Ontology:
    vehicles = ("bus", "tram", "subway", "train", "cable car", "ferry", "monorail", "any")
    slots = {
        "task": Slot(("connection", "weather", "platform"), default="connection", topic=True),
        "from": Slot(places, required=True),
        "to": Slot(places, required=True),
        "departure_time": Slot(CLOCK_TIMES),
        "departure_time_rel": Slot((NOW,), default=NOW),
        "arrival_time": Slot(CLOCK_TIMES),
        "arrival_time_rel": Slot((NOW,), default=NOW),
        "vehicle": Slot(vehicles, default="any"),
    }
    return Ontology(slots, REQUESTABLE, thesis_rules=True)
