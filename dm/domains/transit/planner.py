"""Trips as the manager sees them: from a query to an offer, its facts and its alternatives."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial

from dm.domains.transit.clock import TIME_SLOTS, WEEKDAYS, timing
from dm.domains.transit.geography import Place
from dm.domains.transit.places.gazetteer import Gazetteer
from dm.domains.transit.routing.journeys import Journey
from dm.domains.transit.routing.router import Router
from dm.domains.transit.timetable import Timetable
from dm.slots import ANY, Offer, Query

METRES_A_MILE = 1609.344
STILL_THE_SAME_TIME = timedelta(hours=1)  # how far an alternative may be from the time asked for
LONGEST_TRIP = timedelta(hours=2)  # in a task, waiting included
MOST_RIDES = 4  # in a task
_MINUTE = timedelta(minutes=1)


class Planner:
    """Turns a query about a trip into an offer, by way of the router."""

    def __init__(self, timetable: Timetable, gazetteer: Gazetteer) -> None:
        self.timetable, self.gazetteer = timetable, gazetteer

    @cached_property
    def router(self) -> Router:
        """The router, which is built when it is first needed."""
        return Router(self.timetable)

    def look_up(self, query: Query, now: datetime) -> Offer | None:
        """The best trip for `query`, unless there is none or it has already left."""
        slot, when = timing(query, now)
        searched = {name: value for name, value in query.items() if name == slot or name not in TIME_SLOTS}
        offer = self._offer(searched, when, arrive_by=slot == "arrival_time")
        has_already_left = offer and _span_of(offer)[0] < now <= when
        return None if has_already_left else offer

    def is_solvable(self, goal: Query, now: datetime) -> bool:
        """Whether a goal has a trip that suits a task: with a ride, not too long, and not yet gone."""
        slot, asked = timing(goal, now)
        arrive_by = slot == "arrival_time"
        within = min(LONGEST_TRIP, asked - now) if arrive_by else LONGEST_TRIP
        is_plain = not goal.keys() & {"via", "transfers"}
        # The extra minute is for a walk of a few steps, which a journey leaves out.
        if is_plain and not self.router.may_ride(
            self._ends(goal), asked, arrive_by, _vehicle(goal), within + _MINUTE, MOST_RIDES
        ):
            return False
        if not (offer := self.look_up(goal, now)):
            return False
        departure, arrival = _span_of(offer)
        in_good_time = departure >= now and max(arrival, asked) - min(departure, asked) <= LONGEST_TRIP
        return in_good_time and offer.facts["stops"] != "0" and int(offer.facts["transfers"]) < MOST_RIDES

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        """Another trip for the same query. One that no longer fits the time asked for carries its own time."""
        other = self._neighbour(offer, which, now)
        if other is None:
            return None
        departure, arrival = _span_of(other)
        slot, asked = timing(offer.query, now)
        if departure < now:
            return None
        if timedelta() <= (asked - arrival if slot == "arrival_time" else departure - asked) <= STILL_THE_SAME_TIME:
            return other
        query = {name: value for name, value in offer.query.items() if name not in (*TIME_SLOTS, "day")}
        day = {"day": WEEKDAYS[departure.weekday()]} if departure.date() != now.date() else {}
        return replace(other, query=query | {"departure_time": f"{departure:%H:%M}"} | day)

    def _neighbour(self, offer: Offer, which: str, now: datetime) -> Offer | None:
        query, (departure, arrival) = offer.query, _span_of(offer)
        if which == "next":
            return self._offer(query, departure + _MINUTE, arrive_by=False)
        if which == "previous":
            return self._offer(query, arrival - _MINUTE, arrive_by=True)
        if which == "last":
            return self._offer(query, departure.replace(hour=23, minute=59), arrive_by=True)
        numbered = self.look_up(query, now)
        for _ in range(0 if which == "first" else int(which) - 1):
            numbered = numbered and self._neighbour(numbered, "next", now)
        return numbered

    def _offer(self, query: Query, when: datetime, arrive_by: bool) -> Offer | None:
        ends = self._ends(query)
        if ends[0] == ends[1] or self.timetable.day_number(when.date()) is None:
            return None
        via = self.gazetteer.by_name[query["via"]].place if "via" in query else None
        search = partial(self.router.route, *ends, when, arrive_by=arrive_by, vehicle=_vehicle(query), via=via)
        # A limit on transfers is a preference: a trip with more is better than none.
        journey = ("transfers" in query and search(max_transfers=int(query["transfers"]))) or search()
        return Offer(query, _facts(journey, query), journey.as_json()) if journey else None

    def _ends(self, query: Query) -> tuple[Place, Place]:
        return self.gazetteer.by_name[query["from"]].place, self.gazetteer.by_name[query["to"]].place


def _span_of(offer: Offer) -> tuple[datetime, datetime]:
    """When the offered trip leaves, and when it arrives."""
    return datetime.fromisoformat(offer.record["departure"]), datetime.fromisoformat(offer.record["arrival"])


def _vehicle(query: Query) -> str | None:
    return None if query.get("vehicle", ANY) == ANY else query["vehicle"]


def _facts(journey: Journey, query: Query) -> dict[str, str]:
    departure, arrival = journey.departure, journey.arrival
    return {
        "duration": str(journey.minutes),
        "departure_time": f"{departure:%H:%M}",
        "arrival_time": f"{arrival:%H:%M}",
        "transfers": str(journey.transfers),
        "stops": str(sum(leg.stops for leg in journey.rides)),
        "distance": f"{sum(leg.metres for leg in journey.legs) / METRES_A_MILE:.1f}",
        "vehicle": ", then ".join(f"the {leg.route} {leg.mode}" for leg in journey.rides) or "a walk",
        "day": WEEKDAYS[departure.weekday()],
        "from": query["from"],
        "to": query["to"],
    }
