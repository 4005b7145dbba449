"""What the router finds: a journey, and its legs."""

from datetime import datetime
from typing import Any, NamedTuple

from dm.domains.transit.geography import Point


class Leg(NamedTuple):
    mode: str  # a vehicle, or "walk"
    origin: str
    destination: str
    departure: datetime
    arrival: datetime
    metres: int
    route: str | None = None
    headsign: str = ""
    stops: int = 0
    points: tuple[Point, ...] = ()  # of each stop on the way, and both ends


class Journey(NamedTuple):
    legs: tuple[Leg, ...]

    @property
    def departure(self) -> datetime:
        return self.legs[0].departure

    @property
    def arrival(self) -> datetime:
        return self.legs[-1].arrival

    @property
    def rides(self) -> list[Leg]:
        return [leg for leg in self.legs if leg.mode != "walk"]

    @property
    def transfers(self) -> int:
        return max(len(self.rides) - 1, 0)

    def as_json(self) -> dict[str, Any]:
        legs = [
            {
                "mode": leg.mode,
                "route": leg.route,
                "from": leg.origin,
                "to": leg.destination,
                "departure": leg.departure.isoformat(),
                "arrival": leg.arrival.isoformat(),
                "headsign": leg.headsign,
                "stops": leg.stops,
                "metres": leg.metres,
            }
            for leg in self.legs
        ]
        times = {"departure": legs[0]["departure"], "arrival": legs[-1]["arrival"]}
        return {**times, "transfers": self.transfers, "legs": legs}
