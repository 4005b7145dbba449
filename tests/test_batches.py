"""Places, pay and review, on any platform. The tests share a server, and each has batches of its own."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from conftest import QUIET_STUDY, eventually, run
from workers import Worker, join, request_for

from analysis import Log
from analysis.log.learners import LearnerHistory
from webchat.chat.task_supply import TaskSupply
from webchat.review import forgetting

STUDY = 'stages = ["find", "changed goal"]\npay_per_task = 1\nbatches_per_worker = 2\n'


def new_batch(server, name, *options):
    result = server.run("batch", "new", name, "--tasks", 2, *options)
    assert result.exit_code == 0, result.output
    return lambda worker, **joining: Worker(server, worker, batch=name, **joining)


def finish(worker):
    while worker.state["status"] != "done":
        worker.do_task()
    return worker.state


def review(server, *arguments):
    (sheet,) = server.json("batch", "review", *arguments)["batches"]
    return {row["worker"]: row for row in sheet["workers"]}


def test_a_hundred_at_once_fill_the_places_and_no_more(server):
    new_batch(server, "rush", "--places", 30)
    with ThreadPoolExecutor(100) as pool:
        answers = list(pool.map(lambda n: join(server, f"rush{n}", batch="rush").status_code, range(100)))
    assert sorted(answers) == [200] * 30 + [409] * 70
    assert sorted(row["seat"] for row in server.rows("select seat from visits where batch = 'rush'")) == [*range(30)]
    server.run("batch", "add-places", "rush", 1)
    assert [join(server, name, batch="rush").status_code for name in ("extra", "one too many")] == [200, 409]


def test_a_cap_lets_the_learner_improve_and_a_pilot_teaches_nothing(server):
    finish(new_batch(server, "pilot", "--pilot")("ann"))
    assert server.rows("select * from dialogues join lessons on dialogue = id where batch = 'pilot'") == []
    assert server.rows("select distinct explores from dialogues where batch = 'pilot'") == [{"explores": 0}]
    assert server.json("batch", "owed", "pilot") == [{"worker": "ann", "kind": "reward", "amount": 200, "reason": ""}]

    arrive = new_batch(server, "capped", "--at-once", 1)
    ann = arrive("ann", secret="another")
    assert join(server, "bob", batch="capped").json()["error"] == "busy"
    so_far = server.run("batch", "review", "capped").stdout
    assert "Nobody has finished or left yet" in so_far
    assert "Median" not in so_far
    server.run("batch", "pause", "capped")
    assert finish(ann)["code"]
    server.run("batch", "resume", "capped")
    finish(arrive("bob"))
    learner = "select policy_version v from dialogues where batch = 'capped' and condition = 'learner' order by id"
    first, second = server.rows(learner)
    assert second["v"] == first["v"] + 1
    new_batch(server, "third")
    assert join(server, "ann", batch="third").json()["error"] == "taken_part"


def test_one_who_withdraws_is_owed_their_share_and_is_replaced_in_their_conditions(server):
    arrive = new_batch(server, "leaving", "--places", 2, "--reward", "1.01")
    finish(arrive("stays"))
    leaver = arrive("=leaver")
    leaver.do_task()
    leaver.say("hello")
    for _ in range(2):
        leaver.tell("problem", id="once", text="It froze\x1b[2J")
    assert "You are owed $0.76" in leaver.tell("withdraw")["notice"]  # three stages of four, rounded up
    assert leaver.say("hello")["error"] == "stale"

    unstarted = arrive("unstarted")
    unstarted.tell("withdraw")
    assert unstarted.pushed.get(timeout=60)["error"] == "released"
    returned = arrive("unstarted", secret="from another browser")
    assert unstarted.say("hello")["error"] == "bad_token"
    finish(returned)
    met = "select condition, task, status from dialogues where worker = ? order by id desc limit 2"
    left, replaced = server.rows(met, "=leaver"), server.rows(met, "unstarted")
    assert [row | {"status": "finished"} for row in left] == replaced
    assert left[0]["status"] == "abandoned"

    printed = server.run("batch", "review", "leaving").stdout
    assert (printed.count("It froze"), "\x1b" in printed) == (1, False)
    assert "'=leaver,0.76,partial" in server.run("batch", "owed", "leaving", "--csv").stdout
    assert "--by-hand" in server.run("batch", "pay", "leaving").stderr
    assert "--by-hand --confirm 2.78" in server.run("batch", "owed", "leaving").stderr
    server.run("batch", "pay", "leaving", "--by-hand", "--confirm", "2.78")
    assert server.json("batch", "owed", "leaving") == []


def test_the_review_shows_hourly_pay_and_flags_and_an_exclusion_leaves_pay_alone(server):
    arrive = new_batch(server, "quality", "--tasks", 1)
    honest, careless = arrive("honest"), arrive("careless")
    card = honest.state["card"]
    honest.say(request_for(card), pasted=[f"{fact['label']} {fact['text']}" for fact in card["facts"]])
    honest.send("next", found=True)
    honest.say("help")
    honest.send("next", found=True)
    honest.send("survey")
    for _ in range(2):
        for _ in range(3):
            careless.say(text := "lorem ipsum dolor sit amet " * 18, pasted=[text], away=100)
        careless.send("next", found=False)
    careless.send("survey")
    with Log.for_writing(server.folder) as log:
        times = "joined_at = '2027-01-01T10:00:00+00:00', seen_at = '2027-01-01T10:10:00+00:00'"
        log.execute(f"update visits set {times} where batch = 'quality'")

    rows = review(server, "quality", "--minimum", 9)
    assert [rows["honest"][key] for key in ("minutes", "hourly", "top_up", "flags")] == [10, 600, 50, []]
    assert [flag["signal"] for flag in rows["careless"]["flags"]] == ["pasted", "speed", "off_task", "repeated", "away"]
    assert not any(word in json.dumps(rows) for word in ("baseline", "learner", "success"))

    owed = server.json("batch", "owed", "quality")
    assert "needs a reason" in server.run("batch", "exclude", "quality", "careless", "--reason", " ").stderr
    server.run("batch", "exclude", "quality", "careless", "--reason", "nonsense")
    assert review(server, "quality")["careless"]["excluded"] == "nonsense"
    assert server.json("batch", "owed", "quality") == owed
    server.run("batch", "include", "quality", "careless")
    assert review(server, "quality")["careless"]["excluded"] is None

    server.run("batch", "pay", "quality", "honest", "--by-hand", "--minimum", 9, "--confirm", "1.50")
    with Log.for_writing(server.folder) as log:
        log.execute("update visits set seen_at = '2027-01-01T10:12:00+00:00' where worker = 'honest'")
    owed = server.json("batch", "owed", "quality", "--minimum", 9)
    assert [(row["kind"], row["amount"]) for row in owed if row["worker"] == "honest"] == [("top_up", 30)]


def test_links_rows_and_a_platforms_export(server, tmp_path):
    back = "https://lab.example/credit?id={sid}&cc={code}&job={job}"
    arrive = new_batch(server, "table", "--places", 6, "--tasks", 1, "--id-parameter", "sid", "--return-url", back)
    rows = list(csv.DictReader(io.StringIO(server.run("batch", "rows", "table").stdout)))
    assert (len(rows), rows[1]["link"], rows[1]["reward"]) == (6, f"{server.url}/task/table?row=2&sid=", "1.00")
    assert ['id="worker-id"' in requests.get(rows[0]["link"] + name).text for name in ("", "%25ID%25", "7")] == [
        1,
        1,
        0,
    ]
    ending = finish(arrive("007", parameters={"job": "a&b", "ip": "203.0.113.9"}))
    assert ending["return_url"] == f"https://lab.example/credit?id=007&cc={ending['code']}&job=a%26b"
    assert server.rows("select parameters from visits where worker = '007'") == [{"parameters": '{"job": "a&b"}'}]
    codes = {name: finish(arrive(name))["code"] for name in ("forgetful", "typist", "guest-1a", "quiet")}
    (half := arrive("half")).say("hello")
    stopped = half.tell("withdraw")
    assert stopped["return_url"] is None

    (export := tmp_path / "results.csv").write_text(
        f"""Job 12 results\n\n_unit_id;_worker_id;country_code;Your answer
        1;7;US; {ending["code"].lower()}.
        2;friend;US;{ending["code"]}
        3;forgetful;GB;
        4;typist;GB;ABC
        5;HALF;DE;my code is {stopped["code"]}
        6;x;DE;{codes["guest-1a"]}
        7;y;DE;{codes["guest-1a"]}
        8;7;US;{ending["code"]}
        8;Total;;""",
        encoding="utf-8-sig",
    )
    claims = server.json("batch", "review", export)["codes"]
    assert [(claim["worker"], claim["result"]) for claim in claims] == [
        *[("7", "ok"), ("friend", "shared"), ("forgetful", "missing"), ("typist", "wrong"), ("HALF", "partial")],
        *[
            ("x", "shared"),
            ("y", "shared"),
            ("7", "repeated"),
            ("guest-1a", "not_submitted"),
            ("quiet", "not_submitted"),
        ],
    ]
    assert claims[2]["note"] == "finished here"
    assert review(server, "table")["007"]["submission"] == "SUBMITTED"
    assert "Did you mean" in server.run("batch", "review", export, "--code-column", "Your answr").stderr


def test_forgetting_erases_the_text_from_the_files_and_the_learner_but_not_the_pay(server):
    arrive = new_batch(server, "erased")
    eve = arrive("eve")
    eve.say("my name is Zebediah Quux " * 20)
    eve.tell("problem", text="Zebediah again")
    finish(eve)
    finish(arrive("fay"))
    with Log.for_reading(server.folder) as log:
        version = LearnerHistory(log).latest_version("learner")
        before = LearnerHistory(log).learner("learner", version).to_bytes()
        without_eve = LearnerHistory(log).replay("learner", version, without={"eve"}).to_bytes()

    assert server.run("forget", "eve", input="n\n").exit_code == 1
    assert "Erased 2 dialogue(s)" in server.run("forget", "eve", "--yes").stderr
    assert b"Zebediah" not in b"".join(path.read_bytes() for path in server.folder.glob("study.db*"))
    with Log.for_reading(server.folder) as log:
        assert LearnerHistory(log).learner("learner", version).to_bytes() == without_eve != before
    assert server.rows("select * from dialogues where worker = 'eve'") == []
    assert {row["worker"]: row["amount"] for row in server.json("batch", "owed", "erased")} == {"eve": 200, "fay": 200}
    code = eve.state["code"]
    eve.connect()
    assert (eve.state["code"], eve.state["transcript"]) == (code, [])
    new_batch(server, "again")("fay", secret="another").say("hello")
    arrive("fay").tell("withdraw", erase=True)  # from the batch that she finished, while at work in another
    assert server.json("batch", "owed", "again")[0]["amount"] == 50
    assert "no worker 'nobody'" in server.run("forget", "nobody", "--yes").stderr


def test_a_log_that_is_slow_to_rewrite_is_left_for_the_server_while_workers_chat(server, monkeypatch):
    arrive = new_batch(server, "large")
    arrive("gil").say("I am Zebediah")
    arrive("still at work").say("hello")
    monkeypatch.setattr(forgetting, "REWRITTEN_IN_A_MOMENT", 0)
    assert "the server will rewrite the file" in server.run("forget", "gil", "--yes").stderr
    assert server.rows("select * from turns where text like '%Zebediah%'") == []
    assert "Workers are chatting" in run("rehearse", server.folder, "--workers", 400).stderr


def test_faults_never_hold_a_worker_and_erasure_on_request_reaches_the_file(serve, restaurants, monkeypatch):
    def draw(supply, key, real=TaskSupply.draw_task, **options):
        return real(supply, key, **options) if key.position == 1 else 1 / 0

    monkeypatch.setattr(TaskSupply, "draw_task", draw)
    for broken in ("simulator.dialogue.loop.Harness.take_turn", "simulator.dialogue.loop.judge"):
        monkeypatch.setattr(broken, lambda *_: 1 / 0)
    server = serve(restaurants + STUDY + QUIET_STUDY, tasks=2)
    worker = Worker(server, "ann")
    assert "went wrong on our side" in worker.say("I am Zebediah")["text"]
    assert worker.send("next", found=False)["status"] == "survey"
    assert worker.send("survey")["code"]
    browser = requests.Session()
    assert "could not be judged: ZeroDivisionError" in browser.get(server.admin).text

    assert "has been erased" in worker.tell("withdraw", erase=True)["notice"]
    eventually(lambda: not any(b"Zebediah" in path.read_bytes() for path in server.folder.glob("study.db*")))
    assert server.json("batch", "owed", "main")[0]["amount"] == 200


def test_a_running_batch_keeps_its_wording_and_tasks_and_a_policy_its_code(serve, restaurants, tmp_path):
    (tmp_path / "consent.md").write_text("# First wording <script>")
    (tmp_path / "tasks.csv").write_text("Task,Food,Area,Ask\nA,italian,centre,phone\n,Thai,north,\n")
    (tmp_path / "mine.py").write_text("from dm.pipeline.policies.handcrafted import Handcrafted as Mine\n")
    own = '[[conditions]]\nname = "mine"\npolicy = "mine:Mine"\n'
    server = serve(f'{restaurants}consent = "consent.md"\ntask_list = "tasks.csv"\n{own}')
    ann = Worker(server, "ann")
    assert [fact["text"] for fact in ann.state["card"]["facts"]] == ["Italian", "centre"]
    ann.do_stage()
    ann.say("what is the phone number?")
    ann.send("next", found=True, answer={"phone": "123"})
    ann.tell("withdraw")
    assert "typed “123” when told “555 0110”" in server.run("batch", "review", "main").stdout

    (tmp_path / "consent.md").write_text("Second wording")
    (tmp_path / "tasks.csv").write_text("task,food\nB,Turkish\nB,Thai\n")
    new_batch(server, "second", "--tasks", 1)
    assert "<h3>First wording &lt;script&gt;</h3>" in requests.get(f"{server.url}/task/main").text
    assert "Second wording" in requests.get(f"{server.url}/task/second").text
    cards = [Worker(server, name, batch=name).state["card"] for name in ("main", "second")]
    assert [card["facts"][0]["text"] for card in cards] == ["Italian", "Turkish"]

    assert "task_list has 1 task(s)" in server.run("batch", "new", "third", "--tasks", 2).stderr
    (tmp_path / "mine.py").write_text("from dm.pipeline.policies.tuned import Tuned as Mine\n")
    assert "mine.py has changed" in server.run("batch", "new", "third", "--tasks", 1).stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("task,fod\nA,Thai", "the column 'fod' is unknown. Did you mean 'food'?"),
        ("task,food\nA,Thai\nA,Martian", "line 3: food is 'Martian'"),
        ("task,food\nA,Thai", "line 2: this task has 1 row(s), but needs one for each of: find, changed goal"),
        ("task,food,ask\nA,Thai,fax\nA,Thai,", "line 2: the detail 'fax' is unknown"),
        ("task,food,now\nA,Thai,soon\nA,Thai,", "line 2: now is 'soon'"),
        ("task,food,area,price range\nA,Thai,,\nA,Italian,north,cheap", "line 3: this goal has no answer"),
        ("task,food", "has 0 rows"),
        pytest.param("task,food" + "\nA,Thai" * 2001, "has 2001 rows", id="long"),
        pytest.param("task,food\nA,Thai\nA," + "Thai " * 200, "over 500 characters", id="wide"),
    ],
)
def test_a_mistake_in_a_task_list_names_its_line(tmp_path, restaurants, rows, message):
    (tmp_path / "study.toml").write_text(restaurants + 'task_list = "tasks.csv"')
    (tmp_path / "tasks.csv").write_text(rows)
    result = run("batch", "new", "main", "--study", tmp_path, "--tasks", 1)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
