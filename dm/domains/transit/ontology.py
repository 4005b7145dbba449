"""The slots of a trip: as live studies have them, and as the thesis's experiment had them."""

from collections.abc import Sequence

from dm.domains.transit.clock import DAYS, NOW
from dm.pipeline.thesis_ontology import ThesisOntology
from dm.slots import ANY, TASK, Ontology, Slot

REQUESTABLE = ("duration", "departure_time", "arrival_time", "transfers", "stops", "distance", "vehicle", "from", "to")
CLOCK_TIMES = tuple(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in range(0, 24 * 60, 5))
ENDS = ("from", "to")
PLACE_SLOTS = (*ENDS, "via")
# Those that cards ask about and that noise confuses, from every time zone. Users can name any in data/us-cities.csv.
CITIES = (
    *("New York City, NY", "Boston, MA", "Philadelphia, PA", "Atlanta, GA", "Miami, FL", "Detroit, MI"),
    *("Chicago, IL", "Houston, TX", "Dallas, TX", "Austin, TX", "Nashville, TN", "New Orleans, LA", "Minneapolis, MN"),
    *("Denver, CO", "Phoenix, AZ", "Salt Lake City, UT", "Albuquerque, NM", "Los Angeles, CA", "San Francisco, CA"),
    *("San Diego, CA", "Seattle, WA", "Las Vegas, NV", "Anchorage, AK", "Honolulu, HI"),
)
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


def _asides(cities: Sequence[str]) -> dict[str, Ontology]:
    city = Slot(cities, required=True)
    return {"weather": Ontology("weather", {"city": city, "day": _DAY}), "time": Ontology("time", {"city": city})}


def trip_ontology(places: Sequence[str]) -> Ontology:
    """The slots of a live study, whose noise confuses `places` with one another."""
    slots = {
        "from": Slot(places, required=True),
        "to": Slot(places, required=True),
        "departure_time": Slot(CLOCK_TIMES, default=NOW, rival="arrival_time"),
        "arrival_time": Slot(CLOCK_TIMES, rival="departure_time"),
        "vehicle": Slot(("bus", "subway", "train", "ferry", ANY), default=ANY),
        "day": _DAY,
        "transfers": Slot(("0", "1", "2", "3")),
        "via": Slot(places),
    }
    return ThesisOntology("transit", slots, REQUESTABLE, _asides(CITIES), "departure_time", FEATURED)


def thesis_ontology(places: Sequence[str]) -> Ontology:
    """The slots of the thesis's experiment, in which the task is a slot too."""
    cities = CITIES[:10]
    asides = _asides(cities)
    slots = {
        TASK: Slot(("connection", *asides), default="connection"),
        "from": Slot(places, required=True),
        "to": Slot(places, required=True),
        "departure_time": Slot(CLOCK_TIMES),
        "departure_time_rel": Slot((NOW,), default=NOW, form_of="departure_time"),
        "arrival_time": Slot(CLOCK_TIMES),
        "arrival_time_rel": Slot((NOW,), default=NOW, form_of="arrival_time"),
        "vehicle": Slot(("bus", "tram", "subway", "train", "cable car", "ferry", "monorail", ANY), default=ANY),
        "city": Slot(cities),
    }
    return ThesisOntology("transit", slots, REQUESTABLE, asides, "departure_time", FEATURED, single_goal=True)
