"""RAPTOR (Delling, Pajor and Werneck's round-based search), each round done for all its lines at once.

Round k finds the earliest arrival at stops with k rides. A journey's *cost* is its arrival plus a penalty for each
ride, and the cheapest is chosen. A stop is dropped once a lower bound shows that it leads to nothing cheap enough.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dm.domains.transit.ragged import Flags, Ints, only, ranges
from dm.domains.transit.routing.footpaths import Access, Changes
from dm.domains.transit.routing.network import Network

HORIZON = 24 * 3600
NEVER = 2**30
BEAM = 100  # stops that a rough search goes on from in each round
COST_PER_BOUND = 2.5  # about how many times its lower bound the rest of a journey costs


class Ride(NamedTuple):
    """One stretch in one vehicle, in the network's own seconds."""

    profile: int
    stops: Ints  # from boarding to alighting
    departure: int
    arrival: int
    walk_before: int  # seconds, from the origin or the ride before
    skipped: tuple[int, int]  # how many of the pattern's calls come before the ride, and after it


class RideSequence(NamedTuple):
    """What a search finds: the rides in order, and the seconds of the walk after the last."""

    rides: list[Ride]
    last_walk: int

    def unmirrored(self) -> "RideSequence":
        """Turn what was found in a mirrored network the right way round."""
        walks = [self.last_walk, *(ride.walk_before for ride in reversed(self.rides))]
        rides = [
            Ride(ride.profile, ride.stops[::-1], -ride.arrival, -ride.departure, walk, ride.skipped[::-1])
            for ride, walk in zip(reversed(self.rides), walks, strict=False)
        ]
        return RideSequence(rides, walks[-1])


class _Round(NamedTuple):
    ready: Ints  # by stop: when one could board, before this round
    arrived: Ints  # by stop: when one could be there, after it
    boarded: Ints  # the slots where its rides began, in order,
    trips: Ints  # and the trip caught at each
    left: Ints  # the slots where they were worth leaving,
    times: Ints  # and when


class _Found(NamedTuple):
    cost: int
    rounds: list[_Round]
    exit: int  # which of the target's stops


@dataclass
class RaptorSearch:
    """One search, from the stops near an origin to the stops near a target."""

    network: Network
    changes: Changes
    vehicle: int | None
    stop_count: int  # that the vehicle serves; with few, a rough search saves nothing
    origin: Access
    target: Access
    to_go: Ints  # by stop: the least that the rest of a journey costs, if it has another ride
    start: int
    max_rides: int
    penalty: int
    _was_rough: bool = False

    def __post_init__(self) -> None:
        stops, walks = self.target
        self._to_finish = self.to_go.copy()  # with another ride or without
        self._to_finish[stops] = np.minimum(self.to_go[stops], walks)

    def run(self, most: int = NEVER) -> RideSequence | None:
        """Find the cheapest rides, unless they cost over `most` seconds.

        A rough search nearly always finds the best cost, and that budget makes the exact search small.
        """
        budget = self.start + min(most, HORIZON + self.max_rides * self.penalty)
        found = self._cheapest(budget, BEAM if self.stop_count > 10 * BEAM else NEVER)
        if self._was_rough:
            found = self._cheapest(found.cost if found else budget, NEVER)
        return self._trace(found) if found else None

    def _cheapest(self, budget: int, width: int) -> _Found | None:
        """The cheapest journey within `budget` that goes on only from the `width` most promising stops of a round."""
        ready, arrived = np.full((2, len(self.to_go)), NEVER, dtype=np.int32)
        marked = self.origin.stops
        ready[marked] = self.start + self.origin.seconds
        lines = self.network.running(self.start, budget, self.vehicle)
        rounds: list[_Round] = []
        found = None
        while marked.size and len(rounds) < self.max_rides:
            rounds.append(self._round(marked, lines, ready, arrived, budget - len(rounds) * self.penalty))
            before = arrived
            arrived = rounds[-1].arrived
            charged = len(rounds) * self.penalty

            finishes = arrived[self.target.stops] + self.target.seconds
            finish = finishes.item(exit_ := int(finishes.argmin()))
            if finish < self.start + HORIZON and finish + charged <= budget:
                found, budget = _Found(finish + charged, rounds.copy(), exit_), finish + charged - 1
            ready, marked = self._change((arrived < before).nonzero()[0], arrived, ready, budget - charged, width)
        return found

    def _round(self, marked: Ints, lines: Flags, ready: Ints, arrived: Ints, budget: int) -> _Round:
        """One more ride from each of the `marked` stops. `budget` is what the earlier rides' penalties have left."""
        boarded, trips = self._board(marked, lines, ready, budget)
        slots, times = self._ride(boarded, trips)
        stops = self.network.slot_stop[slots]
        is_worth = (times + self._to_finish[stops] <= budget - self.penalty) & (times < arrived[stops])
        worth = (is_worth & self.network.slot_alights[slots]).nonzero()[0]
        arrived, times = arrived.copy(), times[worth]
        np.minimum.at(arrived, stops[worth], times)
        return _Round(ready, arrived, boarded, trips, slots[worth], times)

    def _board(self, stops: Ints, lines: Flags, ready: Ints, budget: int) -> tuple[Ints, Ints]:
        """The slots at `stops` where one catches an earlier trip than further up the line, and those trips."""
        network = self.network
        slots = network.boardable_at(stops, lines)
        stops = network.slot_stop[slots]
        trips, leaves = network.first_trips(slots, ready[stops])
        hopeful = (leaves + self.to_go[stops] <= budget).nonzero()[0]
        slots, trips = slots[hopeful], trips[hopeful]
        # Shifting each line's trips below those of the line before lets one running minimum serve them all.
        earliest = np.minimum.accumulate(trips - NEVER * network.slot_line[slots])
        gains = np.ones(len(slots), dtype=bool)
        gains[1:] = earliest[1:] < earliest[:-1]
        return only(slots, gains), only(trips, gains)

    def _ride(self, boarded: Ints, trips: Ints) -> tuple[Ints, Ints]:
        """Each slot that `trips` reach before an earlier one takes over, and when."""
        network = self.network
        last = network.slot_last[boarded]
        np.minimum(last[:-1], boarded[1:], out=last[:-1])
        hops = last - boarded
        slots = ranges(boarded + 1, hops)
        calls = (network.trip_call[trips] + network.slot_position[boarded] - boarded).repeat(hops) + slots
        return slots, network.trip_start[trips].repeat(hops) + network.arrives[calls]

    def _change(self, stops: Ints, arrived: Ints, ready: Ints, budget: int, width: int) -> tuple[Ints, Ints]:
        """`ready` after changing at `stops`, and the stops where that is sooner and may still be within `budget`."""
        stops = self._hopeful(stops, arrived, budget, width)
        sooner = ready.copy()
        np.minimum.at(sooner, *self.changes.onward(stops, arrived[stops]))
        return sooner, self._hopeful((sooner < ready).nonzero()[0], sooner, budget, width)

    def _hopeful(self, stops: Ints, times: Ints, budget: int, width: int) -> Ints:
        """Those of `stops` from which a journey may be within `budget`; at most `width` of them."""
        stops = only(stops, times[stops] + self.to_go[stops] <= budget)
        if len(stops) <= width:
            return stops
        self._was_rough = True
        return stops[(times[stops] + COST_PER_BOUND * self.to_go[stops]).argpartition(width)[:width]]

    def _trace(self, found: _Found) -> RideSequence:
        """Follow the rounds back from the target, taking each ride as late as still makes the next."""
        network, rounds = self.network, found.rounds
        stop = self.target.stops.item(found.exit)
        due = rounds[-1].arrived.item(stop)
        rides: list[Ride] = []
        for number, (ready, _, boarded, trips, left, times) in reversed(list(enumerate(rounds))):
            here = (network.slot_stop[left] == stop).nonzero()[0]
            alight = left.item(here[times[here].argmin()])
            trip = trips.item(boarded.searchsorted(alight) - 1)

            # Of the stops where this trip can be caught, the one reached soonest is the nearest.
            passed = slice(alight - network.slot_position.item(alight), alight)
            waiting = ready[network.slot_stop[passed]]
            catchable = waiting <= network.departure(trip, network.slot_position[passed])
            position = np.where(catchable & network.slot_boards[passed], waiting, NEVER).argmin(0, keepdims=True)
            stops = network.slot_stop[passed.start + position.item() : alight + 1]
            if number:
                stop, walk = self.changes.best_to(stops.item(0), rounds[number - 1].arrived)
            else:
                walk = ready.item(stops.item(0)) - self.start

            while network.arrival(trip + 1, alight) <= due:
                trip += 1
            departure = network.departure(trip, position).item()
            skipped = position.item(), network.slot_last.item(alight) - alight
            profile = network.trip_profile.item(trip)
            rides.append(Ride(profile, stops.copy(), departure, network.arrival(trip, alight), walk, skipped))
            due = departure - walk
        return RideSequence(rides[::-1], self.target.seconds.item(found.exit))
