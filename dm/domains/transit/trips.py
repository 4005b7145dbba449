"""The transit domain with no timetable behind it: when two values agree, and which goals make good tasks."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import product

from numpy.random import Generator

from dm.chance import pick
from dm.domains.transit.clock import TIME_SLOTS, WEEKDAYS, day_meant, moment, spoken
from dm.domains.transit.geography import Point, metres_between
from dm.domains.transit.manager import TripManager
from dm.domains.transit.ontology import ENDS, thesis_ontology, trip_ontology
from dm.domains.transit.places.landmarks import landmarks
from dm.domains.transit.shipped import DATA
from dm.pipeline.thesis_manager import ThesisManager
from dm.provider import Provider, Tables
from dm.slots import TASK, ActLevelDomain, Ontology, Query
from dm.words import ordinal

PLACE_TOLERANCE_METRES = 400
TIME_TOLERANCE = timedelta(minutes=2)
APART_METRES = 3 * PLACE_TOLERANCE_METRES  # so that no place can pass for two of a task's
THESIS_PLACES_OF_A_KIND = 100


class Trips(ActLevelDomain):
    """The transit domain at act level: places and the rules for goals, with no timetable."""

    users = DATA / "users.toml"
    manager = TripManager

    def __init__(self, places: Mapping[str, Point]) -> None:
        self._places = places

    @cached_property
    def card_places(self) -> Mapping[str, Point]:
        """The places that task cards name, each with its point."""
        return self._places

    @cached_property
    def days(self) -> Sequence[date]:
        """The dates that a task's story can be set on."""
        return [date(2026, 10, 20)]  # with no timetable, the date makes no difference

    @cached_property
    def vehicles(self) -> Sequence[str]:
        """The kinds of vehicle that a goal can ask for."""
        return "bus", "subway", "train"

    @cached_property
    def ontology(self) -> Ontology:  # type: ignore[override]
        return trip_ontology(tuple(self.card_places))

    @cached_property
    def data(self) -> Provider:  # type: ignore[override]
        return Tables({"places": {"name": tuple(self.card_places)}})

    def locate(self, name: str) -> Point | None:
        """Where a place is, if `name` is exactly one place."""
        return self.card_places.get(name)

    def is_solvable(self, goal: Query, now: datetime) -> bool:
        """Whether a trip meets the goal. With no timetable, one always does."""
        return True

    def agrees(self, slot: str, wanted: str, given: str, now: datetime) -> bool:
        """Whether two values mean the same: places by where they are, and times and days by their moment."""
        if slot in TIME_SLOTS:
            return abs(moment(wanted, "", now) - moment(given, "", now)) <= TIME_TOLERANCE
        if slot == "day":
            return day_meant(wanted, now.date()) == day_meant(given, now.date())
        return slot in ENDS and self._metres(wanted, given) <= PLACE_TOLERANCE_METRES

    def show(self, slot: str, value: str) -> str:
        if slot not in TIME_SLOTS:
            return value.capitalize() if value in WEEKDAYS else value
        if value.startswith("+"):
            return f"in {int(value)} minutes" if int(value) else "now"
        return spoken(time.fromisoformat(value))

    def draw_clock(self, rng: Generator) -> datetime:
        return datetime.combine(pick(rng, self.days), time(7)) + _five_minutes(rng, 0, 11 * 60)

    def fit(self, goal: Query, earlier: Sequence[Query], now: datetime, rng: Generator) -> Query | None:
        """Move a goal's time into the story's next few hours, or refuse a goal that makes a poor task."""
        if goal.get(TASK) in self.ontology.asides:
            return super().fit(goal, earlier, now, rng)
        ends = [goal["from"], goal["to"]]
        pairs = [ends, *product(ends, [other[end] for other in earlier for end in ENDS if end in other])]
        if goal.get("vehicle", "any") not in (*self.vehicles, "any"):
            return None
        if not all(self._metres(one, other) >= APART_METRES for one, other in pairs):
            return None
        goal = goal | {slot: f"{now + _five_minutes(rng, 60, 4 * 60):%H:%M}" for slot in TIME_SLOTS if slot in goal}
        return goal if self.is_solvable(goal, now) else None

    def _metres(self, one: str, other: str) -> float:
        """Not a number if either is unknown, so that they are neither near nor apart."""
        here, there = self.locate(one), self.locate(other)
        return metres_between(here, there) if here and there else float("nan")


def new_york() -> Trips:
    """The act-level domain whose places are New York's landmarks."""
    return Trips(dict(landmark.place for landmark in landmarks() if not landmark.is_area))


def thesis() -> ActLevelDomain:
    """The domain of the thesis's experiment. Only the number of names matters, so landmarks stand in for stops."""
    count = THESIS_PLACES_OF_A_KIND
    names = [landmark.place.name for landmark in sorted(landmarks(), key=lambda landmark: landmark.is_area)]
    kinds = {
        "stops": names[:count],
        "streets": [f"{ordinal(n + 1)} Street" for n in range(count)],
        "cities": names[-count:],
    }
    ontology = thesis_ontology([name for kind in kinds.values() for name in kind])
    data = Tables({kind: {"name": names} for kind, names in kinds.items()})
    return ActLevelDomain(ontology, data, DATA / "thesis.toml", ThesisManager)


def _five_minutes(rng: Generator, least: int, most: int) -> timedelta:
    return timedelta(minutes=pick(rng, range(least, most + 1, 5)))
