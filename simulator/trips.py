"""Transit tasks: drawing them from a seed, and showing a stage as a card."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import Any

from numpy.random import Generator

from dm.chance import pick, weighted
from dm.domain import Ontology, Query
from dm.domains.transit.city import City, span_of
from dm.domains.transit.clock import TIME_SLOTS, WEEKDAYS, spoken, timing
from dm.domains.transit.geography import metres_between
from dm.domains.transit.timetable import VEHICLES
from dm.errors import InputError
from simulator.judge import PLACE_TOLERANCE_METRES
from simulator.tasks import Stage, Task
from simulator.world import World

STAGE_NAMES = ("connection", "details", "changed goal")
LABELS = {
    "from": "From",
    "to": "To",
    "departure_time": "Leave at",
    "arrival_time": "Arrive by",
    "vehicle": "Travel by",
    "duration": "Trip duration",
    "transfers": "Number of transfers",
    "stops": "Number of stops",
    "distance": "Distance",
}
DETAILS = ("duration", "transfers", "stops", "distance")  # an offer states none of these unasked
APART_METRES = 3 * PLACE_TOLERANCE_METRES  # so that no place can pass for two of a task's
VEHICLE_SHARES = {"subway": 4, "bus": 4, "train": 2, "ferry": 1}
LONGEST_TRIP = timedelta(hours=2)  # waiting included

ANY_DAY = date(2026, 10, 20)  # with no timetable behind it, the date makes no difference
THESIS_TURN_LIMIT = 120
THESIS_TIMES = {
    "": 0.3,
    "departure_time": 0.1,
    "arrival_time": 0.1,
    "departure_time_rel": 0.25,
    "arrival_time_rel": 0.25,
}


def single_task(ontology: Ontology, rng: Generator) -> Task:
    """The thesis's one-goal dialogue (Table 4.3)."""
    slots = [weighted(rng, THESIS_TIMES), "vehicle" if rng.random() < 0.5 else ""]
    goal = {slot: pick(rng, ontology.slots[slot].values) for slot in ("from", "to", *slots) if slot}
    stage = Stage(STAGE_NAMES[0], {"task": "connection", **goal})
    return Task(datetime.combine(ANY_DAY, time()), (stage,), THESIS_TURN_LIMIT)


def staged_task(world: World, rng: Generator, tries: int = 50_000) -> Task:
    """The three-stage task. In a real city each goal is checked to have a sensible trip."""
    city = world if isinstance(world, City) else None
    days = city.timetable.fullest_week if city else [ANY_DAY]
    running = [VEHICLES[kind] for kind in set(city.timetable.pattern_vehicle)] if city else VEHICLES[:3]
    vehicles = [vehicle for vehicle, share in VEHICLE_SHARES.items() if vehicle in running for _ in range(share)]

    goals: list[Query] = []
    for attempt in range(tries):
        if not goals or attempt % 30 == 0:  # the day or the first goal may be what cannot be built on
            goals, now = [], datetime.combine(pick(rng, days), time(7)) + _five_minutes(rng, 0, 11 * 60)
        goal = _goal(world.ontology, now, vehicles, rng, complete=bool(goals))
        if _ends_are_apart(goal, goals, world) and (city is None or _is_solvable(goal, city, now)):
            goals.append(goal)
        if len(goals) == 2:
            ask = tuple(DETAILS[index] for index in rng.permutation(len(DETAILS))[:2])
            connection, details, changed = STAGE_NAMES
            return Task(now, (Stage(connection, goals[0]), Stage(details, ask=ask), Stage(changed, goals[1])))
    raise InputError(
        f"The timetable gives no task: it needs four places {APART_METRES} m apart, with daytime trips between "
        "them. Import a larger feed."
    )


def card(task: Task, stage: Stage) -> dict[str, Any]:
    """Labelled facts, not a sentence to copy."""
    return {
        "title": stage.name,
        "now": f"{WEEKDAYS[task.now.weekday()].capitalize()} {spoken(task.now)}",
        "facts": [
            {
                "slot": slot,
                "label": LABELS[slot],
                "text": spoken(time.fromisoformat(value)) if slot in TIME_SLOTS else value,
            }
            for slot, value in stage.goal.items()
        ],
        "ask": [{"slot": slot, "label": LABELS[slot]} for slot in stage.ask],
    }


def _goal(ontology: Ontology, now: datetime, vehicles: Sequence[str], rng: Generator, complete: bool) -> Query:
    goal = {end: pick(rng, ontology.slots[end].values) for end in ("from", "to")}
    if complete or rng.random() < 0.7:
        goal[pick(rng, TIME_SLOTS)] = f"{now + _five_minutes(rng, 60, 4 * 60):%H:%M}"
    if complete or rng.random() < 0.6:
        goal["vehicle"] = pick(rng, vehicles)
    return goal


def _five_minutes(rng: Generator, least: int, most: int) -> timedelta:
    return timedelta(minutes=pick(rng, range(least, most + 1, 5)))


def _ends_are_apart(goal: Query, earlier: list[Query], world: World) -> bool:
    ends = [goal["from"], goal["to"]]
    pairs = [ends, *product(ends, [other[end] for other in earlier for end in ("from", "to")])]
    return all(
        (here := world.locate(one)) and (there := world.locate(other)) and metres_between(here, there) >= APART_METRES
        for one, other in pairs
    )


def _is_solvable(goal: Query, city: City, now: datetime) -> bool:
    if not (offer := city.look_up(goal, now)):
        return False
    departure, arrival = span_of(offer)
    asked = timing(goal, now)[1]
    in_good_time = departure >= now and max(arrival, asked) - min(departure, asked) <= LONGEST_TRIP
    return in_good_time and offer.facts["stops"] != "0" and int(offer.facts["transfers"]) <= 3
