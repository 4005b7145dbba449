"""Questions before the work, on each reply and at the end: the protocol, pay, privacy and the page."""

import json
import os

import pytest
import requests
from conftest import QUIET_STUDY, eventually, run
from pages import PHONE, agree, assert_accessible, press, say
from playwright.sync_api import expect
from workers import Worker, join

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Somewhat disagree",
    "Neither",
    "Somewhat agree",
    "Agree",
    "Strongly agree",
]
STUDY = f"""
stages = ["find"]
pay_per_task = 1.00
screening_pay = 0.15
batches_per_worker = 2
allow_ai = false
allow_pasting = false

[[questions]]
name = "fluent"
when = "before"
label = "Are you fluent in English?"
choices = ["Yes", "No"]
require = ["Yes"]

[[questions]]
name = "job"
when = "before"
label = "What is your job?"

[[questions]]
name = "helpful"
when = "turn"
label = "Helpful?"
choices = ["No", "Yes"]

[[questions]]
name = "check"
label = "Choose “Disagree”."
choices = {json.dumps(AGREEMENT)}
right_answer = "Disagree"

[[questions]]
name = "best"
type = "preference"
label = "Which assistant was best?"

[[questions]]
name = "recommend"
when = "end"
label = "How likely are you to recommend it?"
choices = {json.dumps(["0 - Not at all likely", *map(str, range(1, 10)), "10 - Extremely likely", "Prefer not to say"])}
"""
HELD_BOT = """
import pathlib, time

def reply(turn):
    if turn.text == "wait":
        (waiting := pathlib.Path(__file__).with_name("waiting")).touch()
        while waiting.exists():
            time.sleep(0.01)
    return "Hello."
"""
PASSES = {"fluent": "Yes"}


def new_batch(server, name, places=3):
    assert server.run("batch", "new", name, "--tasks", 2, "--places", places).exit_code == 0


def at_the_end(server, name, batch, check="Disagree", **first):
    worker = Worker(server, name, batch=batch)
    worker.send("survey", answers=PASSES | first)
    for _ in range(2):
        worker.do_stage()
        worker.send("survey", answers={"check": check})
    return worker


def owed(server, batch):
    return {row["worker"]: row["amount"] for row in server.json("batch", "owed", batch)}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('when = "after"', "'before', 'turn', 'task' or 'end'"),
        ('choices = ["Yes"]\nrequire = ["Yes"]', 'Add when = "before"'),
        ('when = "before"\nchoices = ["Yes"]\nrequire = ["yes"]', "require has 'yes', which is not a choice"),
        ('when = "before"\nrequire = ["Yes"]', "Give the question `choices`"),
        ('choices = ["A"]\nright_answer = "B"', "right_answer has 'B'"),
        ('when = "turn"', "Give it choices"),
        ('type = "preference"\nwhen = "task"', 'Write when = "end"'),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(tmp_path, keys, said):
    (tmp_path / "study.toml").write_text(f'[[questions]]\nname = "q"\nlabel = "Q?"\n{keys}\n')
    assert said in run("batch", "new", "main", "--study", tmp_path).stderr


def test_one_who_is_screened_out_is_told_paid_once_and_frees_the_place(server):
    new_batch(server, "screen", places=1)
    assert "pay you $0.15" in requests.get(f"{server.url}/task/screen", timeout=60).text
    worker = Worker(server, "sam", batch="screen")
    assert worker.state["questions"][0] == {
        "name": "fluent",
        "label": "Are you fluent in English?",
        "choices": ["Yes", "No"],
    }
    assert worker.say("hello")["error"] == "stale"
    assert worker.send("survey", answers={})["error"] == "unanswered"

    message = {"id": "once", "task": 1, "answers": {"fluent": "No"}}
    told = worker.socket.call("survey", message)
    assert (told["status"], bool(told["code"]), "You are owed $0.15" in told["notice"]) == ("done", True, True)
    assert worker.socket.call("survey", message) == told
    assert Worker(server, "SAM", batch="screen").send("survey", answers=PASSES)["error"] == "stale"
    server.run("forget", "sam", "--yes")
    new_batch(server, "again")
    assert join(server, "Sam", batch="again").json()["error"] == "taken_part"
    assert owed(server, "screen") == {"sam": 15}
    assert Worker(server, "next", batch="screen").send("survey", answers=PASSES)["status"] == "chatting"


def test_each_survey_takes_only_its_own_answers_and_hides_the_conditions(server):
    new_batch(server, "ends")
    worker = at_the_end(server, "eve", "ends")
    state = worker.state
    assert (state["status"], state["when"], state["code"], len(state["chats"])) == ("survey", "end", None, 2)
    assert state["questions"][0]["choices"] == ["Chat 1", "Chat 2", "No preference"]
    assert not [word for word in ("baseline", "learner", "right_answer") if word in json.dumps(state)]
    assert worker.send("survey", when="task", answers={})["error"] == "stale"  # from a tab that is behind
    assert worker.send("survey", answers={"best": "Chat 3"})["error"] == "bad_answer"
    worker.connect()
    assert worker.state == state
    assert worker.send("survey", when="end", answers={"best": "Chat 1"})["code"]


def test_leaving_at_the_last_questions_is_finishing_and_at_the_first_costs_nothing(server):
    new_batch(server, "leaving")
    at_the_end(server, "withdraws", "leaving").tell("withdraw")
    at_the_end(server, "ended", "leaving")
    Worker(server, "unbegun", batch="leaving")
    assert server.run("batch", "end", "leaving", "--confirm", "2.00").exit_code == 0
    assert owed(server, "leaving") == {"withdraws": 200, "ended": 200}
    statuses = server.rows("select status from visits where batch = 'leaving'")
    assert [row["status"] for row in statuses] == ["done", "done", "released"]


def test_idlers_at_the_first_questions_are_released_and_at_the_last_are_paid(serve, restaurants, clock):
    server = serve(restaurants + STUDY + QUIET_STUDY, tasks=2)
    first, last = Worker(server, "first"), at_the_end(server, "last", "main")
    for minutes in range(2, 20, 2):  # signs of life alone keep no place
        first.tell("here")
        clock.skip_to(minutes)
    assert first.pushed.get(timeout=60)["error"] == "released"
    for minutes in (31, 34):
        clock.skip_to(minutes)
    assert last.pushed.get(timeout=60)["code"]
    assert owed(server, "main") == {"last": 200}
    assert Worker(server, "first").state["when"] == "before"


def test_a_tap_can_be_changed(server):
    new_batch(server, "taps")
    (worker := Worker(server, "tapper", batch="taps")).send("survey", answers=PASSES)
    worker.say("hello")
    assert worker.tell("rate", task=1, turn=2, choice="Yes")["error"] == "bad_message"
    assert worker.tell("rate", task=1, turn=1, choice="Maybe")["error"] == "bad_answer"
    assert [worker.tell("rate", task=1, turn=1, choice=choice) for choice in ("No", "Yes")] == [{}, {}]
    worker.say("hello again")
    assert worker.state["ratings"] == ["Yes", None]


def test_a_tap_does_not_wait_for_a_slow_reply(serve, restaurants, tmp_path):
    (tmp_path / "held.py").write_text(HELD_BOT)
    server = serve(f'{restaurants}{STUDY}[[conditions]]\nname = "bot"\npolicy = "python"\nfunction = "held:reply"\n')
    (worker := Worker(server, "tapper")).send("survey", answers=PASSES)
    worker.say("hello")
    worker.socket.emit("say", {"id": "slow", "task": 1, "stage": 1, "text": "wait"})
    eventually((tmp_path / "waiting").exists)
    assert worker.tell("rate", task=1, turn=1, choice="No") == {}
    (tmp_path / "waiting").unlink()
    assert worker.pushed.get(timeout=60)["ratings"] == ["No", None]


def test_answers_are_flagged_shown_masked_exported_and_erased(server, tmp_path):
    new_batch(server, "private")
    worker = at_the_end(server, "pat", "private", check="Agree", job="Zoologist, zq@example.org")
    worker.tell("rate", task=2, turn=1, choice="No")
    worker.send("survey", answers={"best": "Chat 2"})
    (reviewed,) = server.json("batch", "review", "private")["batches"][0]["workers"]
    assert {
        "signal": "attention",
        "evidence": "2 of 2 attention check(s) failed, such as “Agree” for check",
    } in reviewed["flags"]
    (visit,) = server.rows("select id from visits where worker = 'pat'")
    (monitor := requests.Session()).get(server.admin)
    page = monitor.get(f"{server.url}/admin/visits/{visit['id']}/transcript").text
    assert all(shown in page for shown in ("Zoologist", "<b>Chat 2</b>", "<dt>Rated</dt><dd>No</dd>"))

    assert (
        run("export", server.folder, "--batch", "private", "--format", "jsonl", "--out", tmp_path / "a.jsonl").exit_code
        == 0
    )
    line = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[-1])
    assert (line["before"]["job"], line["end"], line["ratings"]) == (
        "Zoologist, [e-mail address]",
        {"best": "Chat 2"},
        ["No"],
    )
    server.run("forget", "pat", "--yes")
    assert b"Zoologist" not in b"".join(path.read_bytes() for path in server.folder.glob("study.db*"))


def test_every_step_works_on_a_phone_and_survives_a_reload(server, open_page):
    def look(name):
        assert_accessible(page)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}.png", full_page=True)

    new_batch(server, "phone")
    page = open_page(f"{server.url}/task/phone?worker=phoebe", **PHONE)
    expect(page.get_by_text("Please don't use an AI")).to_be_visible()
    look("1")
    agree(page)
    page.get_by_label("Yes").check()
    page.reload()
    expect(page.get_by_label("Yes")).to_be_checked()
    look("2")
    press(page, "Continue")
    for task, onwards in enumerate(("Go to the next task", "Go to the last questions")):
        expect(page.locator("#facts")).to_be_visible()
        say(page, page.locator("#facts").inner_text().replace("\n", " "))
        expect(page.locator("[aria-pressed=true]")).to_have_count(0)
        press(page, "Yes")
        expect(page.get_by_label("Your message")).to_be_focused()
        if not task:
            page.reload()
            expect(page.locator("[aria-pressed=true]")).to_have_text("Yes")
            look("3")
            page.evaluate("navigator.clipboard.writeText('from elsewhere')")
            page.get_by_label("Your message").press("Control+V")
            expect(page.locator("#say-form .error")).to_contain_text("Pasting is turned off")
            expect(page.get_by_label("Your message")).to_have_value("")
        press(page, "I have it")
        page.get_by_role("radio", name="Disagree", exact=True).check()  # by role: the last survey is only hidden
        if task:
            look("4")
        press(page, onwards)
    page.get_by_label("Chat 2").check()
    page.get_by_label("10 - Extremely likely").check()
    page.reload()
    page.locator("summary").first.click()
    assert len({point.bounding_box()["y"] for point in page.locator(".scale label").all()}) == 1
    look("5")
    press(page, "Get my code")
    expect(page.locator("#code")).not_to_be_empty()
    taps = server.rows("select rating from turns join dialogues on id = dialogue where worker = 'phoebe'")
    assert [row["rating"] for row in taps] == ["Yes", "Yes"]

    agree(page := open_page(f"{server.url}/task/phone?worker=unsuited", **PHONE))
    page.get_by_label("No", exact=True).check()
    press(page, "Continue")
    expect(page.get_by_text("You are owed $0.15")).to_be_visible()
    look("6")
