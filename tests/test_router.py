"""The router against a plain connection scan, on random feeds whose trips overtake and pass midnight."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from feeds import TOWN, write_feed

from dm import import_feeds
from dm.domains.transit.geography import Place
from dm.domains.transit.planner import Planner
from dm.domains.transit.routing import raptor
from dm.domains.transit.routing.bounds import with_bounds
from dm.domains.transit.routing.footpaths import CHANGE_SECONDS
from dm.domains.transit.routing.router import Router

STOPS = 12
MIDNIGHT = datetime(2027, 3, 3)  # a Wednesday, with service on both sides


def stop(number):
    return Place(f"S{number}", (51 + 0.05 * number, 0.0))  # too far apart to walk


def router_for(trips, folder, **options):
    """`trips` are lists of (stop, seconds)."""
    calls = [
        f"t{trip},{clock},{clock},{number},{order}"
        for trip, times in enumerate(trips)
        for order, (number, seconds) in enumerate(times)
        for clock in [f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"]
    ]
    tables = {
        "stops.txt": ["stop_id,stop_name,stop_lat,stop_lon", *(f"{n},S{n},{stop(n).point[0]},0" for n in range(STOPS))],
        "trips.txt": ["route_id,service_id,trip_id", *(f"b,week,t{trip}" for trip in range(len(trips)))],
        "stop_times.txt": ["trip_id,arrival_time,departure_time,stop_id,stop_sequence", *calls],
    }
    feed = TOWN | {name: "\n".join(lines) for name, lines in tables.items()} | {"frequencies.txt": None}
    return Router(with_bounds(import_feeds([write_feed(folder / "feed.zip", feed)]), **options))


def earliest_arrival(trips, origin, target, start):
    runs = [[(number, seconds + 86400 * day) for number, seconds in trip] for trip in trips for day in (-1, 0, 1)]
    hops = sorted((a[1], b[1], a[0], b[0], run) for run, times in enumerate(runs) for a, b in pairwise(times))
    ready, aboard, best = {origin: start}, set(), start + 86400
    for leaves, arrives, here, there, run in hops:
        if run in aboard or ready.get(here, np.inf) <= leaves:
            aboard.add(run)
            ready[there] = min(ready.get(there, np.inf), arrives + CHANGE_SECONDS)
            best = min(best, arrives) if there == target else best
    return best if best < start + 86400 else None


@pytest.mark.parametrize("seed", range(6))
def test_both_directions_match_a_plain_search(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(raptor, "BEAM", 1)  # or so few stops would need no second search
    rng = np.random.default_rng(seed)
    patterns = [rng.permutation(STOPS)[: rng.integers(2, 7)].tolist() for _ in range(9)]
    trips = [
        list(
            zip(
                pattern,
                (rng.integers(26 * 3600) + np.cumsum(rng.integers(60, 3000, len(pattern)))).tolist(),
                strict=True,
            )
        )
        for pattern in patterns
        for _ in range(25)
    ]
    mirrored = [[(number, -seconds) for number, seconds in reversed(trip)] for trip in trips]
    router = router_for(trips, tmp_path, transfer_penalty=0)
    for _ in range(40):
        (origin, target), clock = rng.permutation(STOPS)[:2].tolist(), int(rng.integers(86400))
        when = MIDNIGHT + timedelta(seconds=clock)
        onward = router.route(stop(origin), stop(target), when, max_transfers=STOPS)
        back = router.route(stop(origin), stop(target), when, max_transfers=STOPS, arrive_by=True)
        assert (onward and (onward.arrival - MIDNIGHT).total_seconds()) == earliest_arrival(
            trips, origin, target, clock
        )
        assert (back and (MIDNIGHT - back.departure).total_seconds()) == earliest_arrival(
            mirrored, target, origin, -clock
        )
        for journey in filter(None, (onward, back)):
            assert all(a.arrival < b.departure and a.destination == b.origin for a, b in pairwise(journey.legs))


@pytest.mark.parametrize(("minutes_saved", "transfers"), [(3, 0), (8, 1)])
def test_a_transfer_has_to_save_five_minutes(tmp_path, minutes_saved, transfers):
    trips = [[(0, 1000), (2, 5000)], [(0, 1000), (1, 2000)], [(1, 2500), (2, 5000 - 60 * minutes_saved)]]
    assert router_for(trips, tmp_path).route(stop(0), stop(2), MIDNIGHT).transfers == transfers


def test_a_journey_leaves_as_late_as_it_can(tmp_path):
    trips = [[(0, 1000), (1, 2000)], [(0, 7000), (1, 8000)], [(1, 9000), (2, 9500)]]
    assert router_for(trips, tmp_path).route(stop(0), stop(2), MIDNIGHT).departure == MIDNIGHT + timedelta(seconds=7000)


def test_a_journey_is_the_same_wherever_a_season_ends(tmp_path):
    """Night trains cross each season's ends, and the clocks change inside one."""
    table = import_feeds([write_feed(tmp_path / "town.zip")])
    long, short = Router(table), Router(table, season_days=1)
    ends = Place("Cedar Cross", (51.06, 0.0)), Place("Dock Head", (51.09, 0.0))
    found = 0
    for hours in range(0, 64 * 24, 11):
        when, arrive_by = datetime(2027, 2, 27) + timedelta(hours=hours), hours % 2 == 1
        journey = long.route(*ends, when, arrive_by=arrive_by)
        assert journey == short.route(*ends, when, arrive_by=arrive_by)
        found += bool(journey)
    assert found > 100


def test_new_york_journeys_hang_together(city):
    rng, places = np.random.default_rng(1), [Place(*place) for place in city.card_places.items()]
    found = 0
    for number in range(120):
        origin, destination = (places[index] for index in rng.permutation(len(places))[:2])
        when = datetime(2026, 10, 19) + timedelta(minutes=int(rng.integers(7 * 1440)))
        arrive_by, vehicle = number % 2 == 1, [None, "bus", "subway"][number % 3]
        if journey := city.planner.router.route(origin, destination, when, arrive_by=arrive_by, vehicle=vehicle):
            found += 1
            assert journey.arrival <= when if arrive_by else journey.departure >= when
            assert all(a.arrival <= b.departure for a, b in pairwise(journey.legs))
            assert vehicle is None or {leg.mode for leg in journey.rides} == {vehicle}
    assert found > 90


def test_a_quick_refusal_turns_away_no_goal_that_can_be_solved(city, monkeypatch):
    rng, names, now = np.random.default_rng(3), list(city.card_places), datetime(2026, 10, 21, 9)
    goals = [
        {"from": origin, "to": destination, "vehicle": "bus", ("departure_time", "arrival_time")[number % 2]: "10:45"}
        for number, (origin, destination) in enumerate(rng.choice(names, (60, 2)).tolist())
    ]
    quick, slow = city.planner, Planner(city.timetable, city.gazetteer)
    monkeypatch.setattr(slow.router, "may_ride", lambda *_: True)
    verdicts = [quick.is_solvable(goal, now) for goal in goals]
    assert verdicts == [slow.is_solvable(goal, now) for goal in goals]
    assert 10 < sum(verdicts) < 50
    assert [quick.look_up(goal, now) for goal in goals] == [slow.look_up(goal, now) for goal in goals]


def test_pruning_changes_no_new_york_journey(city, monkeypatch):
    """The shipped bounds and the rough search, against a search that has neither."""
    rng, places = np.random.default_rng(2), [Place(*place) for place in city.card_places.items()]
    queries = [
        (
            [places[index] for index in rng.permutation(len(places))[:2]],
            datetime(2026, 10, 19) + timedelta(minutes=int(rng.integers(7 * 1440))),
            {"arrive_by": number % 2 == 1, "vehicle": [None, None, "bus", "subway", "train"][number % 5]},
        )
        for number in range(80)
    ]
    pruned = [city.planner.router.route(*ends, when, **options) for ends, when, options in queries]
    monkeypatch.setattr(raptor, "BEAM", len(city.timetable.stop_name))
    plain = Router(replace(city.timetable, zone_minutes=0 * city.timetable.zone_minutes))
    assert pruned == [plain.route(*ends, when, **options) for ends, when, options in queries]
