"""Domains made from a table."""

import csv
import io
import json
import sqlite3
from itertools import permutations
from pathlib import Path

import pytest
from conftest import run, run_json, shared, state_of

from dm import Item, load_domain, make_policy, new_domain, written
from dm.pipeline.acts import read_items
from simulator import Chat

EXAMPLE = Path(__file__).parents[1] / "examples" / "restaurants.csv"
CLEAN = EXAMPLE.read_text()
SHOPS = """Title,Kind,Price,Stars,WiFi,Notes
Alpha Bar,Café,$,3,TRUE,"Small, and loud"
Beta House,café ,$$,4,FALSE,
Gamma,Pub,$$,3,true,Quiet
Delta,PUB,$$$,5,FALSE,Big
"""


def new(tmp_path, text, *options, name="restaurants.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return run("domain", "new", tmp_path / name, tmp_path / "domain", *options)


def with_separator(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("tables") / "restaurants"
    assert run("domain", "new", EXAMPLE, made).exit_code == 0
    return made


@pytest.fixture(scope="module")
def restaurants(folder):
    return load_domain(str(folder))


def test_a_new_domain_simulates_trains_and_chats_as_it_is(folder, tmp_path):
    for task, level in [("single", "act"), ("staged", "act"), ("staged", "text")]:
        assert (
            run_json("simulate", "--domain", folder, "--task", task, "--level", level, "--dialogues", 60)["success"]
            > 0.95
        )
    saved = tmp_path / "policy.npz"
    assert (
        run_json("train", "--domain", folder, "--error-rate", 0.3, "--dialogues", 40, "--out", saved)["success"] > 0.8
    )
    automata = ("--policy", "hla", "--error-rate", 0.15, "--dialogues", 60, "--out", tmp_path / "hla.npz")
    assert run_json("train", "--domain", folder, *automata)["success"] > 0.8
    chat = run("chat", "--domain", folder, "--policy", saved, input="cheap thai in the north\nphone?\n").stdout
    assert "Basil and Brick" in chat and "555 0113" in chat
    assert "trained on restaurants (food, area, price_range), not transit" in run("simulate", "--policy", saved).stderr


@pytest.mark.parametrize(
    ("system", "text", "items"),
    [
        ("hello()", "a moderately priced itallian place", "inform(price_range=moderate) & inform(food=Italian)"),
        ("hello()", "something inexpensive in the center", "inform(price_range=cheap) & inform(area=centre)"),
        ("hello()", "korean food", "inform(food)"),
        ("hello()", "what's best, at least?", "null()"),
        ("request(area)", "I don't mind", "inform(area=any)"),
        ("request(food)", "thai, any area", "inform(food=Thai) & inform(area=any)"),
        ("confirm(food=Thai)", "no, not thai, french", "deny(food=Thai) & inform(food=French) & negate()"),
        ("offer(food=Thai)", "Phone number and post code of Red Pagoda?", "request(phone) & request(postcode)"),
        ("offer(food=Thai)", "what's the price range?", "request(price_range)"),
        ("offer(food=Thai)", "anything else?", "inform(alternative=next)"),
    ],
)
def test_understanding(restaurants, system, text, items):
    assert written(restaurants.understand(text, read_items(system), None)) == items


def test_with_no_match_the_closest_is_offered_and_called_so(restaurants):
    chat = Chat(restaurants, make_policy("tuned"))
    assert "The closest is Amber Lantern (price range: moderate)" in chat.say("cheap italian").reply
    assert state_of(chat).offer.found["price_range"] == "moderate"


def test_a_year_is_understood_in_a_column_of_dates(tmp_path):
    rows = "Alba,1974-01-01,1975\nBora,1975-03-02,2100\nCorsa,1975-11-20,1800\nDino,1978-06-01,2400\n"
    assert new(tmp_path, f"name,built,weight\n{rows}", "--search", "built", name="cars.csv").exit_code == 0
    cars = load_domain(str(tmp_path / "domain"))
    for text, wish in {
        "a car from 1974": "inform(built=1974-01-01)",
        "not 1974": "deny(built=1974-01-01)",
        "1975": "inform(built=between January 1, 1975 and December 31, 1975)",
        "1974-1976": "inform(built=between January 1, 1974 and December 31, 1976)",
        "before 1975": "inform(built=before January 1, 1975)",
        "after 1975": "inform(built=after December 31, 1975)",
        "1975 or later": "inform(built=from January 1, 1975)",
        "nothing after 1975": "inform(built=by December 31, 1975)",
    }.items():
        (item,) = cars.understand(text, [Item("hello")], None)
        assert f"{item.act}({item.slot}={item.value})" == wish, text
    assert all(item.slot != "built" for item in cars.understand("weight under 1975", [Item("hello")], None))


def test_symbols_numbers_and_yes_or_no_columns(tmp_path):
    assert new(tmp_path, SHOPS, name="shops.csv").exit_code == 0
    shops = load_domain(str(tmp_path / "domain"))
    assert {name: len(slot.values) for name, slot in shops.ontology.slots.items()} == {
        "kind": 2,
        "price": 3,
        "stars": 3,
        "wifi": 2,
    }
    parse = shops.understand("a cafe for 3, $$, 4 stars, without wifi", [Item("hello")], None)
    assert written(parse) == "inform(kind=Café) & inform(price=$$) & inform(stars=4) & inform(wifi=no)"
    options = ("--domain", tmp_path / "domain", "--task=staged", "--level=text", "--dialogues=50")
    assert run_json("simulate", *options)["success"] > 0.9


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\nMy list;;\n\n" + with_separator(";") + ";;;;;;\nSource: invented\n",
        with_separator("\t"),
        CLEAN.replace("\n", "\n,(kind),,(band),,,\n", 1) + "Total,,,,30,,\n",
        "".join(f"{number or ''},{line},,\n" for number, line in enumerate(CLEAN.splitlines())),
        CLEAN.replace("Name,Food", " NAME , food").replace("Nine Chillies,Turkish", "Nine Chillies,turkish ")
        + CLEAN.splitlines()[0],
    ],
)
def test_a_table_as_spreadsheets_save_it_gives_the_same_domain(tmp_path, restaurants, saved):
    assert new(tmp_path, saved).exit_code == 0
    assert load_domain(str(tmp_path / "domain")).data.columns == restaurants.data.columns


@pytest.mark.parametrize("kind", ["json", "sqlite", "cp1252"])
def test_json_sqlite_and_other_encodings(tmp_path, restaurants, kind):
    rows = list(csv.DictReader(io.StringIO(CLEAN)))
    if kind == "sqlite":
        with sqlite3.connect(tmp_path / "all.db") as database:
            database.execute("create table other as select 1 as x")
            database.execute(f"create table restaurants ({', '.join(map(json.dumps, rows[0]))})")
            database.executemany(
                "insert into restaurants values (?, ?, ?, ?, ?, ?, ?)", [list(row.values()) for row in rows]
            )
        assert "say which table" in run("domain", "new", tmp_path / "all.db", tmp_path / "domain").stderr
        run("domain", "new", tmp_path / "all.db", tmp_path / "domain", "--table", "restaurants")
    elif kind == "json":
        new(tmp_path, json.dumps(rows), name="restaurants.json")
    else:
        new(tmp_path, f"Café guide\n{CLEAN}".encode("cp1252"), "--encoding", "cp1252")
    assert load_domain(str(tmp_path / "domain")).data.columns == restaurants.data.columns


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "has no rows"),
        ("name,food\nA,thai\n", [], "at least two rows"),
        ("name,Name\nA,B\nC,D\n", [], "two columns are called 'name'"),
        (CLEAN + "Late,Thai,north,cheap,1,2, Elm Street,ZZ1\n", [], "line 32: 'ZZ1' is in a column with no name"),
        (CLEAN.replace("Paper Crane", '"Paper Crane'), [], "a quote that is never closed"),
        (b"PK\x03\x04", [], 'save the sheet as "CSV UTF-8"'),
        (CLEAN, ["--search", "fod"], "Did you mean 'food'?"),
    ],
)
def test_a_bad_table_is_explained_and_nothing_is_written(tmp_path, text, options, message):
    result = new(tmp_path, text, *options)
    assert (result.exit_code, message in result.stderr, (tmp_path / "domain").exists()) == (2, True, False), (
        result.stderr
    )


def test_a_folder_is_edited_and_never_overwritten(tmp_path):
    new(tmp_path, CLEAN)
    path = tmp_path / "domain" / "domain.toml"
    drafted = path.read_text()
    path.write_text(
        drafted.replace("[slots.food.synonyms]", '[slots.food.synonyms]\nitalian = ["pizza"]').replace(
            "Goodbye!", "Ciao!"
        )
    )
    assert "already exists" in new(tmp_path, CLEAN).stderr
    chat = run("chat", "--domain", path.parent, input="pizza\nbye\n").stdout
    assert "food: Italian" in chat and "Ciao!" in chat
    for old, wrong, message in [
        ("[slots.food.synonyms]", '[slots.food.synonyms]\nkorean = ["kimchi"]', "'korean', which is in no row"),
        ("[slots.phone]", "[slots.fone]", "slots.fone is not a column of the table. Did you mean 'phone'?"),
        ("Goodbye!", "Bye {nuon}", "replies.bye has the blank 'nuon'"),
        ("search = true", "serch = true", "Did you mean 'search'?"),
    ]:
        path.write_text(drafted.replace(old, wrong))
        assert message in run("chat", "--domain", path.parent).stderr


def test_the_cambridge_restaurants(tmp_path):
    assert run("domain", "new", shared("data/restaurants/CamRestDB.json"), tmp_path / "cam").exit_code == 0
    assert set(load_domain(str(tmp_path / "cam")).ontology.slots) == {"area", "food", "pricerange"}
    options = ("--domain", tmp_path / "cam", "--task=staged", "--level=text", "--dialogues=100", "--policy=tuned")
    assert run_json("simulate", *options, "--error-rate=0.15")["success"] > 0.9


def test_the_travel_domain_tells_its_two_cities_apart_and_offers_an_alternative():
    chat = Chat(load_domain("travel"), make_policy("tuned"))
    assert written(chat.say("to Miami from Boston on the 3rd of June").parse) == (
        "inform(dest_city=Miami) & inform(dep_city=Boston) & inform(date=June 3)"
    )
    assert "The closest is flight" in chat.say("morning, any hotel brand, by the water").reply
    chat.say("no, not Miami, Denver")
    assert state_of(chat).offer.query["dest_city"] == "Denver"
    assert "$" in chat.say("how much is the flight?").reply


def test_two_columns_that_share_their_values_in_a_table_with_no_names(tmp_path):
    cities = ["Paris", "Rome", "Oslo"]
    rows = [f"{at},{one},{other},{at}.50\n" for at, (one, other) in enumerate(permutations(cities, 2), start=10)]
    new(tmp_path, "id,From,To,Fare\n" + "".join(rows), name="trains.csv")
    chat = Chat(load_domain(str(tmp_path / "domain")), make_policy("tuned"))
    assert "number 10" in chat.say("I want to go from Paris to Rome").reply
    assert "number 14" in chat.say("to Paris from Oslo").reply


def test_every_value_that_a_card_can_show_can_be_said(tmp_path):
    long = "a b c d e f g h i j k l m"
    rows = [f"Shop {at},{place}\n" for at, place in enumerate(["Kew", "Kew", long, long, "Soho", "?", "-", "N/A"])]
    new(tmp_path, "name,place\n" + "".join(rows), name="shops.csv")
    shops = load_domain(tmp_path / "domain")
    assert shops.ontology.slots["place"].values == ("Kew", long, "Soho")
    assert "Shop 2" in Chat(shops, make_policy("tuned")).say(long).reply


@pytest.mark.parametrize(
    ("file", "noun"), [("cafes_miami", "cafe"), ("cafes in town", "cafe"), ("miami_cafes", "miami cafe")]
)
def test_a_table_flattened_from_json_and_named_after_one_of_its_values(tmp_path, file, noun):
    (source := tmp_path / f"{file}.csv").write_text(
        "name,location.city,coordinates.latitude\nBean,Miami,25.74\nCup,Doral,25.81\nMug,Miami,25.77\nPot,Doral,25.82\n"
    )
    cafes = new_domain(source, tmp_path / "cafes")
    assert cafes.description.noun == noun
    assert [slot.label for slot in cafes.description.slots.values()] == ["Location city", "Name"]
    assert "Bean" in Chat(cafes, make_policy("tuned")).say("looking for miami").reply


def test_a_whole_number_may_be_saved_with_a_point(tmp_path):
    new(tmp_path, SHOPS.replace(",3,", ",3.0,").replace(",4,", ",4.50,"), name="shops.csv")
    understand = load_domain(tmp_path / "domain").understand
    assert written(understand("3 stars", [], None) + understand("4.5 stars", [], None)) == (
        "inform(stars=3.0) & inform(stars=4.50)"
    )
