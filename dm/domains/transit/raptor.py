"""RAPTOR (Delling, Pajor and Werneck's round-based search), each round done for all lines at once.

Round k finds the earliest arrival at every stop with k rides. The journey chosen is the one with the
earliest arrival once each ride is charged a penalty.
"""

from typing import NamedTuple

import numpy as np

from dm.domains.transit.footpaths import Access, Changes
from dm.domains.transit.network import Network
from dm.domains.transit.ragged import Flags, Ints, ranges

HORIZON = 24 * 3600
NEVER = 2**30


class Ride(NamedTuple):
    line: int
    stops: Ints  # from boarding to alighting
    departure: int
    arrival: int
    walk_before: int  # seconds, from the origin or the ride before


class Path(NamedTuple):
    rides: list[Ride]
    last_walk: int


class _Round(NamedTuple):
    ready: Ints  # by stop: when one could board, before this round
    arrived: Ints  # by stop: when this round's rides got there, where that was an improvement
    slots: Ints  # the improving arrivals,
    trips: Ints  # and the trip behind each


class Search(NamedTuple):
    network: Network
    changes: Changes
    usable_lines: Flags
    origin: Access
    target: Access
    stop_count: int

    def run(self, start: int, max_rides: int, penalty: int) -> Path | None:
        network, changes = self.network, self.changes
        boardable = network.slot_boards & self.usable_lines[network.slot_line]
        ready, earliest = np.full((2, self.stop_count), NEVER, dtype=np.int32)
        ready[self.origin.stops] = start + self.origin.seconds
        improved = ready < NEVER
        rounds: list[_Round] = []
        deadline, best = start + HORIZON, None
        while len(rounds) < max_rides:
            marked = improved & (ready < deadline)
            slots = np.flatnonzero(marked.take(network.slot_stop) & boardable)
            if not slots.size:
                break
            slots, trips, times = self._ride(slots, ready)
            stops = network.slot_stop[slots]
            better = (times < np.minimum(earliest, deadline)[stops]) & network.slot_alights[slots]
            arrived = np.full_like(ready, NEVER)
            np.minimum.at(arrived, stops[better], times[better])
            earliest = np.minimum(earliest, arrived)
            rounds.append(_Round(ready, arrived, slots[better], trips[better]))

            finishes = arrived[self.target.stops] + self.target.seconds
            if finishes.min() < deadline:
                deadline, best = int(finishes.min()), (len(rounds), int(finishes.argmin()))
            if best:
                deadline -= penalty

            walks = np.flatnonzero((arrived < deadline).take(changes.origin))
            before, ready = ready, ready.copy()
            np.minimum.at(ready, changes.target[walks], arrived[changes.origin[walks]] + changes.seconds[walks])
            improved = ready < before
        return self._trace(rounds[: best[0]], best[1], start) if best else None

    def _ride(self, slots: Ints, ready: Ints) -> tuple[Ints, Ints, Ints]:
        """Board at `slots` and stay on: every later slot, the best trip to it, and that trip's arrival."""
        network = self.network
        slots, trips = network.first_trips(slots, ready[network.slot_stop[slots]])
        lines = network.slot_line[slots].astype(np.int64)
        # Shifting each line below the one before lets one running minimum serve them all.
        shift = lines * len(network.trip_start)
        trips = np.minimum.accumulate(trips - shift) + shift
        last_slots = np.minimum(np.append(slots[1:], NEVER), network.line_first_slot[lines + 1] - 1)
        lengths = last_slots - slots
        reached, trips = ranges(slots + 1, lengths), np.repeat(trips, lengths)
        return (
            reached,
            trips,
            network.arrival(trips, reached - np.repeat(network.line_first_slot[lines], lengths)),
        )

    def _trace(self, rounds: list[_Round], exit_number: int, start: int) -> Path:
        """Follow the rounds back from the target, taking each ride as late as still makes the next."""
        network, changes = self.network, self.changes
        stop = self.target.stops[exit_number]
        due = rounds[-1].arrived[stop]
        rides: list[Ride] = []
        for number, (ready, arrived, slots, trips) in reversed(list(enumerate(rounds))):
            here = network.slot_stop[slots] == stop
            slots, trips = slots[here], trips[here]
            lines = network.slot_line[slots]
            positions = slots - network.line_first_slot[lines]
            pick = np.argmax(network.arrival(trips, positions) == arrived[stop])
            line, alight = lines[pick], positions[pick : pick + 1]

            # Of the stops where this trip can be caught, the one reached soonest is the nearest.
            passed = np.arange(network.line_first_slot[line], slots[pick])
            waiting = ready[network.slot_stop[passed]]
            leaves = network.departure(trips[pick : pick + 1], np.arange(len(passed)))
            board = np.argmin(
                np.where(network.slot_boards[passed] & (waiting <= leaves), waiting, NEVER), keepdims=True
            )
            stops = network.slot_stop[passed[board[0]] : slots[pick] + 1]

            if number:
                walks = np.flatnonzero(changes.target == stops[0])
                walk = walks[np.argmin(rounds[number - 1].arrived[changes.origin[walks]] + changes.seconds[walks])]
                stop, seconds = changes.origin[walk], int(changes.seconds[walk])
            else:
                seconds = int(ready[stops[0]]) - start

            later = np.arange(trips[pick], network.line_first_trip[line + 1])
            trip = later[network.arrival(later, alight) <= due][-1:]
            departure, arrival = network.departure(trip, board).item(), network.arrival(trip, alight).item()
            rides.append(Ride(int(line), stops, departure, arrival, seconds))
            due = departure - seconds
        return Path(rides[::-1], int(self.target.seconds[exit_number]))
