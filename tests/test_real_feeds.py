"""Published feeds. The large ones take minutes, so they run only with ALL_FEEDS=1."""

import os
from datetime import date, datetime, time, timedelta

import numpy as np
import pytest
from conftest import run, run_json, shared
from reference import Reference, metres

from dm import import_feeds, load_city, make_policy
from dm.domains.transit.geography import Place
from dm.domains.transit.routing.bounds import with_bounds
from dm.domains.transit.routing.router import Router
from simulator import Chat

ALL_FEEDS = bool(os.environ.get("ALL_FEEDS"))
LARGE = pytest.mark.skipif(not ALL_FEEDS, reason="a large feed: set ALL_FEEDS=1")
MTA = ("subway", "mnr", "bus_m", "bus_bk", "bus_bx", "bus_qns", "bus_si", "bus_busco")


@pytest.mark.parametrize(
    ("feed", "day"),
    [
        ("other/nyc_ferry", "2026-10-23"),
        ("other/path", "2025-12-19"),
        ("other/caltrain", "2017-07-17"),
        ("other/cairns", "2014-05-31"),
        ("mta/lirr", "2026-10-23"),
        ("other/sao_paulo", "2008-01-02"),
        *(pytest.param(f"mta/{name}", "2026-10-23", marks=LARGE) for name in MTA),
    ],
)
def test_the_earliest_arrival_matches_a_plain_search(feed, day):
    path, day = shared(f"data/gtfs/{feed}.zip"), date.fromisoformat(day)
    reference = Reference(path, day)
    router = Router(with_bounds(import_feeds([path]), transfer_penalty=0))
    rng, points, midnight = np.random.default_rng(0), list(reference.points.values()), datetime.combine(day, time())
    found = 0
    while found < (100 if ALL_FEEDS else 10):
        (origin, destination), start = (points[n] for n in rng.integers(len(points), size=2)), int(rng.integers(86400))
        if metres(origin, destination) > 1700:
            when = midnight + timedelta(seconds=start)
            journey = router.route(Place("A", origin), Place("B", destination), when, max_transfers=30)
            arrival = journey and (journey.arrival - midnight).total_seconds()
            assert arrival == reference.earliest_arrival(origin, destination, start), (origin, destination, when)
            found += bool(journey)


def test_another_city_gives_a_study_its_places_tasks_and_clock(tmp_path):
    timetable = tmp_path / "caltrain.npz"
    imported = run("timetable", "import", shared("data/gtfs/other/caltrain.zip"), "--out", timetable)
    assert "expired on 2019-07-20" in imported.stderr

    city = load_city(timetable)
    assert all("Caltrain" in name for name in city.card_places)
    chat = Chat(city, make_policy("tuned"))
    assert "from Palo Alto Caltrain to San Francisco Caltrain" in chat.say("palo alto to san francisco").reply
    assert "11:00 am" in chat.say("what time is it in New York?").reply
    assert "don't know that destination" in chat.say("to Times Square").reply

    (tmp_path / "study.toml").write_text('timetable = "caltrain.npz"')
    assert run("rehearse", tmp_path, "--workers", 2).exit_code == 0
    assert run_json("report", tmp_path)["conditions"][0]["stages"][0]["success"] == 1
