"""The metadata file: each of the 17 features of the thesis's Table 2.3 changes what the simulated user does."""

import json
import sqlite3
from collections import Counter
from datetime import datetime

import pytest
from conftest import ROOT, run, run_json

from dm import InputError, Item, make_policy, written
from dm.chance import stream
from dm.files.tables import read_tables
from dm.pipeline.acts import read_items
from dm.provider import Tables
from simulator import Scenario, simulate
from simulator.tasks.task import Stage
from simulator.users.agenda import make_user

TRIP = {"task": "connection", "from": "A", "to": "B", "departure_time": "09:00", "vehicle": "bus"}
ENDS = 'sampled = ["from", "to"]\n'
WRONG_OFFER = "offer(from=A) & offer(to=C) & offer(departure_time=09:00) & offer(vehicle=bus)"
MIXTURE = """
[user]
over_answer = 0.1
[kinds.careful]
chance = 0.7
[kinds.careless]
chance = 0.3
user = { accept_wrong = 1 }
replies = { request = [{ say = "null" }] }
"""


@pytest.fixture
def load(tmp_path):
    def load_(text="", **scenario):
        (tmp_path / "users.toml").write_text(text)
        return Scenario(users=tmp_path / "users.toml", **scenario)

    return load_


def goals(scenario, count=1000):
    simulation, rng = scenario.load(), stream(0, "test")
    return [simulation.draw_task(rng).stages[0].goal for _ in range(count)]


def share(things, test):
    return pytest.approx(sum(map(bool, map(test, things))) / len(things), abs=0.05)


def user_of(scenario, goal=TRIP, kind="connection", patience=99, seed=0):
    simulation = scenario.load()
    stage = Stage("test", goal, kind=kind)
    return make_user(
        stage, simulation.domain, simulation.metadata, datetime(2026, 1, 1), patience, stream(seed, "test")
    )


def replies(scenario, system, count=600, **user):
    """The first reply of each of many users."""
    return [written(user_of(scenario, seed=n, **user).reply(read_items(system)) or [Item("bye")]) for n in range(count)]


def test_multiple_goals(load):
    assert {goal["task"] for goal in goals(load())} == {"connection"}
    extra = '[goals.{0}]\nchance = 1\nfixed = {{task = "{0}"}}\nsampled = ["city"]\n'
    mixed = load(extra.format("weather") + extra.format("time"))
    assert {goal["task"] for goal in goals(mixed)} == {"connection", "weather", "time"}
    for policy in ("handcrafted", "tuned"):
        assert simulate(make_policy(policy), mixed, 150).successes >= 148


def test_active_probability(load):
    drawn = goals(load('[goals.weather]\nchance = 0.25\nfixed = {task = "weather"}\nsampled = ["city"]'))
    assert share(drawn, lambda goal: goal["task"] == "weather") == 0.2


def test_fixed_slots(load):
    assert {
        g["vehicle"] for g in goals(load(f'[goals.connection]\nchance = 1\n{ENDS}fixed = {{vehicle = "tram"}}'))
    } == {"tram"}


def test_changeable_slots(load):
    drawn = goals(load('[goals.connection]\nchance = 1\nsampled = ["from", "to", "vehicle"]'))
    assert len({goal["vehicle"] for goal in drawn}) == 8


def test_optional_slots(load):
    drawn = goals(load(f"[goals.connection]\nchance = 1\n{ENDS}optional = {{vehicle = 0.2}}"))
    assert share(drawn, lambda goal: "vehicle" in goal) == 0.2


def test_value_occurrence_probability(load):
    vehicles = [
        goal["vehicle"] for goal in goals(load("[values]\nvehicle = {tram = 0.6, bus = 0}"), 2000) if "vehicle" in goal
    ]
    assert share(vehicles, "tram".__eq__) == 0.6
    assert "bus" not in vehicles


DIRECT = '[replies]\nrequest = [{say = "inform(ASKED)"}]\n'


def test_default_values(load):
    asked = {"system": "request(vehicle)", "goal": {"from": "A", "to": "B"}, "count": 1}
    assert replies(load(DIRECT), **asked) == ["inform(vehicle=any)"]
    assert replies(load(DIRECT + '[user]\ndefaults = {vehicle = "ferry"}'), **asked) == ["inform(vehicle=ferry)"]


def test_equivalent_slots(load):
    asked = {"system": "request(arrival_time)", "count": 1}
    assert replies(load(DIRECT), **asked) == ["inform(arrival_time_rel=+0)"]
    equivalent = '[user]\nequivalent = [["arrival_time", "departure_time"]]'
    assert replies(load(DIRECT + equivalent), **asked) == ["inform(departure_time=09:00)"]


def test_ordered_inform(load):
    over = '[replies]\nhello = [{say = "inform(to)", answer = {over = 1}}]\n'
    order = ["vehicle", "departure_time", "to", "from", "task"]
    told = {
        tuple(item.slot for item in read_items(reply))
        for reply in replies(load(f"{over}[user]\norder = {order}"), "hello()")
    }
    assert told == {("to",), ("vehicle", "to"), *(tuple(order[:count]) for count in (3, 4, 5))}
    assert len(set(replies(load(over), "hello()"))) == 16


HOOKS = """
def by_tram(goal, rng):
    return goal | {"vehicle": "tram"}

def politely(items, goal, rng):
    return [*items, items[0]._make(("thankyou", "", ""))]

def double_or_debt(outcome):
    return 40 if outcome.success else -10
"""


def test_post_process(load, tmp_path):
    (tmp_path / "hooks.py").write_text(HOOKS)
    scenario = load(
        f'[user]\npost_process = "hooks:politely"\n[goals.connection]\nchance = 1\n{ENDS}post_process = "hooks:by_tram"'
    )
    assert {goal["vehicle"] for goal in goals(scenario, 20)} == {"tram"}
    assert all(reply.endswith("thankyou()") for reply in replies(scenario, "request(to)", 20))
    assert "hooks" not in scenario.load().metadata.without_code().model_dump_json()


def test_reward_function(load, tmp_path):
    (tmp_path / "hooks.py").write_text(HOOKS)
    tally = simulate(make_policy("random"), load('[reward]\nturn = -2\nfunction = "hooks:double_or_debt"'), 100, 0.5)
    assert 0 < tally.successes < 100
    assert tally.reward == 40 * tally.successes - 10 * (100 - tally.successes) - 2 * tally.turns


def test_multiple_replies(load):
    said = replies(
        load('[replies]\nrequest = [{chance = 0.7, say = "help"}, {chance = 0.3, say = "silence"}]'), "request(to)"
    )
    assert (set(said), share(said, "help()".__eq__)) == ({"help()", "silence()"}, 0.7)


def test_conditional_reply(load):
    scenario = load('[replies]\nconfirm = [{when = "wrong", say = "restart"}, {when = "right", say = "thankyou"}]')
    assert replies(scenario, "confirm(to=B)", 1) + replies(scenario, "confirm(to=C)", 1) == ["thankyou()", "restart()"]


def test_goal_reply(load):
    scenario = load('[replies]\nhello = [{goal = "weather", say = "help"}, {say = "hello"}]')
    assert replies(scenario, "hello()", 1) + replies(scenario, "hello()", 1, kind="weather") == ["hello()", "help()"]


@pytest.mark.parametrize(("manner", "told"), [("direct", 1), ("over", 3), ("complete", 5)])
def test_answer_types(load, manner, told):
    said = replies(load(f'[replies]\nrequest = [{{say = "inform(ASKED)", answer = {{{manner} = 1}}}}]'), "request(to)")
    assert sum(reply.count("inform") for reply in said) / len(said) == pytest.approx(told, abs=0.15)


def test_multiple_act_types(load):
    scenario = load(
        '[replies]\nconfirm = [{say = "negate & request(stops) & deny(WRONG) & inform(to) & inform(vehicle=tram)"}]'
    )
    assert replies(scenario, "confirm(to=C)", 1) == [
        "negate() & request(stops) & deny(to=C) & inform(to=B) & inform(vehicle=tram)"
    ]


def test_patience_levels(load):
    def turns_before_leaving(user):
        return next(turn for turn in range(99) if user.reply([Item("request", "to")]) is None)

    assert turns_before_leaving(user_of(load(DIRECT + "[user]\nhang_up = 1"), patience=5)) == 5
    lasted = [turns_before_leaving(user_of(load(DIRECT), patience=4, seed=seed)) for seed in range(500)]
    assert (min(lasted), share(lasted, (4).__eq__)) == (4, 0.5)
    hasty, patient = (
        simulate(make_policy("handcrafted"), load(f"[user]\npatience = {{{n} = 1}}"), 150, 0.4) for n in (2, 30)
    )
    assert hasty.successes + 30 < patient.successes


def test_the_forty_cases_of_table_4_3():
    tables = Scenario().load().domain.data.columns
    kind = {name: table for table, columns in tables.items() for name in columns["name"]}
    cases = [
        (kind[goal["from"]], kind[goal["to"]], next((slot for slot in goal if "time" in slot), ""), "vehicle" in goal)
        for goal in goals(Scenario(), 3000)
    ]
    assert len(set(cases)) == 40
    assert share(cases, lambda case: case[:2] == ("stops", "streets")) == 0.2
    assert share(cases, lambda case: case[2] == "arrival_time_rel") == 0.25
    assert share(cases, lambda case: case[3]) == 0.5


def test_the_replies_of_table_4_5():
    assert share(replies(Scenario(), "hello()"), "hello()".__eq__) == 0.3
    answers = Counter(reply.count("inform") for reply in replies(Scenario(), "request(to)", 2000))
    assert [answers[count] / 2000 for count in (0, 1, 5)] == pytest.approx([0.05, 0.677, 0.107], abs=0.025)


def test_the_agenda_user_says_several_things_a_turn_asks_for_help_and_starts_again():
    travel = Scenario("travel")
    goal = goals(travel, 1)[0]
    said = replies(travel, "request(date)", 1000, goal=goal, kind="booking")
    assert {"help()", "restart()"} < set(said)
    answers = [[item.slot for item in read_items(reply)] for reply in said if "inform" in reply]
    assert {tuple(slots) for slots in answers} == {("date",), ("dep_city", "date"), ("dep_city", "dest_city", "date")}
    user = user_of(travel, goal, "booking")
    for _ in range(30):
        user.reply([Item("select", "time", "night")])
    assert user.agenda == []
    user._spoken([Item("restart")])
    assert len(user.agenda) == 6


ROWS = [{"origin": "Ash", "end": "Oak", "mode": "bus"}, {"origin": "Elm", "end": "Fir", "mode": "bus"}]


@pytest.mark.parametrize("name", ["trips.csv", "trips.json", "trips.db"])
def test_data_comes_through_the_provider_from_csv_json_or_sqlite(load, tmp_path, name):
    (tmp_path / "trips.csv").write_text("origin,end,mode\nAsh,Oak,bus\nElm,Fir,bus\n")
    (tmp_path / "trips.json").write_text(json.dumps(ROWS))
    with sqlite3.connect(tmp_path / "trips.db") as database:
        database.execute("create table trips (origin, end, mode)")
        database.executemany("insert into trips values (:origin, :end, :mode)", ROWS)
    data = Tables(read_tables(tmp_path / name))
    assert (data.table_names(), data.fields("trips"), data.row_count("trips")) == (["trips"], list(ROWS[0]), 2)
    assert (data.field_size("trips", "mode"), data.value("trips", "end", 1)) == (1, "Fir")
    assert [data.hits("trips", {"mode": "bus", "end": end}) for end in ("Oak", "Yew")] == [1, 0]
    assert data.random_row("trips", stream(0, "test"), {"origin": "Elm"}) == ROWS[1]

    metadata = (
        f'data = "{name}"\n[sources]\nfrom = "trips.origin"\nto = "trips.end"\n[goals.connection]\nchance = 1\n{ENDS}'
    )
    assert len({(goal["from"], goal["to"]) for goal in goals(load(metadata), 60)}) == 4
    assert {(g["from"], g["to"]) for g in goals(load(metadata + "same_row = true"), 60)} == {
        ("Ash", "Oak"),
        ("Elm", "Fir"),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[user]\npatiense = {3 = 1}", "user.patiense is not a key. Did you mean 'patience'?"),
        ("[user]\npatience = {3 = 0.5, 4 = 0.2}", "user.patience: the chances add up to 0.7"),
        ("[user]\nhang_up = 50", "user.hang_up cannot be 50"),
        ('[replies]\nrequest = [{chance = 0.5, say = "null"}]', "replies.request: the chances add up to 0.5"),
        ('[replies]\nrequest = [{say = "inform(ASKD)"}]', "replies.request names 'ASKD'"),
        ('[replies]\nreqest = [{say = "null"}]', "Did you mean 'request'?"),
        ('[replies]\nrequest = [{sai = "null"}]', "replies.request[1].sai is not a key. Did you mean 'say'?"),
        ('[goals.connection]\nchance = 1\nsampled = ["from"]', "goals.connection may lack to"),
        (f"[goals.connection]\n{ENDS}", "no goal has a chance"),
        ('[sources]\nto = "stop.name"', "Did you mean 'stops.name'?"),
        ("[values]\nvehicle = {trma = 0.5}", "Did you mean 'tram'?"),
        ('[reward]\nfunction = "gone:reward"', "'gone:reward' could not be loaded"),
        ('[phrasings]\ninform = ["{valeu}"]', "The only blanks are {value}, {label} and {wording}"),
        ('[noise]\nconfused_acts = {affirm = ["negate", "negate"]}', "names an act twice"),
        ('[phrasings]\n"inform(to" = ["to {value}"]', "users.toml: phrasings.inform(to: 'inform(to' is not an act"),
        pytest.param(f"a = {'[' * 5000}", "nested too deeply", id="nested"),
        ("version = 2", "version cannot be 2"),
        ("[user\n", "in `[user`"),
    ],
)
def test_a_mistake_in_the_metadata_is_explained(load, text, message):
    with pytest.raises(InputError) as error:
        load(text).load()
    assert message in str(error.value)


def test_weather_and_time_can_be_stages():
    result = run_json("simulate", "--task=staged", "--stages=connection,details,weather,time", "--dialogues=50")
    assert [stage["success"] for stage in result["stages"]] == [1] * 4
    assert "no goal just before it" in run("simulate", "--task=staged", "--stages=details").stderr


def test_hooks_and_data_are_found_beside_the_file_that_names_each(tmp_path):
    run("domain", "new", ROOT / "examples" / "restaurants.csv", folder := tmp_path / "restaurants")
    (folder / "hooks.py").write_text(HOOKS)
    with (folder / "users.toml").open("a") as file:
        file.write('[reward]\nfunction = "hooks:double_or_debt"\n')
    (tmp_path / "hooks.py").write_text("def double_or_debt(items, goal, rng):\n    return items")
    (tmp_path / "table.csv").write_text("food,area,price_range\nThai,north,cheap\n")
    (tmp_path / "own.toml").write_text('data = "table.csv"\n[user]\npost_process = "hooks:double_or_debt"\n')
    scenario = Scenario(str(folder), users=tmp_path / "own.toml")
    tally = simulate(make_policy("tuned"), scenario, 10)
    assert tally.reward == 40 * 10 - tally.turns
    assert {goal["food"] for goal in goals(scenario, 10)} == {"Thai"}
    (folder / "only_here.py").write_text(HOOKS)
    (tmp_path / "own.toml").write_text('[user]\npost_process = "only_here:politely"\n')
    with pytest.raises(InputError, match="No module named 'only_here'"):
        scenario.load()


def test_a_domain_that_is_edited_is_loaded_again(tmp_path):
    run("domain", "new", ROOT / "examples" / "restaurants.csv", tmp_path)
    assert Scenario(str(tmp_path)).load().metadata.reward.success == 20
    with (tmp_path / "users.toml").open("a") as file:
        file.write("[reward]\nsuccess = 30\n")
    assert Scenario(str(tmp_path)).load().metadata.reward.success == 30


@pytest.mark.parametrize(
    "text",
    [
        "[user]\naccept_wrong = 0.6",
        '[replies]\noffer = [{chance = 0.6, say = "bye"}, {chance = 0.4, say = "negate"}]',
    ],
)
def test_a_user_who_takes_a_wrong_offer_believes_that_it_has_found_its_goal(load, text):
    scenario = load(text, task="staged")
    moves = [user_of(scenario, seed=seed).move(read_items(WRONG_OFFER)) for seed in range(600)]
    assert share(moves, lambda move: move == "found") == 0.6
    assert "gave_up" not in moves


@pytest.mark.parametrize("system", ["confirm(to=C)", "implconfirm(to=C) & request(from)"])
def test_a_wrong_value_may_pass(load, system):
    said = replies(load("[user]\nlet_pass = 0.4"), system)
    assert share(said, lambda reply: "negate" not in reply and "deny" not in reply) == 0.4


def test_a_user_may_leave_in_any_turn_from_the_third(load):
    scenario = load("[user]\nleave_early = 0.3")
    users = [user_of(scenario, seed=seed) for seed in range(600)]
    lasted = [next(n for n in range(99) if user.move(read_items("request(to)")) == "gave_up") for user in users]
    assert (min(lasted), share(lasted, (3).__eq__)) == (3, 0.3)


def test_a_user_may_answer_something_else(load):
    said = replies(load("[user]\nanswer_other = 0.25"), "select(to=B) & select(to=C)")
    assert share(said, lambda reply: reply != "inform(to=B)") == 0.25
    assert set(said) == {"inform(to=B)", "inform(from=A)", "inform(departure_time=09:00)", "inform(vehicle=bus)"}


def test_each_kind_in_a_mixture_changes_only_what_it_names(load):
    metadata, rng = load(MIXTURE).load().metadata, stream(0, "test")
    kinds = [metadata.draw_kind(rng) for _ in range(1000)]
    drawn = Counter((kind.user.accept_wrong, kind.user.over_answer, len(kind.replies["request"])) for kind in kinds)
    assert drawn == pytest.approx({(0, 0.1, 2): 700, (1, 0.1, 1): 300}, abs=50)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[kinds.a]\nchance = 0.5", "kinds: the chances add up to 0.5"),
        ("[kinds.a]\nuser = {let_pass = 1}", "kinds.a.chance is missing"),
        ("[kinds.a]\nchance = 1\nuser = {let_past = 1}", "kinds.a.user.let_past is not a key. Did you mean 'let_pass'"),
        ("[kinds.a]\nchance = 1\nuser = 3", "kinds.a.user cannot be 3"),
        ('[kinds.a]\nchance = 1\nreplies.request = [{say = "shrug"}]', "kinds.a.replies.request names 'shrug'"),
        ("[kinds]\na = 1", "kinds.a cannot be 1"),
    ],
)
def test_a_bad_mixture_is_explained(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text).load()
