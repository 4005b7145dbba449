"""The places that tasks are drawn from and that noise confuses: each is found by its name alone."""

import math

from dm.domains.transit.geography import Point, nearest
from dm.domains.transit.language.slu import TripSLU
from dm.domains.transit.places.entries import Entry
from dm.domains.transit.places.names import key_of
from dm.domains.transit.routing.footpaths import ACCESS_METRES
from dm.domains.transit.timetable import Timetable

CARD_PLACES_OF_A_KIND = 200
CITY_RADIUS_METRES = 25_000  # stations further than this from the middle make for very long tasks


def card_places(timetable: Timetable, slu: TripSLU) -> dict[str, Point]:
    """Choose the places that task cards may name, each with its point."""
    stops = timetable.stop_position
    middle = stops.mean(axis=0).tolist()
    sights = [entry for entry in slu.places.gazetteer.entries if entry.kind == "landmark"]
    walks = nearest([entry.position for entry in sights], stops)[0] if sights else []
    places = {entry.name: entry.point for entry, walk in zip(sights, walks, strict=True) if walk <= ACCESS_METRES}
    for kind in ("station", "corner", "stop"):
        entries = [entry for entry in slu.places.gazetteer.entries if entry.kind == kind]
        entries = [entry for entry in entries if math.dist(entry.position, middle) < CITY_RADIUS_METRES] or entries
        if kind != "stop" or len(places) < CARD_PLACES_OF_A_KIND:
            spread = entries[:: max(1, len(entries) // CARD_PLACES_OF_A_KIND)]
            places |= {entry.name: entry.point for entry in spread if _is_plain(entry, slu)}
    return places


def _is_plain(entry: Entry, slu: TripSLU) -> bool:
    """Whether the entry's name, typed as it stands, is understood as that entry and nothing more.

    A station called "Northern Blvd" is not, since a person would take it for the whole street.
    """
    if key_of(entry.name) in slu.places.gazetteer.streets:
        return False
    parsed = slu.understand(f"to {entry.name}")
    return entry.name == entry.label and [item[1:] for item, _, _ in parsed] == [("to", entry.name)]
