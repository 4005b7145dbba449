"""The asides of the transit domain: the weather and the time in a US city, or in a place on the timetable."""

from datetime import datetime
from zoneinfo import ZoneInfo

from dm.domains.transit.clock import WEEKDAYS
from dm.domains.transit.places.finder import PlaceFinder
from dm.domains.transit.places.towns import HERE, Town, towns
from dm.domains.transit.timetable import Timetable
from dm.domains.transit.weather.forecasts import Forecaster
from dm.slots import TASK, Offer, Query
from dm.waiting import Wait, block


class WeatherAndTime:
    """Answers questions about the weather and the local time."""

    def __init__(self, timetable: Timetable, places: PlaceFinder, forecaster: Forecaster) -> None:
        self.timetable, self.places, self.forecaster = timetable, places, forecaster
        self.wait: Wait = block

    def look_up(self, query: Query, now: datetime) -> Offer | None:
        """The forecast or the time for the query's city, or None if either cannot be had."""
        if not (town := self._town(query["city"])):
            return None
        if query[TASK] == "time":
            there = now.replace(tzinfo=self.timetable.tzinfo).astimezone(ZoneInfo(town.timezone))
            facts = {"time": f"{there:%H:%M}", "day": WEEKDAYS[there.weekday()], "zone": f"{there:%Z}"}
        elif forecast := self.forecaster.forecast(town, query.get("day", "today"), now.date(), self.wait):
            facts = {name: str(value) for name, value in forecast._asdict().items()}
        else:
            return None
        return Offer(query, facts | {"city": town.name})

    def _town(self, value: str) -> Town | None:
        if value == HERE:
            lat, lon = self.timetable.stop_point.mean(axis=0).tolist()
            return Town(HERE, (lat, lon), self.timetable.timezone)
        local = (Town(value, entry.point, self.timetable.timezone) for entry in self.places.options(value))
        return next(iter(towns().options(value) or local), None)
