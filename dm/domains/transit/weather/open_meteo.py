"""Real forecasts from Open-Meteo (https://open-meteo.com/), fetched so that a slow answer holds nobody up."""

import logging
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from time import monotonic

import requests
from pydantic import BaseModel

from dm.domains.transit.clock import day_meant
from dm.domains.transit.geography import Point
from dm.domains.transit.places.towns import Town
from dm.domains.transit.weather.forecasts import Forecast
from dm.waiting import Wait, block

URL = "https://api.open-meteo.com/v1/forecast"
# The least WMO code of each kind of sky.
_SKIES = {
    0: "clear",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    45: "foggy",
    51: "drizzly",
    61: "rainy",
    66: "icy, with freezing rain",
    71: "snowy",
    80: "showery",
    85: "snowy",
    95: "stormy",
}

Week = dict[date, Forecast | None]  # from the town's own today

log = logging.getLogger(__name__)


class _Daily(BaseModel, allow_inf_nan=False):
    time: list[date]
    weather_code: list[int | None]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]


class _Answer(BaseModel):
    daily: _Daily


@dataclass
class OpenMeteo:
    """Fetches real forecasts, in threads of its own.

    A turn waits only briefly. The request goes on, and its answer is kept for when the user asks again.
    """

    url: str = URL
    patience: float = 0.7  # seconds that a turn waits
    time_out: float = 5  # seconds that a request gets
    rest: float = 30  # seconds without waiting after a slow answer, and without asking after a failure
    keep: float = 1800  # seconds for which a forecast is reused

    _weeks: dict[Point, tuple[float, Future[Week]]] = field(default_factory=dict, init=False)
    _threads: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4), init=False)
    _wait_from: float = field(default=0, init=False)
    _ask_from: float = field(default=0, init=False)

    def forecast(self, town: Town, day: str, today: date, wait: Wait = block) -> Forecast | None:
        """The real forecast. "Tomorrow" and "Friday" count from the real date, not the story's."""
        week = self._week(town, wait)
        return week.get(day_meant(day, min(week))) if week else None

    def _week(self, town: Town, wait: Wait) -> Week:
        now = monotonic()
        asked_at, request = self._weeks.get(town.point, (now, None))
        if request is None or now - asked_at > self.keep or (request.done() and not request.result()):
            if now < self._ask_from:
                return {}
            request = self._threads.submit(self._fetch, town)
            self._weeks[town.point] = now, request
        if not request.done() and now >= self._wait_from:
            wait(partial(self._await, request), self.patience)
            if not request.done():
                self._wait_from = monotonic() + self.rest
        return request.result() if request.done() else {}

    def _await(self, request: Future[Week]) -> None:
        futures.wait([request], self.patience)

    def _fetch(self, town: Town) -> Week:
        query = {
            "latitude": f"{town.point[0]:.2f}",
            "longitude": f"{town.point[1]:.2f}",
            "daily": "weather_code,temperature_2m_min,temperature_2m_max",
            "temperature_unit": "fahrenheit",
            "timezone": town.timezone,
        }
        try:
            response = requests.get(self.url, query, timeout=self.time_out)
            response.raise_for_status()
            daily = _Answer.model_validate_json(response.content).daily
            days = zip(daily.weather_code, daily.temperature_2m_min, daily.temperature_2m_max, strict=True)
            return dict(zip(daily.time, (_forecast(*day) for day in days), strict=True))
        except (requests.RequestException, ValueError) as error:
            log.warning("Open-Meteo gave no forecast for %s: %s", town.name, error)
            self._ask_from = monotonic() + self.rest
            return {}


def _forecast(code: int | None, low: float | None, high: float | None) -> Forecast | None:
    if code is None or low is None or high is None:
        return None
    sky = _SKIES[max((least for least in _SKIES if least <= code), default=0)]
    return Forecast(sky, round(low), round(high), "open-meteo")
