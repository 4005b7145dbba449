import csv
import json
import runpy
import tomllib
from datetime import datetime
from pathlib import Path

import pytest
from conftest import run, shared
from rapidfuzz import fuzz, utils

from dm import Item, parse_line
from dm.domains.transit.geography import cartesian, metres_across, metres_between
from dm.domains.transit.places.landmarks import landmarks

MORNING = datetime(2026, 10, 20, 8, 10)


def understood(city, text, *system):
    parsed = city.slu.understand(text, [Item.read(act) for act in system], MORNING)
    return {str(item).removeprefix("inform") for item, _, _ in parsed} - {"(task=connection)"}


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("from union sq to the Brooklyn Musuem", "(from=Union Square); (to=Brooklyn Museum)"),
        ("TO HARLEM FROM SOHO BY BUS", "(from=SoHo); (to=Harlem); (vehicle=bus)"),
        ("times sq -> jfk", "(from=Times Square); (to=JFK Airport)"),
        (
            "I'm at moma and need to be at the met by noon",
            "(from=Museum of Modern Art); (to=Metropolitan Museum of Art); (arrival_time=12:00)",
        ),
        (
            "From: Macy's To: Citi Field Leave at: 8:30 pm",
            "(from=Herald Square); (to=Citi Field); (departure_time=20:30)",
        ),
        ("It's 8:10 am now, I want to leave Penn Station at 9", "(from=Penn Station); (departure_time=09:00)"),
        ("to lex and fifty-ninth", "(to=E 59 St & Lexington Av)"),
        ("to 59th street & lexington avenue", "(to=E 59 St & Lexington Av)"),
        ("to 86 st on the 1", "(to=86 St (1))"),
        ("from Port Authority Bus Terminal", "(from=Port Authority Bus Terminal)"),
        ("to the Astor Place subway station", "(to=Astor Pl)"),
        (
            "Not that one. Avenue H & E 48 St, Brooklyn Museum",
            "negate(); (from=Avenue H & E 48 St); (to=Brooklyn Museum)",
        ),
        ("to narnia", "(to)"),
        ("not by bus, by train", "deny(vehicle=bus); (vehicle=train)"),
        ("leave by 9", "(departure_time=09:00)"),
        ("at 7", "(departure_time=19:00)"),
        ("at half past six in the morning", "(departure_time=06:30)"),
        ("quarter to 5pm", "(departure_time=16:45)"),
        ("arrive 20.15 tomorrow", "(arrival_time=20:15); (day=tomorrow)"),
        ("at eight forty five p.m.", "(departure_time=20:45)"),
        ("930am", "(departure_time=09:30)"),
        ("12:05 am", "(departure_time=00:05)"),
        ("in an hour and a half", "(departure_time=+90)"),
        ("what time do I get there", "request(arrival_time)"),
        ("is there a later one", "(alternative=next)"),
        ("thanks, bye", "thankyou(); bye()"),
        ("what's the weather in Harlem", "(task=weather); (city=Harlem, NY)"),
        ("from bed stuy via Union Sq to wburg", "(from=Bedford-Stuyvesant); (via=Union Square); (to=Williamsburg)"),
        ("from Throgs Neck to Staten Island", "(from=Throgs Neck); (to=Staten Island (St. George))"),
        ("from rock cntr to guggen museum", "(from=Rockefeller Center); (to=Guggenheim Museum)"),
        ("to 135th and malcolm x", "(to=Lenox Av & W 135 St)"),
        ("to 23 st in chelsea", "(to=23 St (C/E))"),
        ("to one twenty-fifth and lex", "(to=E 125 St & Lexington Av)"),
        ("from Wall St 4/5", "(from=Wall St (4/5))"),
        ("Narnia to Mordor", "(from); (to)"),
        ("from Long Beach, CA to Stamford, CT", "(from); (to=Stamford)"),
        ("tomorrow morning", "(day=tomorrow); (departure_time=08:00)"),
        ("this morning", "(day=today); (departure_time=+0)"),
        ("on Oct 22 at 7", "(day=thursday); (departure_time=07:00)"),
        ("make it 6 instead of 5", "(departure_time=18:00); deny(departure_time=17:00)"),
        ("in 20 mins, 2 tickets for 3", "(departure_time=+20)"),
        ("I don't want to change trains", "(transfers=0)"),
        ("local time in Portland, Maine", "(task=time); (city=Portland, ME)"),
        ("\U0001f600 <b></b>", "null()"),
    ],
)
def test_a_turn_on_its_own(city, text, items):
    assert understood(city, text) == set(items.split("; "))


@pytest.mark.parametrize(
    ("system", "text", "items"),
    [
        (["request(from)"], "union square", "(from=Union Square)"),
        (["request(to)"], "guggenhiem", "(to=Guggenheim Museum)"),
        (["request(departure_time)"], "9", "(departure_time=09:00)"),
        (["request(departure_time)"], "I need to arrive by 9", "(arrival_time=09:00)"),
        (["request(vehicle)"], "no preference", "(vehicle=any)"),
        (["confirm(to=Astoria)"], "no, not Astoria, Astor Place", "negate(); deny(to=Astoria); (to=Astor Pl)"),
        (["select(to=SoHo)", "select(to=NoHo)"], "the second one", "(to=NoHo)"),
        (["disambiguate(to=Fulton St)"], "the one in Brooklyn", "(to=Fulton St (G))"),
        (["disambiguate(to=23rd St)"], "the one on the 6", "(to=23 St-Baruch College)"),
        (["disambiguate(to=Madison Av)"], "at 79th", "(to=Madison Av & E 79 St)"),
        (["offer"], "how long is it, and how many stops does the train make?", "request(duration); request(stops)"),
        (["offer"], "do I have to change trains?", "request(transfers)"),
        (["offer"], "which station does it leave from and go to?", "request(from); request(to)"),
        (["offer"], "when does the second bus leave?", "request(departure_time); (alternative=2)"),
        (["offer"], "does it arrive at 9?", "confirm(arrival_time=09:00)"),
        (["offer(arrival_time=16:05)"], "no, 5:05 pm", "negate(); (arrival_time=17:05)"),
        (["offer(arrival_time=16:05)"], "it's 5:05 pm, not 4:05", "(arrival_time=17:05); deny(arrival_time=16:05)"),
        (["offer(arrival_time=16:05)"], "no, Harlem, 5 pm", "negate(); (place=Harlem); (arrival_time=17:00)"),
        (["offer(arrival_time=16:05)"], "at 5 pm", "(departure_time=17:00)"),
        (["offer(arrival_time=16:05)"], "SoHo to Harlem 5 pm", "(from=SoHo); (to=Harlem); (departure_time=17:00)"),
        (["offer"], "arrive by 5:05 pm, not 4:05", "(arrival_time=17:05); deny(arrival_time=16:05)"),
        (["offer"], "no, it's 5 pm, I have to be early", "negate(); (departure_time=17:00)"),
        (["request(arrival_time)"], "it's 5:05 pm, please", "(arrival_time=17:05)"),
        (["hello"], "it's 8:10 am, and I'm going to Harlem", "(to=Harlem)"),
        (["offer"], "is it possible to go to Harlem?", "(to=Harlem)"),
        (["disambiguate(to=23rd St)"], "23 St (F/M) in Manhattan", "(to=23 St (F/M))"),
        (["request(city)"], "little rock", "(city=Little Rock, AR)"),
        (["which_end(place=SoHo)"], "that's my destination", "(to=SoHo)"),
    ],
)
def test_a_turn_that_leans_on_the_question(city, system, text, items):
    assert understood(city, text, *system) == set(items.split("; "))


def test_a_corner_with_no_stop_lies_between_those_with_one(city):
    (entry,) = city.slu.places.options("2 Av and E 77 St")
    assert metres_between(entry.point, (40.7717, -73.9561)) < 150


def test_every_card_place_is_understood_at_either_end(city):
    places = list(city.card_places)
    assert len(places) > 400
    for origin, destination in zip(places, reversed(places), strict=True):
        wanted = {f"(from={origin})", f"(to={destination})", "(departure_time=17:05)", "(vehicle=bus)"}
        assert understood(city, f"from {origin} to {destination} at 5:05 pm by bus".lower()) == wanted


def test_parse_prints_spans_and_coordinates():
    lines = '{"text": "to Union Square", "system": "hello"}\n\n{"text": "narnia", "system": "request(to)"}\n'
    known, unknown = (json.loads(line)["items"] for line in run("parse", input=lines).stdout.splitlines())
    assert known == [
        {"act": "inform", "slot": "to", "value": "Union Square", "span": [3, 15], "lat": 40.7356, "lon": -73.9905}
    ]
    assert unknown == [{"act": "inform", "slot": "to", "value": None, "span": [0, 6], "lat": None, "lon": None}]


@pytest.mark.parametrize("line", ["to Harlem", "[1]", '{"text": 3}', '{"text": "hi", "system": "(("}'])
def test_parse_names_a_bad_line(line):
    result = run("parse", input=f'{{"text": "hi"}}\n{line}\n')
    assert (result.exit_code, "line 2" in result.stderr) == (2, True)


@pytest.mark.parametrize(("name", "target"), [("callers", 0.975), ("chatbot", 0.93), ("multiwoz", 0.93), ("sgd", 0.93)])
def test_real_turns_are_understood(city, name, target):
    compare = runpy.run_path(shared("utterances/score.py"))["compare"]
    right = wrong = 0
    for line in shared(f"utterances/{name}.jsonl").read_bytes().splitlines():
        found, missed, extra = compare(json.loads(line)["items"], parse_line(city, line)["items"])
        right, wrong = right + found, wrong + len(missed) + len(extra)
    assert 2 * right / (2 * right + wrong) >= target


def test_landmarks_are_where_the_city_says():
    with shared("data/places/points_of_interest.csv").open(encoding="utf-8") as file:
        reference = list(csv.DictReader(file))
    names = [utils.default_process(row["name"]) for row in reference]
    sights = [landmark for landmark in landmarks() if not landmark.is_area]
    positions = cartesian([(float(row["lat"]), float(row["lon"])) for row in reference])
    is_near = metres_across(cartesian([sight.place.point for sight in sights]), positions) < 300
    confirmed = sum(
        any(
            fuzz.token_set_ratio(utils.default_process(name), names[row]) >= 88
            for name in (place.name, *also)
            for row in near.nonzero()[0]
        )
        for (place, also, *_), near in zip(sights, is_near, strict=True)
    )
    assert confirmed > 0.9 * len(sights)


def test_each_phrasing_gives_the_cards_facts_and_no_other(city):
    facts = {"from": "Union Square", "to": "Citi Field", "time": "9:35 am", "vehicle": "bus"}
    phrasings = tomllib.loads(Path(__file__).with_name("phrasings.toml").read_text(encoding="utf-8"))
    for kind, sentences in phrasings.items():
        for sentence in sentences:
            items = understood(city, sentence.format(**facts), "offer")
            if (details := set(kind.split("_and_"))) <= {"duration", "transfers", "stops", "distance"}:
                assert {f"request({detail})" for detail in details} <= items, sentence
            else:
                wanted = {f"({slot}={facts[slot]})" for slot in ("from", "to", "vehicle") if f"{{{slot}}}" in sentence}
                wanted |= {f"({end}_time=09:35)" for end in ("departure", "arrival") if end in kind}
                assert (
                    kind == "change"
                    or {i for i in items if i[0] == "("} - {"(day=today)", "(alternative=next)"} == wanted
                ), sentence
