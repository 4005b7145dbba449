"""RAPTOR (Delling, Pajor and Werneck's round-based search), each round done for all lines at once.

Round k finds the earliest arrival at every stop with k rides. The journey chosen is the one with the
earliest arrival once each ride is charged a penalty.
"""

from typing import NamedTuple

import numpy as np

from dm.domains.transit.ragged import Flags, Ints
from dm.domains.transit.routing.footpaths import Access, Changes
from dm.domains.transit.routing.network import Network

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
    arrived: Ints  # by stop: when this round's rides got there
    slots: Ints  # where this round's rides could be left,
    trips: Ints  # and the trip to each


class Search(NamedTuple):
    network: Network
    changes: Changes
    usable_lines: Flags
    origin: Access
    target: Access
    stop_count: int

    def run(self, start: int, max_rides: int, penalty: int) -> Path | None:
        network = self.network
        boardable = network.slot_boards & self.usable_lines.take(network.slot_line)
        ready = np.full(self.stop_count, NEVER, dtype=np.int32)
        ready[self.origin.stops] = start + self.origin.seconds
        improved = ready < NEVER
        aboard = network.slot_no_trip  # by slot: the earliest trip on which any round has left it
        rounds: list[_Round] = []
        deadline, best = start + HORIZON, None
        while len(rounds) < max_rides:
            marked = np.flatnonzero((improved & (ready < deadline)).take(network.slot_stop) & boardable)
            before, aboard = aboard, self._board(marked, ready, aboard)
            left = np.flatnonzero((aboard < before)[:-1] & network.slot_alights[1:] & (network.slot_position[1:] > 0))
            if not left.size:
                break
            slots, trips = left + 1, aboard.take(left)
            arrived = np.full_like(ready, NEVER)
            np.minimum.at(arrived, network.slot_stop.take(slots), network.arrival(trips, slots))
            rounds.append(_Round(ready, arrived, slots, trips))

            finishes = arrived[self.target.stops] + self.target.seconds
            if finishes.min() < deadline:
                deadline, best = int(finishes.min()), (len(rounds), int(finishes.argmin()))
            if best:
                deadline -= penalty
            if arrived.min() >= deadline:
                break
            after_changing = self.changes.ready(arrived)
            ready, improved = np.minimum(ready, after_changing), after_changing < ready
        return self._trace(rounds[: best[0]], best[1], start) if best else None

    def _board(self, slots: Ints, ready: Ints, aboard: Ints) -> Ints:
        """`aboard`, after catching an earlier trip at those of `slots` where one can, and staying on it."""
        network = self.network
        slots = slots[aboard.take(slots) > network.slot_first_trip.take(slots)]
        waiting = ready.take(network.slot_stop.take(slots))
        gains = np.flatnonzero(network.departure(aboard.take(slots) - 1, slots) >= waiting)
        aboard = aboard.copy()
        aboard[slots.take(gains)] = network.first_trips(slots.take(gains), waiting.take(gains))
        # Shifting each line's trips below those of the line before lets one running minimum serve them all.
        shift = network.slot_first_trip + network.slot_no_trip
        carried: Ints = np.minimum.accumulate(aboard - shift) + shift
        return carried

    def _trace(self, rounds: list[_Round], exit_number: int, start: int) -> Path:
        """Follow the rounds back from the target, taking each ride as late as still makes the next."""
        network = self.network
        stop = int(self.target.stops[exit_number])
        due = rounds[-1].arrived[stop]
        rides: list[Ride] = []
        for number, (ready, _, slots, trips) in reversed(list(enumerate(rounds))):
            here = np.flatnonzero(network.slot_stop.take(slots) == stop)
            first_here = here[np.argmin(network.arrival(trips[here], slots[here]), keepdims=True)]
            trip, alight = trips[first_here], slots[first_here]
            line = network.slot_line[alight[0]]

            # Of the stops where this trip can be caught, the one reached soonest is the nearest.
            passed = np.arange(network.line_first_slot[line], alight[0])
            waiting = ready[network.slot_stop[passed]]
            catchable = network.slot_boards[passed] & (waiting <= network.departure(trip, passed))
            board = passed[np.argmin(np.where(catchable, waiting, NEVER), keepdims=True)]
            stops = network.slot_stop[board[0] : alight[0] + 1]
            if number:
                stop, walk = self.changes.best_to(stops[0], rounds[number - 1].arrived)
            else:
                walk = int(ready[stops[0]]) - start

            later = np.arange(trip[0], network.line_first_trip[line + 1])
            trip = later[network.arrival(later, alight) <= due][-1:]
            departure, arrival = network.departure(trip, board).item(), network.arrival(trip, alight).item()
            rides.append(Ride(int(line), stops, departure, arrival, walk))
            due = departure - walk
        return Path(rides[::-1], int(self.target.seconds[exit_number]))
