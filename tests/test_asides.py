"""The weather and the time, with a stand-in for Open-Meteo on loopback."""

import json
import threading
from datetime import date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from conftest import run_json, state_of

from dm import load_city, make_policy
from dm.domains.transit.ontology import CITIES
from dm.domains.transit.places.towns import towns
from dm.domains.transit.weather.forecasts import Forecast, SimulatedWeather
from dm.domains.transit.weather.open_meteo import OpenMeteo
from simulator import Chat

(BOSTON,), (DENVER,) = towns().options("Boston"), towns().options("Denver")
TUESDAY = date(2026, 10, 20)
WEEK = {
    "time": [f"2027-03-{day:02}" for day in range(4, 11)],  # from a Thursday
    "weather_code": [0, 63, 3, 3, None, 95, 73],
    "temperature_2m_min": [30.4, 41.6, 0, 0, 0, 0, 0],
    "temperature_2m_max": [44.0, 50.2, 9, 9, 9, 9, 9],
}


@pytest.fixture
def chat(city):
    return Chat(city, make_policy("tuned"))


@pytest.fixture
def service():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(dict(parse_qsl(urlsplit(self.path).query)))
            server.may_answer.wait()
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body.encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.status, server.body, server.may_answer = (
        [],
        200,
        json.dumps({"daily": WEEK}),
        threading.Event(),
    )
    server.url = f"http://127.0.0.1:{server.server_port}/v1/forecast"
    server.may_answer.set()
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.may_answer.set()
    server.shutdown()
    server.server_close()


def test_a_forecast_is_asked_for_in_pieces_and_says_that_it_is_made_up(chat):
    assert "which city" in chat.say("what's the weather like?").reply
    assert "made-up scenario" in chat.say("pheonix").reply
    assert chat.say("and tomorrow?").reply.startswith("Tomorrow it's")
    assert "Springfield, MA" in chat.say("what about Springfield").reply
    chat.say("the one in Illinois")
    assert state_of(chat).aside.offer.query == {"task": "weather", "city": "Springfield, IL", "day": "tomorrow"}
    assert "don't know that city" in chat.say("and in Paris, France?").reply
    assert "coming seven days" in chat.say("weather in Denver on March 3rd").reply


def test_a_trip_survives_an_aside(chat):
    assert "look up your trip" in chat.say("what's the weather in Miami, and how do I get from SoHo to Harlem?").reply
    assert "from SoHo to Harlem" in chat.say("yes").reply
    assert "in Harlem" in chat.say("will it rain there?").reply
    assert "minutes" in chat.say("how long does it take?").reply


@pytest.mark.parametrize(
    ("town", "now", "told"),
    [
        ("Los Angeles, CA", datetime(2026, 10, 20, 8), ("05:00", "tuesday")),
        ("Honolulu, HI", datetime(2026, 10, 20, 1), ("19:00", "monday")),
        ("Phoenix, AZ", datetime(2026, 10, 20, 8), ("05:00", "tuesday")),
        ("Phoenix, AZ", datetime(2026, 12, 1, 8), ("06:00", "tuesday")),  # Arizona keeps one time all year
        ("El Paso, TX", datetime(2026, 10, 20, 8), ("06:00", "tuesday")),
        ("here", datetime(2026, 10, 20, 8), ("08:00", "tuesday")),
    ],
)
def test_the_time_follows_real_zones(city, town, now, told):
    facts = city.look_up({"task": "time", "city": town}, now).facts
    assert (facts["time"], facts["day"]) == told


def test_each_cards_city_is_understood_with_or_without_its_state(city):
    for name in CITIES:
        for typed in (name, name.partition(",")[0].lower()):
            assert [parsed.item.value for parsed in city.slu.understand(f"weather in {typed}")] == ["weather", name]


def test_the_scenario_is_repeatable_and_suits_the_season():
    assert SimulatedWeather().forecast(BOSTON, "tomorrow", TUESDAY) == SimulatedWeather().forecast(
        BOSTON, "today", date(2026, 10, 21)
    )
    winter, summer = (SimulatedWeather().forecast(BOSTON, "today", date(2027, month, 15)) for month in (1, 7))
    assert winter.low < winter.high < 55 < summer.low


def test_asides_are_judged_as_stages():
    stages = ["--task", "staged", "--stages", "connection,weather,time", "--level", "text", "--policy", "tuned"]
    assert run_json("simulate", *stages, "--error-rate", 0, "--dialogues", 10)["success"] == 1


def test_open_meteo_is_asked_once_a_town_and_days_count_from_the_real_date(service):
    client = OpenMeteo(service.url, patience=30)
    assert client.forecast(BOSTON, "today", TUESDAY) == Forecast("clear", 30, 44, "open-meteo")
    assert client.forecast(BOSTON, "friday", TUESDAY) == Forecast("rainy", 42, 50, "open-meteo")
    assert client.forecast(BOSTON, "monday", TUESDAY) is None
    (asked,) = service.asked
    assert (
        asked.items() >= {"latitude": "42.36", "timezone": "America/New_York", "temperature_unit": "fahrenheit"}.items()
    )


@pytest.mark.parametrize(
    ("status", "body"), [(429, '{"error": true, "reason": "limit"}'), (200, "<html>"), (200, '{"daily": {}}')]
)
def test_after_a_failure_the_service_is_left_alone_for_a_while(service, status, body):
    service.status, service.body = status, body
    client = OpenMeteo(service.url, patience=30)
    assert [client.forecast(town, "today", TUESDAY) for town in (BOSTON, BOSTON, DENVER)] == [None] * 3
    assert len(service.asked) == 1


def test_a_forecast_is_awaited_in_the_servers_own_way_and_only_when_it_has_not_come(service):
    waits = []

    def wait(task, seconds):
        waits.append(seconds)
        service.may_answer.set()
        task()

    service.may_answer.clear()
    client = OpenMeteo(service.url, patience=30)
    assert [client.forecast(BOSTON, day, TUESDAY, wait).sky for day in ("today", "friday")] == ["clear", "rainy"]
    assert waits == [30]


def test_a_study_apologises_for_a_slow_forecast_and_gives_it_once_it_has_come(service, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_URL", service.url)
    chat = Chat(load_city(weather="open-meteo"), make_policy("tuned"))
    client = chat.domain.weather_and_time.forecaster
    client.patience, client.rest = 0.01, 0
    service.may_answer.clear()
    assert "can't get the forecast in Boston, MA just now" in chat.say("weather in Boston").reply
    service.may_answer.set()
    client.patience = 30
    reply = chat.say("weather in Boston").reply
    assert "clear in Boston, MA, with a high of 44" in reply
    assert "https://open-meteo.com/" in reply
    assert len(service.asked) == 1
