"""Trips as hurried workers type them. Every turn goes through the SLU and the manager, with no noise."""

import pytest
from conftest import shared, state_of
from feeds import TOWN, write_feed

from dm import Item, import_feeds, load_city, make_policy, parse_line
from dm.chance import stream
from dm.slots import Offer
from simulator import Chat

TRIP = {"from": "Union Square", "to": "Bronx Zoo", "vehicle": "subway", "departure_time": "09:00"}
NEW_ENDS = {"from": "SoHo", "to": "Harlem"}


@pytest.fixture
def chat(city):
    """It is Monday 8:00 am, and TRIP is on offer."""
    chat = Chat(city, make_policy("handcrafted"))
    chat.say("from Union Square to Bronx Zoo by subway at 9 am")
    return chat


def offer(chat):
    return state_of(chat).offer


def query_after(chat, turns):
    for turn in turns.split(" | "):
        chat.say(turn)
    return offer(chat).query


@pytest.mark.parametrize(
    ("text", "details"),
    [
        ("how many stops and transfers?", "stops transfers"),
        ("stops/transfers", "stops transfers"),
        ("how many stops n transfers", "stops transfers"),
        ("number of stops and changes", "stops transfers"),
        ("how many stop and transfer", "stops transfers"),
        ("how many stops and connections", "stops transfers"),
        ("time and distance", "duration distance"),
        ("time? distance?", "duration distance"),
        ("how far is it and whats the time", "duration distance"),
        ("how many minutes and stops", "duration stops"),
        ("transfers and time please", "duration transfers"),
        ("how much time and how many changes", "duration transfers"),
        ("how many miles and transfers", "distance transfers"),
        ("how many miles long is it", "distance"),
        ("howfar", "distance"),
        ("so no transfers?", "transfers"),
        ("how long by train", "duration"),
        # The last trip is the one on offer.
        ("how long was that last trip", "duration"),
        ("how many stops on the last one", "stops"),
        ("how far was the previous trip", "distance"),
        ("next, how far is it", "distance"),
        # So are its places, by any part of their names.
        ("how many stops to the zoo", "stops"),
        ("how far from the square to the zoo", "distance"),
        ("how long to the bronx", "duration"),
        ("how long til im at the zoo", "duration"),
        ("how many stops b4 bronx zoo", "stops"),
        # Moving on asks for nothing.
        ("ok next", ""),
        ("great, on to the next one", ""),
        ("whats next", ""),
    ],
)
def test_each_detail_is_told_and_the_offer_stands(chat, text, details):
    before = offer(chat)
    assert {item.slot for item in chat.say(text).acts if item.act == "inform"} == set(details.split())
    assert offer(chat) == before


@pytest.mark.parametrize("text", ["next", "ok, the next one", "when is the last train", "is there another trip"])
def test_another_departure_can_still_be_asked_for(chat, text):
    before = offer(chat)
    chat.say(text)
    assert offer(chat).record["departure"] > before.record["departure"]


def test_a_short_name_is_remembered_after_other_turns_but_not_in_a_new_trip(chat):
    chat.say("how far is it")
    assert [item[:2] for item in chat.say("how many stops to the zoo").acts] == [("inform", "stops")]
    assert chat.say("how long to central park zoo").acts[1] == Item("offer", "to", "Central Park Zoo")
    assert chat.say("now from soho to the zoo").acts[-1].act == "disambiguate"


def test_a_question_about_another_trip_keeps_its_own_places(chat):
    assert query_after(chat, "how far to manhattan")["to"].startswith("Manhattan")
    chat.say("from soho to central park zoo")
    assert query_after(chat, "how long from harlem to central park")["to"] == "Central Park"


@pytest.mark.parametrize(
    "text", ["i need a different trip", "i need another trip", "change the trip", "i want to go somewhere else"]
)
def test_a_wish_for_another_trip_gets_a_question(chat, text):
    assert [item.act for item in chat.say(text).acts] in (["request"], ["what_to_change"])
    assert query_after(chat, "soho to harlem").items() >= NEW_ENDS.items()


@pytest.mark.parametrize(
    ("turns", "change"),
    [
        ("change the trip to soho to harlem", NEW_ENDS),
        ("update to soho - harlem", NEW_ENDS),
        ("i made it to soho, going to harlem", NEW_ENDS),
        ("harlem is where im going, soho is where i am", NEW_ENDS),
        ("soho (start) harlem (destination)", NEW_ENDS),
        ("fromsoho toharlem", NEW_ENDS),
        ("does it go from soho to harlem", NEW_ENDS),
        ("change the trip to harlem", {"to": "Harlem"}),
        ("change union square to soho", {"from": "SoHo"}),
        ("change destination from bronx zoo to harlem", {"to": "Harlem"}),
        ("change subway to bus", {"vehicle": "bus"}),
        ("no bus not subway", {"vehicle": "bus"}),
        ("other way around", {"from": "Bronx Zoo", "to": "Union Square"}),
        ("how far | no thats backwards", {"from": "Bronx Zoo", "to": "Union Square"}),
        ("switch start and destination | swap them", {}),
        ("no not the zoo, dyckman farmhouse", {"to": "Dyckman Farmhouse"}),
        ("from dumont av and pennsylvania av | no not dumont, dyckman farmhouse", {"from": "Dyckman Farmhouse"}),
        ("to dumont av and pennsylvania av | how far | not dumont dyckman farmhouse", {"to": "Dyckman Farmhouse"}),
        ("855", {"departure_time": "08:55"}),
        ("no, 10 45", {"departure_time": "10:45"}),
        ("at 10;45 am", {"departure_time": "10:45"}),
        ("heading out 1045", {"departure_time": "10:45"}),
        ("by 10 am | im free from 9:30", {"departure_time": "09:30"}),
        ("350 5th av | from union square | my ticket is number 1045", {}),
        ("going 2 dumont av and pennsylvania av", {"to": "Pennsylvania Av & Dumont Av"}),
        ("17h30", {"departure_time": "17:30"}),
        ("change the time from 9 to 10", {"departure_time": "10:00"}),
        ("no, pm", {"departure_time": "21:00"}),
        ("soho to harlem 1045", NEW_ENDS | {"departure_time": "10:45"}),
        ("soho to harlem bus 104", NEW_ENDS | {"vehicle": "bus"}),
        ("not leaving, arriving | leave, not arrive", {}),
    ],
)
def test_a_correction_changes_what_it_names_and_no_more(chat, turns, change):
    assert query_after(chat, turns) == TRIP | change


@pytest.mark.parametrize(
    "turns",
    [
        "not leaving, arriving",
        "arrive by not leave at",
        "i meant arrive",
        "how far | thats when i need to be there",
        "must be there 900",
        "no later then 9 am",
        "to bronx zoo b4 9am",
    ],
)
def test_a_time_becomes_the_arrival(chat, turns):
    query = query_after(chat, turns)
    assert (query.get("departure_time"), query.get("arrival_time")) == (None, "09:00")


def test_with_one_end_known_the_other_way_round_asks_for_the_other(city):
    chat = Chat(city, make_policy("handcrafted"))
    chat.say("to harlem")
    assert chat.say("other way around").acts[-1] == Item("request", "to")
    assert query_after(chat, "soho") == {"from": "Harlem", "to": "SoHo"}


@pytest.mark.parametrize(
    "clock",
    ["It is Monday 8:00 am", "its 8am now", "(now 8am)", "monday 8:00 am", "current time 8:00 am", "it is 8:00 am"],
)
@pytest.mark.parametrize("turn", ["soho to harlem at 5pm. {}", "{} soho to harlem at 5pm"])
def test_the_cards_clock_is_no_time_to_travel(chat, turn, clock):
    assert query_after(chat, turn.format(clock)) == TRIP | NEW_ENDS | {"departure_time": "17:00"}


def test_the_clocks_time_on_another_day_is_a_time_to_travel(chat):
    assert query_after(chat, "friday 8:00 am") == TRIP | {"day": "friday", "departure_time": "08:00"}


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        *((f"I don{mark}t want the bus", "I don't want the bus") for mark in "\u00b4\u2018\u02bc\u2032\uff07;"),
        ("i\u00b4m at soho going to macy\u00b4s", "i'm at soho going to macy's"),
        ("to Harlem at \uff15\uff1a\uff13\uff10\uff50\uff4d", "to Harlem at 5:30pm"),
        ("to \uff18\uff16 st at \u0665:\u0663\u0660", "to 86 st at 5:30"),
    ],
)
def test_any_keyboard_gives_the_same_items(city, typed, plain):
    assert city.slu.understand(typed) == city.slu.understand(plain)


def test_the_shared_keyboards(city):
    refusal, trip = (parse_line(city, line) for line in shared("inputs/keyboards.jsonl").read_bytes().splitlines())
    assert (refusal["items"][0]["act"], trip["items"][-1]["value"]) == ("deny", "17:30")


def test_only_a_walk_between_two_rides_is_a_change(chat, city):
    def leg(mode, start, end):
        times = dict.fromkeys(("departure", "arrival"), chat.now.isoformat())
        return {"mode": mode, "route": "1", "from": start, "to": end, "headsign": "", **times}

    legs = [("walk", "A", "A"), ("bus", "A", "B"), ("walk", "B", "B"), ("bus", "B", "C"), ("walk", "C", "C")]
    trip = Offer(TRIP, {}, {"legs": [leg(*one) for one in legs]})
    reply = city.say([Item("offer", *pair) for pair in TRIP.items()], trip, chat.now, stream(0, "wording"))
    steps = [line.partition("am: ")[2] for line in reply.splitlines()[1:-1]]
    assert steps[::2] == ["Walk to the stop at A.", "Change at B.", "Walk to C."]


def chat_in(tmp_path, stops, route_type):
    """A chat in a town whose one line calls at `stops`, which are names and points."""
    rows = [f"{at},{name},{lat},{lon}" for at, (name, lat, lon) in enumerate(stops)]
    calls = [f"b1,09:{at:02}:00,09:{at:02}:00,{at},{at}" for at in range(len(stops))]
    tables = TOWN | {
        "stops.txt": "\n".join(["stop_id,stop_name,stop_lat,stop_lon", *rows]),
        "stop_times.txt": "\n".join(["trip_id,arrival_time,departure_time,stop_id,stop_sequence", *calls]),
        "routes.txt": f"route_id,route_short_name,route_type\nb,1,{route_type}",
        "trips.txt": "route_id,service_id,trip_id\nb,week,b1",
        "frequencies.txt": None,
    }
    import_feeds([write_feed(tmp_path / "feed.zip", tables)]).save(tmp_path / "city.npz")
    return Chat(load_city(tmp_path / "city.npz"), make_policy("handcrafted"))


def test_towns_name_their_stations(tmp_path):
    stations = [
        ("San Francisco Rail", 37.776, -122.395),
        ("So. San Francisco Rail Station", 37.656, -122.405),
        ("Palo Alto Rail", 37.443, -122.165),
        ("Mt View Rail", 37.394, -122.076),
        ("San Jose Diridon Rail", 37.329, -121.903),
        ("Tamien Rail", 37.311, -121.884),
    ]
    chat = chat_in(tmp_path, stations, route_type=2)
    trip = query_after(chat, "South San Francisco to Mountain View")
    assert trip == {"from": "So. San Francisco Rail Station", "to": "Mt View Rail"}
    assert "San Jose Diridon Rail or Tamien Rail?" in chat.say("to san jose").reply
    assert query_after(chat, "diridon")["to"] == "San Jose Diridon Rail"
    assert chat.say("from east palo alto").acts[0] == Item("unknown", "from")


@pytest.mark.parametrize(
    ("others", "choices", "answer"),
    [
        ([("Kirken", 63.43, 10.4), ("Skolen", 63.49, 10.4)], "Nesset (near Kirken) or Nesset (near Skolen)", "skolen"),
        ([("Kirken", 63.40, 10.4)], "Nesset (south) or Nesset (north)", "the north one"),
    ],
)
def test_namesakes_are_told_apart_by_where_they_are(tmp_path, others, choices, answer):
    chat = chat_in(tmp_path, [*others, ("Nesset", 63.44, 10.4), ("Nesset", 63.48, 10.4)], route_type=3)
    assert choices in chat.say("from kirken to nesset").reply
    assert query_after(chat, answer)["to"] == choices.split(" or ")[1]
