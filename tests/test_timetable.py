import os
import struct
import zipfile
from collections import defaultdict
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
from conftest import run, run_json, shared
from feeds import TOWN, write_feed

from dm import InputError, import_feeds
from dm.domains.transit.geography import Place
from dm.domains.transit.timetable import Timetable
from dm.files.archives import pack


@pytest.fixture
def town(tmp_path):
    assert run("timetable", "import", write_feed(tmp_path / "town.zip"), "--out", tmp_path / "town.npz").exit_code == 0
    return tmp_path / "town.npz"


def rides(timetable, origin, destination, day, *when):
    found = run_json("route", "--from", origin, "--to", destination, "--day", day, *when, "--timetable", timetable)
    return [(leg["route"], leg["departure"], leg["arrival"]) for leg in found["legs"] if leg["mode"] != "walk"]


def test_a_journey_walks_between_stops_onto_a_frequency_trip(town):
    assert rides(town, "Ash Gate", "Elm Isle", "2027-03-02", "--depart", "07:45") == [
        ("12", "2027-03-02T08:00:00", "2027-03-02T08:30:00"),
        ("F1", "2027-03-02T09:00:00", "2027-03-02T09:15:00"),
    ]


@pytest.mark.parametrize(
    ("origin", "day", "when", "departure"),
    [
        ("Birch Mill", "2027-03-02", "--depart 07:00", "2027-03-02T08:10:00"),  # a blank time lies halfway
        ("Cedar Cross", "2027-03-02", "--depart 08:00", "2027-03-02T09:21:00"),  # the 08:21 takes nobody on
        ("Cedar Cross", "2027-03-06", "--depart 00:05", "2027-03-06T00:10:00"),  # Friday's train, on Saturday
        ("Ash Gate", "2027-03-06", "--arrive 00:30", "2027-03-05T23:50:00"),
        ("Ash Gate", "2027-03-02", "--arrive 09:29", "2027-03-02T08:00:00"),
        ("Ash Gate", "2027-03-10", "--depart 09:00", "2027-03-11T08:00:00"),  # the 10th is cancelled
        ("Ash Gate", "2027-03-28", "--depart 00:30", "2027-03-28T08:00:00"),  # an added day, as the clocks change
        ("Ash Gate", "tuesday", "--depart 07:00 --vehicle train", "2027-03-23T23:50:00"),
        ("51.0,0.0", "2027-03-02", "--depart 8:00am", "2027-03-02T08:00:00"),
    ],
)
def test_route_follows_the_feed(town, origin, day, when, departure):
    (ride,) = rides(town, origin, "Dock Head", day, *when.split())
    assert ride[1] == departure


def test_no_route_exits_1_with_no_legs(town):
    result = run("route", "--from", "Dock Head", "--to", "Ash Gate", "--depart", "08:00", "--timetable", town, "--json")
    assert result.exit_code == 1
    assert '"legs": []' in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from Narnia --to Harlem --depart 08:00", "no place called 'Narnia'"),
        ("--from 86st --to Harlem --depart 08:00", "Choose one, such as: 86 St"),
        ("--from 95,0 --to Harlem --depart 08:00", "not on Earth"),
        ("--from SoHo --to Harlem --depart 25:00", "--depart"),
        ("--from SoHo --to Harlem", "Give one of --depart"),
        ("--from SoHo --to Harlem --depart 08:00 --day someday", "is not a day"),
    ],
)
def test_route_explains_bad_input(arguments, message):
    result = run("route", *arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_only_a_repeating_timetable_maps_other_dates_to_their_weekday(town):
    trip = ["route", "--from", "Union Square", "--to", "Yankee Stadium", "--depart", "08:10", "--day"]
    reference, later = (str(run_json(*trip, day)) for day in ("tuesday", "2031-03-04"))
    assert "2026-10-20T" in reference
    assert later == reference.replace("2026-10-20", "2031-03-04")
    outside = run(
        "route",
        "--from",
        "Ash Gate",
        "--to",
        "Elm Isle",
        "--depart",
        "08:00",
        "--day",
        "2031-03-04",
        "--timetable",
        town,
    )
    assert "from 2027-03-01 to 2027-04-30" in outside.stderr


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("\n", "\n\n", 1) + ",,\n\n",
        lambda text: text.partition("\n")[0].upper() + "\n" + "\n".join(reversed(text.split("\n")[1:])),
    ],
)
def test_an_untidy_feed_gives_the_same_journeys(town, tmp_path, saved):
    feed = write_feed(tmp_path / "untidy.zip", {name: saved(text) for name, text in TOWN.items()}, folder="gtfs/2027/")
    import_feeds([feed]).save(tmp_path / "untidy.npz")
    trip = "Birch Mill", "Elm Isle", "2027-03-02", "--depart", "07:45"
    assert rides(tmp_path / "untidy.npz", *trip) == rides(town, *trip)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("stop_times.txt", ":00,", "h,", "line 2: arrival_time '08:00h' is not a time as HH:MM:SS; 4 of the 4 trips"),
        ("stops.txt", "51.15", "north", "stops.txt, line 7: stop_lat 'north' is not a latitude"),
        ("stops.txt", "d2,", "d,", "line 6: stop_id 'd' is already used"),
        ("stops.txt", "stop_name", "name", "no column stop_name"),
        ("agency.txt", "Europe/London", "Town Time", "not an IANA time zone"),
        ("trips.txt", TOWN["trips.txt"], "", "trips.txt is missing or empty"),
    ],
)
def test_a_broken_feed_is_explained_and_nothing_is_written(tmp_path, name, old, new, message):
    feed = write_feed(tmp_path / "feed.zip", TOWN | {name: TOWN[name].replace(old, new)}, encoding="cp1252")
    result = run("timetable", "import", feed, "--out", tmp_path / "out.npz")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "note"),
    [
        ("stop_times.txt", ",24:", ",00:", "line 11: the clock starts again at midnight"),
        ("stop_times.txt", "t1,23", "gone,1:00:00,1:00:00,c,1,0\nt1,23", "line 10: its trip_id is not in trips.txt"),
        ("stop_times.txt", "t1,23", "t1,24:10:00,24:10:00,c,2,0\nt1,23", "the row repeats an earlier one"),
        ("stops.txt", "d2,", "c,Cedar Cross,51.06,0.0\nd2,", "stops.txt, line 6: the row repeats"),
        ("trips.txt", "f,week", "f,never", "trips.txt, line 5: its service_id is in no calendar"),
        (
            "stop_times.txt",
            "09:10:00,09:10:00",
            "9h10,9h10",
            "stop_times.txt, line 7: arrival_time '9h10' is not a time",
        ),
        (
            "stop_times.txt",
            "09:30:00,09:30:00",
            "09:05:00,09:05:00",
            "line 9: time runs backwards, so the trip is left",
        ),
        ("stop_times.txt", ",e,2", ",zz,2", "line 14: stop_id 'zz' is not in stops.txt"),
        ("stop_times.txt", "b2,09:00:00,09:00:00", "b2,,", "line 6: a trip's first and last stops need a time"),
        ("stop_times.txt", "09:21:00,c,3,0", "09:21:00,c,2,0", "line 8: the trip already has another call"),
        ("trips.txt", "f,week", "x,week", "trips.txt, line 5: route_id 'x' is not in routes.txt"),
        ("trips.txt", "f,week", "b,week,f1,\nf,week", "line 5 (and 1 more): two trips have this trip_id"),
        ("frequencies.txt", "1800", "0", "line 2: a frequency needs"),
    ],
)
def test_a_fault_with_one_reading_imports_with_a_note(town, tmp_path, name, old, new, note):
    feed = write_feed(tmp_path / "feed.zip", TOWN | {name: TOWN[name].replace(old, new)})
    assert note in run("timetable", "import", feed, "--out", tmp_path / "out.npz").stderr
    trip = "Cedar Cross", "Dock Head", "2027-03-02", "--depart", "22:00"
    assert rides(tmp_path / "out.npz", *trip) == rides(town, *trip)


STATION = """stop_id,stop_name,stop_lat,stop_lon,parent_station
007,Ash Gate,51.00,0.0,
7,Birch Mill,51.03,0.0,
c,Cedar Cross,51.06,0.0,
docks,Old Docks,51.09,0.0,
d,Stand A,,,docks
d2,Pier 2,51.0945,0.0,docks
e,Elm Isle,51.15,0.0,
"""


@pytest.mark.parametrize(
    ("rules", "ferry"),
    [
        ("", "2027-03-02T09:00:00"),  # platforms of one station are a walk apart, however far
        ("docks,docks,2,2400", "2027-03-02T09:30:00"),
        ("d,d2,2,0\ndocks,docks,2,2400", "2027-03-02T08:30:00"),  # a platform's rule outranks its station's
    ],
)
def test_platforms_belong_to_their_station(tmp_path, rules, ferry):
    transfers = f"from_stop_id,to_stop_id,transfer_type,min_transfer_time\n{rules}"
    (tmp_path / "feed").mkdir()
    for name, text in (TOWN | {"stops.txt": STATION, "transfers.txt": transfers}).items():
        (tmp_path / "feed" / name).write_text(text)
    import_feeds([tmp_path / "feed"]).save(tmp_path / "out.npz")
    assert rides(tmp_path / "out.npz", "Ash Gate", "Elm Isle", "2027-03-02", "--depart", "07:45")[1][1] == ferry
    assert rides(tmp_path / "out.npz", "Ash Gate", "old docks", "2027-03-02", "--depart", "07:45")


def claim_size(archive, name, size):
    """The zip's bytes, with its directory saying that one member unzips to `size`."""
    data = bytearray(archive)
    struct.pack_into("<I", data, data.rindex(name.encode()) - 22, size)
    return bytes(data)


def grow(path, size):
    with path.open("ab") as file:
        file.truncate(size)  # sparse, so it takes no time or room


def claim_too_much(path):
    for name in ("stop_times.txt", "trips.txt"):
        path.write_bytes(claim_size(path.read_bytes(), name, 2**31))


def hide_rows(path):
    write_feed(path, TOWN | {"stops.txt": TOWN["stops.txt"] + "\n" * 2**22}, compression=zipfile.ZIP_DEFLATED)
    path.write_bytes(claim_size(path.read_bytes(), "stops.txt", len(TOWN["stops.txt"])))


def heap_up_stops(path):
    stops = "".join(f"x{n},X{n},51,0\n" for n in range(4500))
    calls = "".join(f"b2,10:00:00,10:00:00,x{n},{n + 20},0\n" for n in range(4500))
    write_feed(path, TOWN | {"stops.txt": TOWN["stops.txt"] + stops, "stop_times.txt": TOWN["stop_times.txt"] + calls})


EVERY_SECOND = {"frequencies.txt": TOWN["frequencies.txt"] + "f1,0:00:00,99:00:00,1\n" * 15}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: grow(path, 2**30 + 1), "feed.zip is over the limit of 1,024 MB"),
        (claim_too_much, "once unzipped, is over the limit of 4,096 MB"),
        (hide_rows, "stops.txt is damaged, or not of the size that the zip says"),
        (lambda path: write_feed(path, compression=zipfile.ZIP_BZIP2), "Unzip it and give the folder"),
        (lambda path: write_feed(path, TOWN | EVERY_SECOND), "stands for over 5,000,000 trips"),
        (heap_up_stops, "Over 20,000,000 pairs of stops"),
    ],
)
def test_a_feed_past_a_limit_is_refused(tmp_path, spoil, message):
    spoil(write_feed(tmp_path / "feed.zip"))
    result = run("timetable", "import", tmp_path / "feed.zip", "--out", tmp_path / "out.npz")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out.npz").exists()


def test_a_timetable_file_past_a_limit_is_refused(town):
    whole = town.read_bytes()
    for size, message in [(2**30, "once unzipped, is over the limit of 1,024 MB"), (10, "or damaged")]:
        town.write_bytes(claim_size(whole, "trip_start.npy", size))
        with pytest.raises(InputError, match=message):
            Timetable.load(town)
    grow(town, 201 * 2**20)
    with pytest.raises(InputError, match="over the limit of 200 MB"):
        Timetable.load(town)


def test_an_interrupted_import_leaves_the_old_file_and_no_other(town, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run("timetable", "import", tmp_path / "town.zip", "--out", town, "--credit", "new")
    assert result.exit_code == 1
    assert all(step in result.stderr for step in ("Reading", "Preparing", "Writing"))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"junk", "not a crowdstage"), (pack("timetable", 99, {}), "Upgrade"), (pack("timetable", 1, {}), "not a whole")],
)
def test_a_file_that_is_not_our_timetable_is_refused(tmp_path, data, message):
    (tmp_path / "t.npz").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        Timetable.load(tmp_path / "t.npz")


def test_shipped_subway_rides_are_in_the_mta_feed(city):
    archive = zipfile.ZipFile(shared("data/gtfs/mta/subway.zip"))
    rng, places, rides = np.random.default_rng(0), list(city.card_places.items()), []
    for number in range(100):
        ends = [Place(*places[index]) for index in rng.integers(len(places), size=2)]
        when = datetime.combine(date(2026, 10, 21), time(6)) + timedelta(minutes=9 * number)
        journey = city.planner.router.route(*ends, when, arrive_by=number % 2 == 1, vehicle="subway")
        rides += journey.rides if journey else []
    assert len(rides) > 50

    calls, trips, routes, stops = (
        pd.read_csv(archive.open(f"{name}.txt"), dtype=object) for name in ("stop_times", "trips", "routes", "stops")
    )
    times = {f"{moment:%H:%M:%S}" for ride in rides for moment in (ride.departure, ride.arrival)}
    calls = calls[calls.departure_time.isin(times) | calls.arrival_time.isin(times)]
    calls = calls.merge(trips[trips.service_id == "Weekday"]).merge(routes).merge(stops)
    leaving, arriving = defaultdict(set), defaultdict(set)
    for call in calls.itertuples():
        leaving[call.route_short_name, call.stop_name, call.departure_time].add(call.trip_id)
        arriving[call.route_short_name, call.stop_name, call.arrival_time].add(call.trip_id)
    for ride in rides:
        boarded = leaving[ride.route, ride.origin, f"{ride.departure:%H:%M:%S}"]
        assert boarded & arriving[ride.route, ride.destination, f"{ride.arrival:%H:%M:%S}"]


def test_two_platforms_at_one_spot_keep_their_own_rules(tmp_path):
    stops = TOWN["stops.txt"].replace("Dock Pier,51.091", "Dock Head,51.09")
    rules = "from_stop_id,to_stop_id,transfer_type,min_transfer_time\nd,d2,2,2400\nd2,d2,2,0"
    import_feeds([write_feed(tmp_path / "f.zip", TOWN | {"stops.txt": stops, "transfers.txt": rules})]).save(
        tmp_path / "t"
    )
    assert rides(tmp_path / "t", "Ash Gate", "Elm Isle", "2027-03-02", "--depart", "07:45")[1][1].endswith("09:30:00")
