"""A study on a domain of the researcher's own tools: the server, the judge, pay, the log and the report."""

import json
import shutil
import time
from pathlib import Path

import pytest
import requests
from bots import OpenAi, Rasa, look_up
from conftest import run, run_json
from workers import Worker

from webchat import init_study

BOOKING = Path(__file__).parents[1] / "webchat" / "examples" / "tools"
SHOP = '''
import pathlib, time
import dm

def cancel_order(db, order_id: str, reason: str = "") -> dict:
    """Cancel an order that has not been sent."""
    order = db["orders"][order_id]
    if order["status"] != "open":
        raise dm.ToolError("That order is not open.")
    order["status"] = "cancelled"
    return order

def refund(db, order_id: str):
    if db["orders"][order_id]["status"] != "cancelled":
        raise dm.ToolError("Cancel it first.")
    db["refunds"].append(order_id)

def dawdle(db):
    pathlib.Path(__file__).with_name("dawdling").touch()
    time.sleep(1)

def subscribe(db, order_id: str):
    db["letters"] = {order_id: True}
    return db["letters"]

def call(name, order_id):
    return {"name": name, "arguments": {"order_id": order_id}}

domain = dm.ToolDomain(
    database={"orders": {"A1": {"status": "open", "total": 42.5}, "A2": {"status": "open"}}, "refunds": []},
    tools=[cancel_order, refund, dawdle, subscribe],
    instructions="You work for a shop.",
    tasks=[
        {"id": "cancel", "stages": [
            {"scenario": "You no longer want order A1. Find out how much you get back.",
             "calls": [call("cancel_order", "A1")], "says": ["42.5"]},
            {"scenario": "Ask for the refund.", "calls": [call("refund", "A1")]},
        ]},
        {"id": "refuse", "stages": [{"scenario": "Ask for a discount."}]},
    ],
    # more
)
'''
PUPPET = '''
def reply(turn):
    """Obeys a message such as "cancel_order A1; The reply"."""
    *calls, words = turn.text.split(";")
    for name, *order in map(str.split, calls):
        turn.look_up(name, {"order_id": order[0]} if order else {})
    if "crash" in words:
        raise RuntimeError
    return words.replace("RULES", turn.instructions)
'''
STUDY = """domain = "shop:domain"
pay_per_task = 1
[[conditions]]
name = "puppet"
policy = "python"
function = "puppet:reply"
settings = { timeout = 0.5 }
"""


@pytest.fixture
def shop(tmp_path, serve):
    def start(more="", study=STUDY, **options):
        (tmp_path / "shop.py").write_text(SHOP.replace("# more", more))
        (tmp_path / "puppet.py").write_text(PUPPET)
        return serve(study, **options)

    return start


def play(server, name, *stages):
    worker = Worker(server, name)
    for messages in stages:
        for message in [messages] if isinstance(messages, str) else messages:
            worker.say(message)
        assert "error" not in worker.send("next", found=True)
    return worker


def verdicts(server, name):
    return [
        (row["success"], row["cause"])
        for row in server.rows(
            "select success, (select evidence from scores c where (c.dialogue, c.stage, c.name) ="
            " (id, stages.stage, 'cause')) as cause from dialogues join stages on dialogue = id where worker = ?",
            name,
        )
    ]


def test_each_dialogue_is_judged_on_its_own_database_and_reported_without_the_code(shop, tmp_path):
    server, right = shop(places=20), "cancel_order A1; You get $42.50."
    stories = {
        "right": ([right, "refund A1; Done"], [(1, None), (1, None)]),
        "idle": (["You get 42.5", "Done"], [(0, "nothing_done"), (0, "nothing_done")]),
        "wrong": (["cancel_order A2; 42.5", "Sorry"], [(0, "wrong_call"), (0, "nothing_done")]),
        "extra": ([f"cancel_order A2; {right}", "refund A1; Done"], [(0, "extra_call"), (1, None)]),
        "mute": (["cancel_order A1; You get 425", "refund A1; 42.5"], [(0, "not_told"), (1, None)]),
        "late": (["42.5", "cancel_order A1; refund A1; Done"], [(0, "nothing_done"), (1, None)]),
    }
    for name, (stages, expected) in stories.items():
        play(server, name, *stages).send("survey")
        play(server, f"after {name}", "No, sorry").send("survey")
        assert verdicts(server, name) == expected, name

    (tmp_path / "shop.py").unlink()
    judged = server.rows("select success from stages")
    assert run("rejudge", tmp_path).exit_code == 0 and server.rows("select success from stages") == judged
    report = run_json("report", tmp_path)
    (condition,) = report["conditions"]
    assert [(stage["n"], stage["success"]) for stage in condition["stages"]] == [(12, 7 / 12), (6, 4 / 6)]
    assert condition["whole_task"]["success"] == 7 / 12 and len(condition["pass_k"]) == 6
    assert report["do_nothing"] == {
        "tasks": 2,
        "passed": ["refuse"],
        "success": 0.5,
        "as_dealt": 0.5,
        "stages": [0.5, 0],
    }
    evidence = {example["cause"]: example["evidence"] for example in report["failure_examples"]}
    assert 'orders.A2.status is "cancelled", not "open"' in evidence["extra_call"]
    assert evidence["not_told"] == "No reply said “42.5”."

    assert run("export", tmp_path, "--format", "csv", "--out", tmp_path / "out.csv").exit_code == 0
    (again,) = run_json("report", tmp_path / "out.csv")["conditions"]
    assert again["whole_task"]["success"] == 7 / 12 and again["stages"][1]["n"] == 6


def test_the_worker_sees_only_the_scenario_and_the_bot_only_the_instructions(shop):
    worker = Worker(shop(), "ann")
    assert worker.state["card"]["scenario"] == "You no longer want order A1. Find out how much you get back."
    assert "42.5" not in json.dumps(worker.state) and "cancel_order" not in json.dumps(worker.state)
    assert worker.say("RULES") == {"text": "You work for a shop."}


@pytest.mark.parametrize("mishap", ["crash", "dawdle; Done", "cancel_order A9; Done"])
def test_a_turn_that_fails_changes_nothing(shop, mishap):
    server = shop()
    worker = play(server, "ann", "cancel_order A1; 42.5", [f"refund A1; {mishap}", "refund A1; Done"])
    assert "could not answer" in worker.state["transcript"][-3]["text"]
    assert verdicts(server, "ann") == [(1, None), (1, None)]


def test_a_turn_that_is_cut_off_by_a_kill_is_not_done_twice(shop, tmp_path):
    server = shop(study=STUDY.replace("0.5", "30"), process=True)
    worker = play(server, "ann", "cancel_order A1; 42.5")
    message = {"id": "once", "task": 1, "stage": 2, "text": "refund A1; dawdle; Done"}
    worker.socket.emit("say", message)
    while not (tmp_path / "dawdling").exists():
        time.sleep(0.01)
    server.restart()
    worker.connect()
    assert [worker.socket.call("say", message) for _ in range(2)] == 2 * [{"text": "Done"}]
    worker.send("next", found=True)
    assert verdicts(server, "ann") == [(1, None), (1, None)]


def test_one_who_leaves_is_paid_by_the_stages_of_each_of_their_tasks(shop):
    server = shop(tasks=2)
    play(server, "ann", "Hello").tell("withdraw")
    assert server.rows("select earned from visits") == [{"earned": 50}]
    assert verdicts(server, "ann") == [(0, "nothing_done"), (0, "left")]


def test_a_domains_own_judge_gives_the_verdict_and_cannot_hold_up_a_worker(shop, monkeypatch):
    monkeypatch.setattr("dm.domains.tools.domain.REVIEW_SECONDS", 0.3)
    judge = """judge=lambda stage: time.sleep(1) if "slow" in stage.replies else 1 / 0 if "break" in stage.replies
        else (stage.end != stage.start, f"It made {len(stage.calls)} call(s)."),"""
    server = shop(judge, tasks=2)
    worker = play(server, "ann", "cancel_order A2; Done", "slow")
    worker.send("survey")
    worker.say("break")
    started = time.monotonic()
    assert worker.send("next", found=True)["status"] == "survey" and time.monotonic() - started < 5
    scores = server.rows("select value, evidence from scores where name = 'success'")
    assert [score["value"] for score in scores] == [1, None, None]
    assert scores[0]["evidence"] == "It made 1 call(s)." and "ZeroDivisionError" in scores[2]["evidence"]
    assert run("rejudge", server.folder).exit_code == 0
    assert [stage["success"] for stage in server.rows("select success from stages")] == [1, None, None]


def test_the_last_turn_of_a_stage_is_judged_with_it(shop):
    server = shop("turn_limit=3,")
    worker = Worker(server, "ann")
    for message in ("42.5", "Well", "cancel_order A1; Done"):
        worker.say(message)
    assert worker.state["stage"] == 2 and verdicts(server, "ann") == [(1, None)]


def test_a_pasted_scenario_is_flagged_and_having_no_slu_is_not(shop):
    server = shop()
    honest, lazy = Worker(server, "honest"), Worker(server, "other") and Worker(server, "lazy")
    for message in ("Hi", "It is about order A1", "I changed my mind", "What do I get?", *5 * ["Yes"]):
        honest.say(message, pasted=["order A1"])
    lazy.say(lazy.state["card"]["scenario"])
    assert server.rows("select count(pasted) as pasted from turns group by dialogue") == [{"pasted": 0}, {"pasted": 1}]
    review = server.run("batch", "review", "main").output
    assert "pasted" in review and "off_task" not in review and "repeated" not in review


def test_an_openai_bot_gets_the_instructions_and_a_real_agents_limits(shop):
    def script(body):
        if sum(message["role"] == "tool" for message in body["messages"]) < 26:
            return [{"name": "cancel_order", "arguments": '{"order_id": "A1"}'}]
        return "Well. " * 700 + "You get $42.50."

    with OpenAi(script) as model:
        condition = f'name = "m"\npolicy = "openai"\nurl = "{model.url}"\nmodel = "m"'
        server = shop(study=f'domain = "shop:domain"\n[[conditions]]\n{condition}')
        play(server, "ann", "Cancel it")
    assert model.requests[0]["messages"][0]["content"].startswith("You work for a shop.")
    assert verdicts(server, "ann") == [(1, None)]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [('"total": 42.5', '"total": 43', "database"), ("not open.", "sent.", "shop.py"), ("a discount", "more", "tasks")],
)
def test_a_domain_cannot_be_edited_once_workers_have_begun(shop, tmp_path, old, new, named):
    play(server := shop(), "ann", "Hello")
    server.kill()
    copy = shutil.copytree(tmp_path, tmp_path / "moved", ignore=shutil.ignore_patterns("moved", "__pycache__"))
    (copy / "shop.py").write_text(SHOP.replace("# more", "").replace(old, new))
    result = run("batch", "new", "more", "--study", copy, "--places", 1, "--tasks", 1)
    assert result.exit_code == 2 and f"{named} has changed since workers began" in result.output


def test_a_rasa_bot_gets_the_instructions_and_calls_tools_over_http(shop):
    def script(body):
        order = look_up(body, "cancel_order", {"order_id": "A1"}).json()
        refusal = look_up(body, "cancel_order", {"order_id": 1}).json()
        return f"{body['metadata']['instructions']} You get {order['total']}. {refusal['error']}"

    with Rasa(script) as bot:
        server = shop(study=f'domain = "shop:domain"\n[[conditions]]\nname = "r"\npolicy = "rasa"\nurl = "{bot.url}"')
        reply = play(server, "ann", "Cancel it").state["transcript"][-1]["text"]
    assert reply.startswith("You work for a shop. You get 42.5. Check order_id")
    assert verdicts(server, "ann") == [(1, None)]


def test_calls_and_changes_are_monitored_exported_masked_and_erased(shop, tmp_path):
    server, address = shop(), "ann@example.org"
    play(server, "ann", f"cancel_order A1; subscribe {address}; 42.5", "No").send("survey")
    with requests.Session() as researcher:
        researcher.get(server.admin)
        page = researcher.get(f"{server.url}/admin/visits/1/transcript").text
        preview = researcher.get(f"{server.url}/admin/preview", params={"condition": "puppet"})
    assert "orders.A1.status" in page and address in page and preview.ok

    exported = run("export", tmp_path, "--format", "jsonl").stdout
    line = json.loads(exported)
    assert line["task_name"] == "cancel" and "should not be there" in line["stages"][0]["evidence"]
    assert line["calls"][0]["changes"] == [{"path": ["orders", "A1", "status"], "before": "open", "after": "cancelled"}]
    assert address not in exported
    assert run("export", tmp_path, "--format", "convlab", "--out", tmp_path / "convlab").exit_code == 0

    assert server.run("forget", "ann", "--yes").exit_code == 0
    assert not any(address.encode() in file.read_bytes() for file in tmp_path.glob("study.db*"))


def test_a_scenario_fits_a_phone_and_cannot_be_copied_whole(shop, open_page):
    server = shop()
    page = open_page(f"{server.url}/task/main?worker=ann", viewport={"width": 360, "height": 640})
    page.check("#consent")
    page.click("#consent-form button")
    page.click("#scenario", click_count=3)
    page.keyboard.press("Control+c")
    assert "your own words" in page.inner_text("#stage-form .error")
    page.evaluate("document.getElementById('scenario').textContent = 'A long story. '.repeat(100)")
    assert all(page.locator(part).bounding_box()["y"] < 600 for part in ("#found", "#text"))


def test_what_needs_slots_is_refused(tmp_path):
    domain = f"{BOOKING / 'desk'}:domain"
    (tmp_path / "study.toml").write_text(f"domain = '{domain}'")
    for command in (
        ("batch", "new", "main", "--study", tmp_path, "--places", 1, "--tasks", 1),
        ("chat", "--domain", domain),
        ("simulate", "--domain", domain),
    ):
        result = run(*command)
        assert result.exit_code == 2 and "needs slots" in result.output, command


def test_the_booking_desk_is_rehearsed_with_no_model(tmp_path):
    study = init_study(folder := tmp_path / "booking", example="tools")
    study.write_text(study.read_text().replace('"desk_bot:hasty"', '"desk_bot:reply"\nerror_rate = 0.1'))
    assert run("rehearse", folder, "--workers", 4, "--tasks", 3).exit_code == 0
    noisy, clear = run_json("report", folder)["conditions"]
    assert clear["whole_task"]["success"] == 1 and 0.04 < noisy["behaviour"]["observed"]["error_rate"] < 0.16
    assert "Some tasks have fewer stages" in " ".join(
        run("report", folder, "--out", tmp_path / "report.html").stdout.split()
    )


@pytest.mark.parametrize("opening", ["hi, ada moreno here.", "hello my name's ada moreno and", "im ada moreno,"])
def test_the_booking_desk_takes_a_name_typed_in_passing(tmp_path, monkeypatch, opening):
    monkeypatch.chdir(init_study(tmp_path, example="tools").parent)
    bot = ["--domain", "desk:domain", "--policy", "python", "--function", "desk_bot:reply"]
    assert "That is done" in run("chat", *bot, input=f"{opening} can i get parking?\nyep\n").stdout


def test_a_new_study_of_a_tool_domain_takes_a_batch_as_it_is_written(tmp_path):
    assert run("init", tmp_path, "--domain", f"{BOOKING / 'desk'}:domain").exit_code == 0
    assert "\nerror_rate = 0 " in (tmp_path / "study.toml").read_text()  # noise is for those who ask for it
    result = run("batch", "new", "first", "--study", tmp_path, "--tasks", 1)
    assert result.exit_code == 0, result.output
