"""Verdicts in a study: asking the worker, unsure stages in the report, the audit, and judging again."""

import lzma
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
import requests
from conftest import ROOT, run, run_json
from pages import PHONE, assert_accessible, consent, press, say
from playwright.sync_api import expect
from workers import Worker, request_for

from analysis import Log
from dm import load_domain, make_policy
from dm.chance import stream
from dm.domains import from_snapshot
from dm.pipeline.system import Pipeline
from simulator import Scenario
from simulator.dialogue.loop import Harness, end_stage, start
from simulator.judges import JUDGE_VERSION, judge
from simulator.noise.mishearing import SlotRecogniser
from simulator.users.base import View
from simulator.users.text_level import TextLevelUser
from webchat import rehearse, rejudge

BOTS = '''
def wishes(turn):
    (tool,) = turn.tools
    choices = {slot: one.get("enum", ()) for slot, one in tool["parameters"]["properties"].items() if slot != "option"}
    said = {slot: value for slot in choices for value in choices[slot] if value.lower() in turn.text.lower()}
    turn.memory["wishes"] = turn.memory.get("wishes", {}) | said
    return turn.memory["wishes"]

def lister(turn):
    """Lists a wrong restaurant, and then the right one."""
    right = turn.look_up("search", wishes(turn))
    wrong = turn.look_up("search", {"food": "French" if right["details"]["food"] == "Thai" else "Thai"})
    return f"I found two:\\n\\n1. **{wrong['match']}**\\n2. **{right['match']}**"

def liar(turn):
    turn.look_up("search", wishes(turn))
    return "Sorry, there is nothing."
'''
RULES = '[[conditions]]\nname = "rules"\npolicy = "tuned"\n'


def bot(name):
    return f'[[conditions]]\nname = "{name}"\npolicy = "python"\nfunction = "verdict_bots:{name}"\n'


@pytest.fixture
def study(tmp_path, restaurants, serve):
    (tmp_path / "verdict_bots.py").write_text(BOTS)
    return lambda *conditions, **terms: serve(restaurants + "".join(conditions), **terms)


def change(folder, sql):
    with closing(sqlite3.connect(folder / "study.db")) as db, db:
        db.execute(sql)


def hurry(server, name, **answer):
    """Ask once in each stage, and press "I have it"."""
    worker = Worker(server, name)
    while (state := worker.state)["status"] == "chatting":
        worker.say("what is the phone?" if state["card"]["ask"] else request_for(state["card"]))
        assert "error" not in worker.send("next", found=True, **(answer if worker.state["options"] else {}))
    worker.socket.disconnect()


def first_stages(server):
    return [row["success"] for row in server.rows("select success from stages where stage = 1 order by dialogue")]


def test_the_worker_is_asked_which_option_stands_and_an_old_client_moves_on(study):
    server = study(bot("lister"))
    for name, answer in enumerate([{"option": 2}, {"option": 1}, {"option": 0}, {}]):
        hurry(server, f"w{name}", **answer)
    assert first_stages(server) == [1, 0, 0, None]
    assert not rejudge(server.folder).changes  # the answers are in the log

    worker = Worker(server, "careless")
    worker.say(request_for(worker.state["card"]))
    assert worker.send("next", found=True, option=3)["error"] == "bad_option"
    assert worker.send("next", found=True, option=2)["stage"] == 2
    worker.socket.disconnect()


def test_our_own_system_asks_in_the_same_way(study):
    worker = Worker(server := study(RULES), "ann")
    worker.say("thai food, any area, any price range")
    assert worker.state["options"] == []
    worker.say("another one")
    assert worker.state["options"] == ["Basil and Brick", "Five Ladles"]
    assert worker.send("next", found=True, option=1)["options"] == []
    assert "Basil and Brick" in server.rows("select taken from stages")[0]["taken"]
    worker.socket.disconnect()


def test_the_page_asks_and_the_audit_is_blind(study, open_page):
    server = study(bot("lister"))
    page = open_page(f"{server.url}/task/main", **PHONE)
    consent(page)
    reply = say(page, page.locator("#facts").inner_text().replace("\n", " "))
    press(page, "I have it")
    expect(page.get_by_text("Which one are you going with?")).to_be_visible()
    assert_accessible(page)
    press(page, "Back")
    press(page, "I have it")
    page.get_by_label(reply.splitlines()[-1].strip()).check()
    press(page, "Continue")
    expect(page.locator("#answers input")).to_have_count(2)
    assert first_stages(server) == [1]

    hurry(server, "bob")
    page = open_page(server.admin)
    page.get_by_role("link", name="Audit the judge").click()
    expect(page.get_by_text("0 ruled on · 3 left")).to_be_visible()
    assert not re.search("lister|bob|python", page.content())
    expect(page.locator(".system li strong").first).to_be_visible()  # as the worker saw it, not as Markdown
    assert_accessible(page)
    press(page, "No")
    expect(page.get_by_text("1 ruled on · 2 left")).to_be_visible()
    assert server.rows("select success from rulings") == [{"success": 0}]


def audit(server, rule):
    """Rule on every stage that the monitor deals, by a function of the judge's verdict."""
    with requests.Session() as http:
        http.get(server.admin)
        while dealt := re.search(r"admin/audit/(\d+)/(\d+)", http.get(f"{server.url}/admin/audit").text):
            (row,) = server.rows("select success from stages where dialogue = ? and stage = ?", *dealt.groups())
            form = {"ruling": rule(int(dealt[2]), row["success"])}
            assert http.post(f"{server.url}/{dealt[0]}", form, headers={"Origin": server.url}).ok


def test_the_report_says_how_far_the_judge_can_be_trusted(study):
    server = study(bot("liar"), bot("lister"), places=12)
    for number in range(12):
        hurry(server, f"w{number}")
    audit(server, lambda stage, verdict: "success" if verdict is None or stage == 3 else "failure")

    options = server.folder, "--simulations", 10, "--primary", 1
    found, words = run_json("report", *options)["judge"], " ".join(run("report", *options).output.split())
    liar, lister = found["conditions"]
    assert (liar["unsure"], liar["failed_but_said_found"]) == (0, 18)
    assert (lister["unsure"], lister["lowest"], lister["highest"]) == (12, 0, 1)
    assert found["unsure_could_change"] == ["lister"]
    assert "could change the answer for “lister”" in words
    assert "The judge and the workers often disagree in “liar” (18 of 18 stages)" in words
    assert words.count("accepted a wrong result") == 1
    assert (found["audit"]["false_failures"], found["audit"]["unsure_ruled"]) == (6, 12)
    agreement = found["audit"]["agreement"]
    assert agreement["n"] == 24 and agreement["low"] < agreement["success"] == 0.75 < agreement["high"]
    assert "agreed with the judge on 75% (95% interval" in words


def test_simulated_workers_take_the_right_option_and_a_liar_fails(tmp_path, restaurants):
    (tmp_path / "verdict_bots.py").write_text(BOTS)
    (tmp_path / "study.toml").write_text(restaurants + bot("lister") + bot("liar"))
    rehearse(tmp_path, workers=4, tasks=2)
    with Log.for_reading(tmp_path) as log:
        sql = "select condition, avg(success) from stages join dialogues on id = dialogue where stage = 1 group by 1"
        rates = dict(log.execute(sql))
        assert rates["liar"] == 0 and rates["lister"] >= 0.75  # it knows no synonyms
        assert not log.value("select 1 from stages where success is null")
    assert rejudge(tmp_path) == (24, [])


@pytest.mark.parametrize("name", ["trips", "dining"])
def test_a_released_log_is_judged_again_and_loses_nothing(tmp_path, name):
    shutil.copytree(ROOT / "tests" / "released" / "0.1.0", tmp_path, dirs_exist_ok=True)
    folder = tmp_path / name
    (folder / "study.db").write_bytes(lzma.decompress((folder / "study.db.xz").read_bytes()))

    def stored(*queries):
        with Log.for_reading(folder) as log:
            return [log.execute(sql).fetchall() for sql in queries]

    learnt = "select * from lessons", "select * from policies", "select episode from stages", "select * from turns"
    verdicts, before = "select dialogue, stage, success, answer_right from {} order by 1, 2", stored(*learnt)
    first = stored(verdicts.format("stages"))
    assert rejudge(folder).changes == []  # its bot gives each look-up's own summary
    assert stored(*learnt) == before
    assert stored(verdicts.format("earlier_verdicts")) == first
    for which in ([], ["--rehearsal"]):
        assert [*run_json("report", folder, "--simulations", 10, *which)["judge"]["versions"]] == [str(JUDGE_VERSION)]


def test_judging_again_says_what_changed_and_a_report_never_hides_two_judges(study):
    server = study(bot("liar"))
    for name in ("ann", "bob"):
        hurry(server, name)
    change(server.folder, "update stages set success = 1, judge_version = 1 where dialogue = 1")  # as judge 1 had it
    assert f"version 1 (3 stages) and version {JUDGE_VERSION} (3 stages)" in " ".join(
        run("report", server.folder).output.split()
    )

    assert "3 would change" in run("rejudge", server.folder, "--dry-run").output
    assert first_stages(server) == [1, 0]
    output = run("rejudge", server.folder / "study.db").output
    assert "3 of “liar”: success -> failure" in output
    assert first_stages(server) == [0, 0]
    assert server.rows("select success, judge_version from earlier_verdicts") == 3 * [
        {"success": 1, "judge_version": 1}
    ]
    assert "version 1" not in run("report", server.folder).output
    assert "0 changed" in run("rejudge", server.folder).output


def test_a_learner_keeps_what_it_learnt_and_the_command_says_so(study):
    hurry(server := study('[[conditions]]\nname = "learner"\npolicy = "gpsarsa"\nlearn = true\n'), "ann")
    episodes = server.rows("select episode from stages")
    change(server.folder, "update stages set success = not success where stage = 1")
    assert "A learner was rewarded by 1 of the earlier verdicts" in run("rejudge", server.folder).output
    assert server.rows("select episode from stages") == episodes


def test_a_tool_domain_is_audited_and_judged_again(tmp_path, serve):
    shutil.copytree(ROOT / "webchat" / "examples" / "tools", tmp_path, dirs_exist_ok=True)
    server = serve((tmp_path / "study.toml").read_text())
    worker = Worker(server, "ann")
    while worker.state["status"] == "chatting":
        worker.say("hello")
        worker.send("next", found=True)
    worker.socket.disconnect()
    audit(server, lambda _, verdict: "success" if verdict else "failure")
    assert run_json("report", tmp_path)["judge"]["audit"]["agreement"]["success"] == 1
    verdicts = server.rows("select success from stages")
    change(tmp_path, "update stages set success = not success")
    assert len(rejudge(tmp_path).changes) == len(verdicts)
    assert server.rows("select success from stages") == verdicts


@pytest.mark.parametrize("name", ["transit", "travel", "restaurants"])
def test_the_simulator_is_judged_no_more_harshly_than_people(restaurants, name):
    """Each dialogue in words is judged again with the offers that the simulator would have had for its queries."""
    name = restaurants.split('"')[1] if name == "restaurants" else name
    real, simulation = load_domain(name), Scenario(name, "staged", level="text").load()
    simulated, verdicts = from_snapshot(real.snapshot()), []
    harness = Harness(
        real, Pipeline(make_policy("handcrafted")), SlotRecogniser(real, 0.4, simulation.metadata.noise, "sound")
    )
    for seed in range(25):
        dialogue = start(real, simulation.draw_task(rng := stream(seed, "test")), seed)
        user = TextLevelUser(real, simulation.metadata, rng)
        while not dialogue.outcomes:
            move = None if dialogue.is_out_of_turns else user.move(View({}, [], True, True, dialogue))
            if isinstance(move, str):
                harness.take_turn(dialogue, move)
            else:
                end_stage(dialogue, real, "found")
        for turn in dialogue.turns:
            turn.offers = [simulated.look_up(offer.query, dialogue.task.now) for offer in turn.offers]
        verdicts.append((dialogue.outcomes[0].success, judge(dialogue, dialogue.outcomes[0], simulated).success))
    assert {(True, True), (False, False)} == set(verdicts)
