"""Every place that can be named: landmarks, neighbourhoods, a timetable's stops, and street corners."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from dm.domains.transit.geography import Place, cartesian, metres_between, nearest
from dm.domains.transit.language.templates import Templates
from dm.domains.transit.places.entries import Entry, distinct
from dm.domains.transit.places.landmarks import Landmark, landmarks
from dm.domains.transit.places.names import (
    Key,
    key_of,
    key_words,
    numbered,
    readable,
    street_spellings,
    without_direction,
)
from dm.domains.transit.places.namesakes import name_uniquely, released_names
from dm.domains.transit.places.towns import SAME_TOWN_METRES, towns
from dm.domains.transit.ragged import Floats
from dm.domains.transit.timetable import VEHICLES, Timetable
from dm.errors import InputError
from dm.words import tokenize

REGULAR_SHARE = 0.3  # a line that calls less often than this, beside a station's busiest, is not one of its own
LANDMARK_REACH_METRES = 2000  # a landmark further than this from every stop is in another city
BOROUGH_REACH_METRES = 5000
BLOCK_METRES = (50, 130)  # numbered streets this far apart are a regular grid
MOST_BLOCKS = 10  # between the two stops that a crossing is placed from
_STREET_BREAK = re.compile(r"/|&|@| at ", re.IGNORECASE)
_NAME_BREAK = re.compile(r"[-/()]")


Named = list[tuple[str, Entry]]


class Gazetteer:
    """All the places of one timetable, indexed by every spelling of their names and streets."""

    def __init__(self, timetable: Timetable, templates: Templates) -> None:
        self.names: dict[Key, list[Entry]] = {}
        self.streets: dict[Key, set[Key]] = defaultdict(set)  # a spelling -> the streets that it may mean
        self.corners: dict[Key, dict[Key, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        self._groups: dict[object, list[Entry]] = defaultdict(list)

        stops = self._add_stops(timetable, timetable.stop_position.tolist())
        _add_lines(timetable, stops)
        self.by_feed_name: dict[str, list[Entry]] = defaultdict(list)
        for name, entry in zip(timetable.stop_name.tolist(), stops, strict=True):
            self.by_feed_name[name.casefold()].append(entry)
        self._add_crossings()
        self._add_street_names(templates.streets)

        own = [Landmark(Place(name, point), (), "", "landmark") for name, point in templates.landmarks.items()]
        sights = self._name_everything(timetable.stop_position, own, list(dict.fromkeys(stops)))
        self.entries = sights + [entry for group in self._groups.values() for entry in group]
        _locate(self.entries, [entry for entry in sights if entry.kind in ("landmark", "neighbourhood")])
        former = released_names(self.entries)
        name_uniquely(self.entries)
        self.by_name = former | {entry.name: entry for entry in self.entries}
        self._add_nicknames(templates)

    def _add_stops(self, timetable: Timetable, positions: list[list[float]]) -> list[Entry]:
        is_station = (~timetable.served_by([VEHICLES.index("bus")])).tolist()
        entries = []
        names = np.where(timetable.stop_station == "", timetable.stop_name, timetable.stop_station).tolist()
        for name, point, position, station in zip(
            names, timetable.stop_point.tolist(), positions, is_station, strict=True
        ):
            streets = [] if station else [key_of(part) for part in _STREET_BREAK.split(name)]
            is_corner = len(streets) == 2 and all(streets)
            group = self._groups[_corner_identity(*streets) if is_corner else key_of(name)]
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

    def _add_crossings(self) -> None:
        """On a grid, the corner at 44th Street lies halfway between the stops at 42nd and 46th."""
        crossings = [
            found
            for street, others in self.corners.items()
            if len(others) > 1
            for found in self._crossings_along(street)
        ]
        for street, cross, entry in crossings:
            group = self._groups[_corner_identity(street, cross)]
            if not any(other.is_at(entry.position) for other in group):
                group.append(entry)
                self._add_corner(entry, street, cross)

    def _crossings_along(self, street: Key) -> Iterator[tuple[Key, Key, Entry]]:
        known = [
            (number, cross, entry)
            for cross, entries in self.corners[street].items()
            if (number := numbered(cross))
            for entry in dict.fromkeys(entries)
        ]
        known.sort(key=lambda corner: corner[0][::-1])
        for at, ((low, kind), cross, here) in enumerate(known):
            onward = (
                (high - low, there)
                for (high, other_kind), _, there in known[at + 1 : at + MOST_BLOCKS]
                if kind == other_kind and _is_grid(here, there, high - low)
            )
            blocks, there = next(onward, (0, here))
            for step in range(1, blocks):
                between = (*cross[:-2], str(low + step), kind)
                label = readable(f"{' '.join(street)}/{' '.join(between)}".upper())
                yield street, between, _crossing(label, here, there, step / blocks)

    def _add_street_names(self, same_streets: Iterable[Sequence[str]]) -> None:
        for names in same_streets:
            keys = [key_of(name) for name in names]
            if known := {key for key in keys if key in self.corners}:
                for spelling in (spelling for key in keys for spelling in street_spellings(key)):
                    self.streets[spelling] |= known

    def _name_everything(self, reach: Floats, own: list[Landmark], stops: list[Entry]) -> list[Entry]:
        """Give each name to the first rank that has it, and return the sights."""
        sights = _within(reach, [*own, *landmarks()])
        stations = [entry for entry in stops if entry.kind == "station"]
        brand = _brand(stations)
        self._add_names((name, entry) for name, entry in sights if entry.kind == "landmark")
        self._add_names(sights)
        self._add_names((name, entry) for entry in stations for name in _spellings(entry.label, brand))
        self._add_names((entry.label, entry) for entry in stops if entry.kind != "corner")
        for name, entry in _within(reach, landmarks("neighbourhoods.csv")):
            namesakes = self.names.get(key_of(name), [])
            nearby = [other for other in namesakes if other.is_at(entry.position, LANDMARK_REACH_METRES)]
            own_station = [other for other in nearby if other.label == name or len(nearby) == 1][:1]
            self.names[key_of(name)] = (own_station or [entry]) + [other for other in namesakes if other not in nearby]
            sights += [] if own_station else [(name, entry)]
        self._add_towns(stations)
        return list(dict.fromkeys(entry for _, entry in sights))

    def _add_towns(self, stations: list[Entry]) -> None:
        """A town that begins a station's name, as in "San Jose Diridon", stands for all the stations in the town."""
        named: dict[Key, list[Entry]] = defaultdict(list)
        for entry in stations:
            key = key_of(entry.label)
            for start in (key[:length] for length in range(1, len(key)) if key[:length] not in self.names):
                if any(metres_between(town.point, entry.point) < SAME_TOWN_METRES for town in towns().called(start)):
                    named[start].append(entry)
        closest = towns().nearest_to([entry.position for entry in stations]) if named else []
        for key, namesakes in named.items():
            in_town = [entry for entry, town in zip(stations, closest, strict=True) if town in towns().called(key)]
            self.names[key] = distinct(namesakes + in_town)

    def _add_names(self, names: Iterable[tuple[str, Entry]]) -> None:
        rank: dict[Key, list[Entry]] = defaultdict(list)
        for name, entry in names:
            rank[key_of(name)].append(entry)
            if "," in name or ". " in name:  # it can be typed with its pauses too
                rank[tuple(key_words(tokenize(name)))].append(entry)
        self.names = {key: distinct(entries) for key, entries in rank.items() if key} | self.names

    def _add_nicknames(self, templates: Templates) -> None:
        for nickname, name in templates.nicknames.items():
            entries = [self.by_name[name]] if name in self.by_name else self.names.get(key_of(name))
            if not entries:
                raise InputError(
                    f"{templates.source}: places.{nickname!r} stands for {name!r}, which is no place in this "
                    "timetable. Give a name as `crowdstage parse` prints it, or [lat, lon]."
                )
            self.names[key_of(nickname)] = entries


def _corner_identity(one: Key, other: Key) -> frozenset[Key]:
    return frozenset((without_direction(one), without_direction(other)))


def _is_grid(here: Entry, there: Entry, blocks: int) -> bool:
    least, most = BLOCK_METRES
    return 0 < blocks <= MOST_BLOCKS and least < math.dist(here.position, there.position) / blocks < most


def _crossing(label: str, here: Entry, there: Entry, share: float) -> Entry:
    ends = zip(here.point + here.position, there.point + there.position, strict=True)
    lat, lon, *position = (start + (end - start) * share for start, end in ends)
    return Entry(label, "crossing", (round(lat, 6), round(lon, 6)), tuple(position))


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


def _within(reach: Floats, sights: list[Landmark]) -> Named:
    """Each name of each of the sights that has a stop near it."""
    positions = cartesian([sight.place.point for sight in sights])
    near = [metres < LANDMARK_REACH_METRES for metres in nearest(positions, reach)[0]]
    return [
        (spelling, entry)
        for ((name, point), also, borough, kind), position, kept in zip(sights, positions.tolist(), near, strict=True)
        if kept
        for entry in [Entry(name, kind, point, tuple(position), borough=borough)]
        for spelling in (name, *also)
    ]


def _locate(entries: list[Entry], sights: list[Entry]) -> None:
    """There are no borough outlines here, so a place takes the borough of its nearest landmark."""
    if sights:
        found = nearest([entry.position for entry in entries], [sight.position for sight in sights])
        for entry, metres, at in zip(entries, *found, strict=True):
            if metres < BOROUGH_REACH_METRES:
                entry.borough, entry.near = entry.borough or sights[at].borough, sights[at].label


def _brand(stations: list[Entry]) -> str:
    """The word that most stations' names end in, such as " Caltrain", which nobody bothers to type."""
    endings = Counter(" " + entry.label.removesuffix(" Station").rpartition(" ")[2] for entry in stations)
    return next((ending for ending, count in endings.items() if 2 * count > len(stations) > 2), "")


def _spellings(label: str, brand: str) -> list[str]:
    """The ways to write a station such as "Times Sq-42 St": whole, the other way round, and by each named part."""
    station = label.removesuffix(f"{brand} Station").removesuffix(brand) if brand else label
    parts = [part for part in _NAME_BREAK.split(station) if any(map(str.isalpha, part))]
    in_full = re.sub(r"^(No|So)\.? ", lambda short: "North " if short[1] == "No" else "South ", station)
    return [
        station,
        station.removesuffix(" Station"),
        station.replace("/", " "),
        " ".join(reversed(parts)),
        *parts,
        in_full,
    ]
