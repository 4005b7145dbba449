"""A day's weather in a town, and the made-up scenario that stands in for a real forecast."""

import math
from datetime import date
from typing import NamedTuple, Protocol

from dm.chance import stream, weighted
from dm.domains.transit.clock import day_meant
from dm.domains.transit.places.towns import Town
from dm.waiting import Wait, block

_SKIES = {"clear": 0.3, "partly cloudy": 0.3, "overcast": 0.17, "rainy": 0.2, "foggy": 0.03}
_HOTTEST_DAY = 200  # of the year, north of the equator


class Forecast(NamedTuple):
    """One day's weather in one town."""

    sky: str
    low: int  # degrees Fahrenheit
    high: int
    source: str  # which sentence of the replies says where it comes from


class Forecaster(Protocol):
    """A source of forecasts."""

    def forecast(self, town: Town, day: str, today: date, wait: Wait = block) -> Forecast | None:
        """The weather on a value of the `day` slot, given the story's date; None if it cannot be had just now."""


class SimulatedWeather:
    """Makes up weather to suit the latitude and season. Town and date are its seed, so all workers agree."""

    def forecast(self, town: Town, day: str, today: date, wait: Wait = block) -> Forecast:
        when, latitude = day_meant(day, today), town.point[0]
        rng = stream(when.toordinal(), f"weather in {town.name}")
        summer = math.cos(2 * math.pi * (when.timetuple().tm_yday - _HOTTEST_DAY) / 365)
        mean = 82 - 0.016 * latitude**2 + 0.5 * latitude * summer + rng.normal(0, 4)
        swing, sky = rng.uniform(4, 10), weighted(rng, _SKIES)
        sky = "snowy" if sky == "rainy" and mean < 32 else sky
        return Forecast(sky, round(mean - swing), round(mean + swing), "scenario")
