"""Every place that can be named: landmarks, a timetable's stops, and the street corners in their names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from dm.domains.transit.geography import Place, Point, cartesian
from dm.domains.transit.landmarks import landmarks
from dm.domains.transit.names import Key, key_of, readable, street_spellings, without_direction
from dm.domains.transit.timetable import VEHICLES, Timetable

# Stops of one name that are this close are one place. Manhattan's namesake stations are a block apart.
ONE_PLACE_METRES = {"station": 200, "stop": 400, "corner": 400, "landmark": 0, "area": 0}
REGULAR_SHARE = 0.3  # a line that calls less often than this, beside a station's busiest, is not one of its own
LANDMARK_REACH_METRES = 2000  # a landmark further than this from every stop is in another city
BOROUGH_REACH_METRES = 5000
_STREET_BREAK = re.compile(r"/|&|@| at ", re.IGNORECASE)
_NAME_BREAK = re.compile(r"[-/()]")


@dataclass(eq=False)
class Entry:
    """One place. `name` is unique; `label` is what it would be called if it had no namesakes."""

    label: str
    kind: str  # landmark, area, station, stop or corner
    point: Point
    position: tuple[float, ...]
    name: str = ""
    borough: str = ""
    near: str = ""  # the nearest landmark
    lines: list[str] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return Place(self.name, self.point)

    def is_at(self, position: Sequence[float]) -> bool:
        return math.dist(self.position, position) < ONE_PLACE_METRES[self.kind]


class Gazetteer:
    def __init__(self, timetable: Timetable) -> None:
        self.names: dict[Key, list[Entry]] = {}
        self.streets: dict[Key, set[Key]] = defaultdict(set)  # a spelling -> the streets that it may mean
        self.corners: dict[Key, dict[Key, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        self._groups: dict[object, list[Entry]] = defaultdict(list)

        stop_positions = cartesian(timetable.stop_point)
        stops = self._add_stops(timetable, stop_positions.tolist())
        _add_lines(timetable, stops)
        sights = _landmarks_near(KDTree(stop_positions))
        self.entries = [entry for entry, _ in sights] + [entry for group in self._groups.values() for entry in group]
        _locate(self.entries, [entry for entry, _ in sights])
        _name_uniquely(self.entries)
        self.by_name = {entry.name: entry for entry in self.entries}
        self.by_feed_name: dict[str, list[Entry]] = defaultdict(list)
        for name, entry in zip(timetable.stop_name.tolist(), stops, strict=True):
            self.by_feed_name[name.casefold()].append(entry)

        named = [entry for entry in self.entries if entry.kind in ("station", "stop")]
        # A name goes to the first of these ranks that has it.
        self._add_names((name, entry) for entry, names in sights if entry.kind == "landmark" for name in names)
        self._add_names((name, entry) for entry, names in sights for name in names)
        self._add_names((name, entry) for entry in named if entry.kind == "station" for name in _spellings(entry.label))
        self._add_names((entry.label, entry) for entry in named)

    def _add_stops(self, timetable: Timetable, positions: list[list[float]]) -> list[Entry]:
        is_station = (~timetable.stop_vehicles[:, VEHICLES.index("bus")]).tolist()
        entries = []
        for name, point, position, station in zip(
            timetable.stop_name.tolist(), timetable.stop_point.tolist(), positions, is_station, strict=True
        ):
            streets = [] if station else [key_of(part) for part in _STREET_BREAK.split(name)]
            is_corner = len(streets) == 2 and all(streets)
            identity = frozenset(map(without_direction, streets)) if is_corner else (station, key_of(name))
            group = self._groups[identity]
            entry = next((other for other in group if other.is_at(position)), None)
            if entry is None:
                kind = "corner" if is_corner else "station" if station else "stop"
                group.append(entry := Entry(readable(name), kind, tuple(point), tuple(position)))
            if is_corner:
                self._add_corner(entry, *streets)
            entries.append(entry)
        return entries

    def _add_corner(self, entry: Entry, one: Key, other: Key) -> None:
        for street, cross in ((one, other), (other, one)):
            if street not in self.corners:
                for spelling in street_spellings(street):
                    self.streets[spelling].add(street)
            self.corners[street][cross].append(entry)

    def _add_names(self, names: Iterable[tuple[str, Entry]]) -> None:
        rank: dict[Key, list[Entry]] = defaultdict(list)
        for name, entry in names:
            rank[key_of(name)].append(entry)
        self.names = {key: distinct(entries) for key, entries in rank.items() if key} | self.names


def distinct(entries: Iterable[Entry]) -> list[Entry]:
    """The entries, less those that are a few steps from an earlier one."""
    kept: list[Entry] = []
    for entry in entries:
        if not any(other is entry or other.is_at(entry.position) for other in kept):
            kept.append(entry)
    return kept


def _add_lines(timetable: Timetable, entries: list[Entry]) -> None:
    """The subway lines that people know each stop by."""
    days = timetable.service_days.sum(axis=1)[timetable.trip_service]
    runs = np.bincount(timetable.profile_pattern[timetable.trip_profile], days, len(timetable.pattern_length))
    calls: dict[int, Counter[str]] = defaultdict(Counter)
    for pattern in np.flatnonzero(timetable.pattern_vehicle == VEHICLES.index("subway")):
        for stop in timetable.call_stop[slice(*timetable.pattern_first[pattern : pattern + 2])].tolist():
            calls[stop][str(timetable.pattern_route[pattern])] += int(runs[pattern])
    for stop, routes in calls.items():
        regular = [route for route, count in routes.items() if count >= REGULAR_SHARE * max(routes.values())]
        entries[stop].lines = sorted({*entries[stop].lines, *regular})


def _landmarks_near(stops: KDTree) -> list[tuple[Entry, list[str]]]:
    positions = cartesian([landmark.place.point for landmark in landmarks()])
    near = np.asarray(stops.query(positions)[0]) < LANDMARK_REACH_METRES
    return [
        (
            Entry(name, "area" if is_area else "landmark", point, tuple(position), borough=borough),
            [name, *also],
        )
        for ((name, point), also, borough, is_area), position, kept in zip(
            landmarks(), positions.tolist(), near, strict=True
        )
        if kept
    ]


def _locate(entries: list[Entry], sights: list[Entry]) -> None:
    """There are no borough outlines here, so a place takes the borough of its nearest landmark."""
    if sights:
        found = KDTree([sight.position for sight in sights]).query(np.array([entry.position for entry in entries]))
        for entry, metres, nearest in zip(entries, *(np.asarray(column).tolist() for column in found), strict=True):
            if metres < BOROUGH_REACH_METRES:
                entry.borough, entry.near = sights[nearest].borough, sights[nearest].label


def _name_uniquely(entries: list[Entry]) -> None:
    """Namesakes are told apart by their lines, or else by where they are. Landmarks keep their names."""
    labels = Counter(entry.label for entry in entries)
    taken: Counter[str] = Counter()
    for entry in entries:
        name = entry.label
        if labels[name] > 1 and entry.kind not in ("landmark", "area"):
            name += f" ({'/'.join(entry.lines) or (f'near {entry.near}' if entry.near else entry.kind)})"
        taken[name] += 1
        entry.name = name if taken[name] == 1 else f"{name} {taken[name]}"


def _spellings(station: str) -> list[str]:
    """ "Times Sq-42 St" whole, the other way round, and by each of its parts that is more than a number."""
    parts = [part for part in _NAME_BREAK.split(station) if any(map(str.isalpha, part))]
    return [station, station.replace("/", " "), " ".join(reversed(parts)), *parts]
