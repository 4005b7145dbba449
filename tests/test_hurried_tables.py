"""Drafted domains, as hurried people meet them: drafts, cards, wordings, bounds, and `domain check`."""

import json
import re
import shutil
import tomllib
from functools import cache
from pathlib import Path

import pytest
from conftest import run, run_json
from numpy.random import default_rng

from dm import Item, load_domain, make_policy, new_domain
from dm.domains import from_snapshot
from dm.domains.table.english import singular
from dm.domains.table.headers import read_header
from dm.pipeline.acts import read_items
from simulator import Chat
from simulator.metadata.loading import load_metadata
from simulator.tasks.goals import Goals
from simulator.tasks.matching import meets
from simulator.users.typist import Typist

TABLES = {path.stem: path for path in (Path(__file__).parent / "inputs" / "tables").iterdir()}
WORDINGS = tomllib.loads(Path(__file__).with_name("table_wordings.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    """Gives the domain of a table, by its name."""
    folder = tmp_path_factory.mktemp("drafts")

    @cache
    def domain(name):
        if name == "travel":
            return load_domain(name)
        new_domain(TABLES[name], folder / name)
        return load_domain(folder / name)

    return domain


def replies(domain, *turns):
    chat = Chat(domain, make_policy("tuned"))
    return [chat.say(turn).reply for turn in turns]


def tasks(domain, count=40, users=None):
    goals, rng = Goals(domain, load_metadata(domain, users)), default_rng(0)
    return [goals.staged_task(rng) for _ in range(count)]


def facts_on_cards(domain):
    goals = [stage.goal for task in tasks(domain) for stage in task.stages]
    return {f"{domain.label(slot)}: {domain.show(slot, value)}" for goal in goals for slot, value in goal.items()}


def edited(domain, tmp_path, pattern, replacement):
    folder = shutil.copytree(domain.users.parent, tmp_path / "edited")
    text = (folder / "domain.toml").read_text(encoding="utf-8")
    (folder / "domain.toml").write_text(re.sub(pattern, replacement, text), encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("table", "system", "text", "items"),
    [(table, act, *pair) for table, acts in WORDINGS.items() for act, pairs in acts.items() for pair in pairs.items()],
)
def test_hurried_wordings(drafted, table, system, text, items):
    parse = drafted(table).understand(text, read_items(system), None)
    assert {item for item in parse if item.slot not in ("", "task")} == set(read_items(items))


@pytest.mark.parametrize(
    ("header", "slot_type", "label", "unit"),
    [
        ("RAM (GB)", "number", "RAM", "GB"),
        ("Price per night (€)", "number", "Price per night", "€"),
        ("Rent ($/month)", "number", "Rent per month", "$"),
        ("Weight_in_lbs", "number", "Weight", "lb"),
        ("DIST_TO_BEACH_KM", "number", "Distance to beach", "km"),
        ("Miles_per_Gallon", "number", "Miles per gallon", ""),
        ("Ships in", "number", "Ships in", ""),
        ("screen_in", "number", "Screen", "inches"),
        ("temp_min", "number", "Temperature min", ""),
        ("hasinternet", "yes/no", "Internet", ""),
        ("IsRemote", "yes/no", "Remote", ""),
        ("openhours", "text", "Open hours", ""),
        ("addr", "text", "Address", ""),
        ("trainID", "text", "Train ID", ""),
    ],
)
def test_headers(header, slot_type, label, unit):
    assert read_header(header, slot_type) == (label, unit)


def test_a_table_is_named_in_the_singular():
    plurals = ["movies", "cities", "cookies", "buses", "classes", "courses", "series", "campus"]
    assert [*map(singular, plurals)] == ["movie", "city", "cookie", "bus", "class", "course", "series", "campus"]


def test_grades_and_decimal_commas(drafted):
    assert set(drafted("grades").ontology.slots["grade"].values) == {"A", "A-", "A+"}
    assert set(drafted("decimal-commas").ontology.slots["rating"].values) == {"4,5", "3,5", "4", "5"}
    assert "Blue" in replies(drafted("decimal-commas"), "north, rating 4.5")[0]


def test_beside_decimal_commas_a_point_marks_thousands_and_a_column_shows_the_order_of_its_dates(tmp_path):
    rows = ["name;kind;weight;km;day", "A;x;1,5;900;25/12/2026", "B;y;1,250;1.425;3/5/2026", "C;x;1.250;80;4/5/2026"]
    (tmp_path / "parcels.csv").write_text("\n".join(rows))
    (table,) = new_domain(tmp_path / "parcels.csv", tmp_path / "parcels").data.columns.values()
    assert table["weight"] == ["1,5", "1.250", "1250"] and table["km"] == ["900", "1425", "80"]
    assert table["day"] == ["December 25, 2026", "May 3, 2026", "May 4, 2026"]


def test_from_and_to(drafted):
    there, back = replies(drafted("ferries"), "to Elmport from Oakby", "elmport to oakby")
    assert "Gull" in there and "Tern" in back


def test_cards_have_plain_labels_and_no_missing_values(drafted):
    assert facts_on_cards(drafted("cafes")) == {"Near: harbour", "Near: castle", "Internet: yes", "Internet: no"}
    assert replies(drafted("cafes"), "harbour", "address? internet?")[1].endswith("3 Mill Lane. Internet: not known.")


def test_movies_are_searched_by_genre_and_rating(drafted):
    movies = drafted("movies")
    assert movies.description.noun == "movie"
    assert {"genre", "rating"} <= movies.ontology.slots.keys() and "release_date" not in movies.ontology.slots


def test_replies_read_naturally(drafted):
    _, price, stars = replies(drafted("inns"), "free wifi", "how much is it", "how many stars does it have?")
    assert price.endswith("price is double 80, single 55.") and stars == "It has 4 stars."
    assert replies(drafted("courses"), "biology at 2:30", "seats?")[1] == "It has 168 seats."
    assert replies(drafted("laptops"), "dell", "what does it weigh")[1].endswith("weight is 1.25 kg.")


def test_a_turn_that_is_not_understood_gets_an_example_that_is(drafted):
    for name in ("laptops", "ferries", "apartments"):
        (reply,) = replies(drafted(name), "what's best?")
        assert all(drafted(name).label(slot).lower() in reply.lower() for slot in drafted(name).ontology.slots)
        example = re.search('For example: "(.*)"', reply)[1]
        assert [item.act for item in drafted(name).understand(example, [], None)] == ["inform", "inform"]


def test_a_changed_time_of_day_replaces_the_old_one(drafted):
    booking = "boston to miami, june 3, morning, alderwood, downtown"
    assert "evening flight" in replies(drafted("travel"), booking, "in the evening, and I need somewhere to stay")[1]


def test_bounds_are_on_cards_and_judged_by_the_row(drafted):
    laptops = drafted("laptops")
    assert "Price: under $1,000" in facts_on_cards(laptops)
    for domain in (laptops, from_snapshot(json.loads(json.dumps(laptops.snapshot())))):
        cheap, dear = (laptops.look_up({"price": price}, None) for price in ("under $600", "over $2,000"))
        assert meets({"price": "under $1,000"}, cheap, domain, None)
        assert not meets({"price": "under $1,000"}, dear, domain, None)
    assert "The closest is" in replies(laptops, "under $100")[0]
    first = drafted("gym_classes").look_up({"starts": "after 17:00"}, None).found["starts"]
    assert first == min(time for time in drafted("gym_classes").ontology.slots["starts"].values if time > "17:00")


def test_a_goal_with_a_fixed_bound_can_always_be_met(drafted, tmp_path):
    laptops = drafted("laptops")
    goal = 'chance = 1\nsame_row = true\nsampled = ["brand", "category"]\nfixed = { price = "under $600" }'
    (tmp_path / "users.toml").write_text(f"[goals.find]\n{goal}")
    for task in tasks(laptops, users=tmp_path / "users.toml"):
        assert task.stages[0].goal["price"] == "under $600"
        assert meets(task.stages[0].goal, laptops.look_up(task.stages[0].goal, None), laptops, None)


@pytest.mark.parametrize("level", ["act", "text"])
@pytest.mark.parametrize("table", ["apartments", "doctors", "gym_classes"])
def test_simulated_workers_finish_their_tasks(drafted, table, level):
    options = ("--domain", drafted(table).users.parent, "--task=staged", "--level", level, "--dialogues=30")
    assert run_json("simulate", *options)["success"] > 0.9


def test_simulated_workers_do_not_just_copy_labels(drafted):
    laptops = drafted("laptops")
    typist = Typist(laptops, load_metadata(laptops), default_rng(0))
    typed = [typist.type([Item("request", "weight_kg"), Item("inform", "brand", "Dell")], []) for _ in range(40)]
    assert not any("brand" in text.lower() for text in typed)
    assert sum("weight" in text for text in typed) < len(typed) / 2


def test_every_draft_and_shipped_domain_passes_its_check(drafted):
    assert [flaw for name in (*TABLES, "travel") for flaw in drafted(name).check() if flaw.is_fault] == []
    assert run("domain", "check", "transit").exit_code == 0


@pytest.mark.parametrize(
    ("table", "pattern", "problem"),
    [
        ("laptops", r'words = \[\n    "weigh",[^\]]*\]', '"how heavy is it" gives null()'),
        ("ferries", r'before = \[\n    "to",[^\]]*\]', "may also be a value of departure"),
        ("grades", r'(?<=label = "Grade"\n)type = "text"', "its cells are misread"),
    ],
)
def test_the_check_gives_the_line_that_fixes_a_fault(drafted, tmp_path, table, pattern, problem):
    folder = edited(drafted(table), tmp_path, pattern, "# here")
    result = run("domain", "check", folder)
    assert result.exit_code == 1 and problem in result.stdout
    line = re.search(r"under \[slots.\w+\]:  (.*)", result.stdout)[1]
    path = folder / "domain.toml"
    path.write_text(path.read_text(encoding="utf-8").replace("# here", line), encoding="utf-8")
    assert run("domain", "check", folder).exit_code == 0


def test_the_check_names_a_cryptic_column(tmp_path):
    (tmp_path / "things.csv").write_text("name,col7\nA,red\nB,red\nC,blue\nD,blue\n")
    (flaw,) = new_domain(tmp_path / "things.csv", tmp_path / "things").check()
    assert flaw.is_fault and flaw.where == "slots.col7" and "label =" in flaw.fix


def test_parse_takes_a_domain(drafted):
    line = '{"text": "um, 32", "system": "request(ram_gb)"}\n'
    (item,) = json.loads(run("parse", "--domain", drafted("laptops").users.parent, input=line).stdout)["items"]
    assert item == {"act": "inform", "slot": "ram_gb", "value": "32", "span": [4, 6], "lat": None, "lon": None}
