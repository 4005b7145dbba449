"""The domain as the judge needs it, and a sketch of it that needs no timetable."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from dm.domain import Domain, Offer, Ontology, Query
from dm.domains.transit.geography import Point
from dm.domains.transit.landmarks import landmarks
from dm.domains.transit.ontology import thesis_ontology, trip_ontology

THESIS_PLACES = 300


class World(Domain, Protocol):
    def locate(self, name: str) -> Point | None:
        """Where a place is, if `name` is exactly one place."""


@dataclass(frozen=True)
class Sketch:
    """Every query finds a trip at once. The judge looks only at the query, so simulation needs no router."""

    ontology: Ontology
    places: Mapping[str, Point]

    @classmethod
    def of(cls, places: Mapping[str, Point]) -> "Sketch":
        return cls(trip_ontology(tuple(places)), places)

    @classmethod
    def of_new_york(cls) -> "Sketch":
        return cls.of(dict(landmark.place for landmark in landmarks() if not landmark.is_area))

    @classmethod
    def of_thesis(cls) -> "Sketch":
        places = dict(landmark.place for landmark in landmarks()[:THESIS_PLACES])
        return cls(thesis_ontology(tuple(places)), places)

    def locate(self, name: str) -> Point | None:
        return self.places.get(name)

    def is_ambiguous(self, slot: str, value: str) -> bool:
        return False

    def look_up(self, query: Query, now: datetime) -> Offer:
        return Offer(query, dict.fromkeys(self.ontology.requestable, "?"))

    def alternative(self, offer: Offer, which: str, now: datetime) -> Offer:
        return offer
