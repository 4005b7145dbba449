"""In-seat transfers, headsigns and daylight-saving days, as the GTFS reference describes them."""

from datetime import datetime

import pytest
from conftest import run
from feeds import TOWN, write_feed

from dm import import_feeds
from dm.domains.transit.geography import Place
from dm.domains.transit.routing.router import Router
from dm.domains.transit.timetable import Timetable

STOPS = {name: Place(name, (51 + 0.05 * at, 0.0)) for at, name in enumerate("ABCDE")}
CALENDAR = TOWN["calendar.txt"].partition("\n")[0] + "\nall,1,1,1,1,1,1,1,20270301,20271130"
CALENDAR += "\nsunday,0,0,0,0,0,0,1,20270301,20271130"


@pytest.fixture
def journeys(tmp_path):
    """Import trips that are written "route service block stop@time[@headsign] ...", and give a way to search them."""

    def imported(*trips, rules=""):
        trips = [trip.split() for trip in trips]
        calls = [
            f"{number},{stop},{clock},{clock},{order},{''.join(sign)}"
            for number, trip in enumerate(trips)
            for order, (stop, clock, *sign) in enumerate(call.split("@") for call in trip[3:])
        ]
        tables = {
            "stops.txt": [
                "stop_id,stop_name,stop_lat,stop_lon",
                *(f"{n},{n},{s.point[0]},0" for n, s in STOPS.items()),
            ],
            "routes.txt": ["route_id,route_type", "1,3", "2,3", "3,3"],
            "trips.txt": [
                "trip_id,route_id,service_id,block_id,trip_headsign",
                *(f"{n},{trip[0]},{trip[1]},{trip[2].strip('-')},to {trip[-1][0]}" for n, trip in enumerate(trips)),
            ],
            "stop_times.txt": ["trip_id,stop_id,arrival_time,departure_time,stop_sequence,stop_headsign", *calls],
            "transfers.txt": ["from_trip_id,to_trip_id,transfer_type", *rules.split()],
            "calendar.txt": [CALENDAR],
            "frequencies.txt": [],
            "calendar_dates.txt": [],
        }
        feed = write_feed(tmp_path / "feed.zip", TOWN | {name: "\n".join(lines) for name, lines in tables.items()})
        import_feeds([feed]).save(tmp_path / "town.npz")
        timetable = Timetable.load(tmp_path / "town.npz")
        assert timetable.trip_count == len(trips)

        def search(ends, when="2027-03-02 07:00", **options):
            return Router(timetable, 1).route(*map(STOPS.get, ends), datetime.fromisoformat(when), **options)

        return search

    return imported


def legs(journey):
    return [
        f"{leg.route} {leg.origin}@{leg.departure:%H:%M} {leg.destination}@{leg.arrival:%H:%M} {leg.headsign}"
        for leg in journey.legs
    ]


@pytest.mark.parametrize(("block", "rules"), [("-", "0,1,4 1,2,4"), ("x", "")])
def test_a_rider_stays_aboard_for_linked_trips(journeys, tmp_path, block, rules):
    trips = f"1 all {block} A@8:00 B@8:10 C@8:20", f"2 all {block} C@8:20 D@8:30", f"3 all {block} D@8:35 E@8:45"
    search = journeys(*trips, rules=rules)
    journey = search("BE", max_transfers=0)
    assert legs(journey) == ["1 B@08:10 C@08:20 to C", "2 C@08:20 D@08:30 to D", "3 D@08:35 E@08:45 to E"]
    assert (journey.transfers, [leg.in_seat for leg in journey.legs]) == (0, [False, True, True])
    assert search("BE", "2027-03-02 09:00", arrive_by=True) == journey
    assert legs(search("AD")) == ["1 A@08:00 C@08:20 to C", "2 C@08:20 D@08:30 to D"]
    assert [leg.in_seat for leg in search("CD").legs] == [False]
    route = run("route", "--from=51,0", "--to=51.15,0", "--depart=07:00", "--timetable", tmp_path / "town.npz")
    assert "C -> D (stay aboard)" in route.stdout


@pytest.mark.parametrize(
    ("second", "rules", "transfers"),
    [
        ("2 all x C@8:25 D@8:30", "0,1,5", 1),
        ("2 all y C@8:25 D@8:30", "", 1),
        ("2 all x C@9:25 D@9:30", "", 1),  # a layover
        ("2 all x C@9:25 D@9:30", "0,1,4", 0),
        ("2 all - C@6:00 D@6:30", "0,1,4", 0),  # on the next service day
    ],
)
def test_which_trips_are_linked(journeys, second, rules, transfers):
    assert journeys("1 all x A@8:00 C@8:20", second, rules=rules)("AD").transfers == transfers


def test_a_block_is_of_the_trips_that_share_a_day(journeys):
    search = journeys("1 all x A@8:00 B@8:20", "2 sunday x B@8:20 C@8:25", "3 all x B@8:29 D@8:40")
    assert [search("AD", f"2027-03-0{day} 07:00").transfers for day in (6, 7)] == [0, 1]
    assert search("AC", "2027-03-07 07:00").transfers == 0


def test_a_loop_goes_round_and_a_train_divides(journeys):
    loop = journeys("1 all x A@8:00 B@8:10 C@8:20 A@8:30", "1 all x A@8:30 B@8:40 C@8:50 A@9:00")
    assert legs(loop("CB")) == ["1 C@08:20 A@08:30 to A", "1 A@08:30 B@08:40 to A"]
    train = journeys("1 all - A@8:00 B@8:20", "2 all - B@8:20 C@8:30", "3 all - B@8:20 D@8:40", rules="0,1,4 0,2,4")
    assert [train(ends).transfers for ends in ("AC", "AD")] == [0, 0]


@pytest.mark.parametrize("options", [{}, {"when": "2027-03-02 09:00", "arrive_by": True}])
def test_a_stop_headsign_holds_for_its_own_call_only(journeys, options):
    search = journeys("1 all - A@8:00@Centre B@8:10 C@8:20@Depot D@8:30 E@8:40")
    assert [search(f"{stop}E", **options).legs[0].headsign for stop in "ABCD"] == ["Centre", "to E", "Depot", "to E"]


@pytest.mark.parametrize(
    ("trip", "when", "departure", "arrival"),
    [
        # London's clocks go from 1:00 to 2:00 on 28 March, so its service day counts from 23:00 on the 27th.
        ("A@0:10 B@0:50", "03-26 23:55", "03-27 23:10", "03-27 23:50"),
        ("A@1:40 B@2:20", "03-28 00:00", "03-28 00:40", "03-28 02:20"),
        ("A@2:10 B@2:50", "03-28 01:30", "03-28 02:10", "03-28 02:50"),
        # They go from 2:00 to 1:00 on 31 October, whose service day counts from the first 1:00.
        ("A@0:30 B@1:10", "10-31 00:00", "10-31 01:30", "10-31 01:10"),
        ("A@8:00 B@8:40", "10-31 00:00", "10-31 08:00", "10-31 08:40"),
    ],
)
def test_times_count_from_noon_minus_twelve_hours(journeys, trip, when, departure, arrival):
    journey = journeys(f"1 sunday - {trip}", "2 all - D@8:00 E@9:00")("AB", f"2027-{when}")
    assert [f"{end:%m-%d %H:%M}" for end in (journey.departure, journey.arrival)] == [departure, arrival]
    assert journey.minutes == 40


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_feed_that_a_spreadsheet_saved(tmp_path, encoding):
    tables = TOWN | {"stops.txt": TOWN["stops.txt"].replace("Elm", "Élm")}
    assert "Élm Isle" in import_feeds([write_feed(tmp_path / "feed.zip", tables, encoding=encoding)]).stop_name
