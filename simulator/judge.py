"""The judge: does the query behind an offer meet a goal? One rule, for people and simulated users."""

from datetime import datetime, timedelta

from dm.domain import Query
from dm.domains.transit.clock import TIME_SLOTS, day_meant, moment
from dm.domains.transit.geography import metres_between
from simulator.world import World

JUDGE_VERSION = 1  # raise it with any change that could alter a verdict
PLACE_TOLERANCE_METRES = 400
TIME_TOLERANCE = timedelta(minutes=2)


def unmet(goal: Query, query: Query, world: World, now: datetime) -> list[str]:
    """The goal's slots that `query` gets wrong or leaves out. What it leaves open is free, but the day is today."""
    slots, day = world.ontology.slots, query.get("day", "")
    wrong = [
        slot
        for slot, wanted in goal.items()
        if not agrees(slot, wanted, query.get(slot, slots[slot].default), world, now)
    ]
    return [*wrong, "day"] if day and day_meant(day, now.date()) != now.date() else wrong


def agrees(slot: str, wanted: str, given: str, world: World, now: datetime) -> bool:
    """Places agree by where they are, times by the moment that they mean, and the rest by value."""
    if not given or not wanted or given == wanted:
        return given == wanted
    if slot in TIME_SLOTS:
        return abs(moment(wanted, "", now) - moment(given, "", now)) <= TIME_TOLERANCE
    if slot in ("from", "to") and (here := world.locate(wanted)) and (there := world.locate(given)):
        return metres_between(here, there) <= PLACE_TOLERANCE_METRES
    return given == wanted
