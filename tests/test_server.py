import csv
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import pytest
import requests
import socketio
from conftest import QUIET_STUDY, run, run_json
from feeds import TOWN, write_feed
from workers import Worker, join, request_for

from analysis import Log
from analysis.log.learners import LearnerHistory

NOISY_LEARNER = '[[conditions]]\nname = "learner"\npolicy = "gpsarsa"\nlearn = true\nerror_rate = 0.3\n'


def successes(server):
    return [row["success"] for row in server.rows("select success from stages order by dialogue, stage")]


def test_workers_finish_and_the_report_and_exports_agree(serve):
    server = serve(tasks=2)
    assert server.url.startswith("http://127.0.0.1:")
    assert requests.get(f"{server.url}/health").status_code == 200
    for name in ("ann", "=1+1"):
        worker = Worker(server, name)
        assert (worker.do_task()["task"], worker.state["code"]) == (2, None)
        assert not {"baseline", "learner", "success"} & set(json.dumps(worker.state).split('"'))
        assert len(worker.do_task()["code"]) == 10
    Worker(server, "unfinished").say("hello")

    assert successes(server) == [1] * 12
    assert {row["answer_right"] for row in server.rows("select * from stages where stage = 2")} == {1}
    report = run_json("report", server.folder)
    assert [(c["dialogues"], c["workers"], c["episodes_learnt"]) for c in report["conditions"]] == [
        (2, 2, 0),
        (2, 2, 4),
    ]
    assert report["conditions"][1]["stages"][2]["simulator"]["success"] == 1

    exported = run("export", server.folder, "--format", "csv", "--real-ids").stdout
    assert {row["worker"] for row in csv.DictReader(io.StringIO(exported))} == {"ann", "'=1+1"}
    (server.folder / "out.csv").write_text(exported)
    assert run_json("report", server.folder / "out.csv")["comparisons"] == report["comparisons"]
    lines = list(map(json.loads, run("export", server.folder, "--format", "jsonl").stdout.splitlines()))
    assert [line["status"] for line in lines] == ["finished"] * 4 + ["active"]
    assert [turn["speaker"] for turn in lines[-1]["turns"]] == ["system", "user", "system"]


def test_a_different_trip_fails_whatever_the_worker_claims(serve):
    worker = Worker(server := serve(), "ann")
    card = worker.state["card"]
    card["facts"][0]["text"], card["facts"][1]["text"] = card["facts"][1]["text"], card["facts"][0]["text"]
    worker.say(request_for(card))
    worker.send("next", found=True)
    assert server.rows("select success, opinion from stages where stage = 1") == [{"success": 0, "opinion": 1}]


def test_bad_messages_are_refused_politely_and_change_nothing(serve):
    worker = Worker(server := serve(), "ann")
    refused = [
        (worker.say(" \n"), "empty"),
        (worker.say("x" * 10_000), "too_long"),
        (worker.say("\ud800"), "bad_message"),
        (worker.say(None), "bad_message"),
        (worker.socket.call("say", "junk"), "bad_message"),
        (worker.say("hi", stage=2), "stale"),
        (worker.say("hi", task=2), "stale"),
        (worker.send("next", found=True), "too_soon"),
        (worker.send("survey", answers={}), "too_soon"),
    ]
    assert [answer["error"] for answer, _ in refused] == [error for _, error in refused]
    assert server.rows("select * from turns") == []
    for text in ("\U0001f600", "<script>alert(1)</script>\0'; drop table turns; --"):
        assert worker.say(text)["text"]
        assert worker.state["transcript"][-2]["text"] == text
    assert worker.send("next", found=False)["error"] == "too_soon"
    worker.say("third", id="used")
    assert worker.send("next", found=False, id="used")["error"] == "bad_message"
    assert worker.send("next", found=False)["stage"] == 3  # nothing was offered, so nothing to ask about
    for _ in range(20):
        worker.say("hmm")
    assert worker.state["status"] == "survey"


def test_places_secrets_and_batch_states(serve):
    server = serve(places=3)
    requests.get(f"{server.url}/task/main?worker=browsing")
    assert join(server, "ann", consent=False).status_code == 400
    assert join(server, "ann", batch="other").status_code == 404
    ann = Worker(server, "ann")
    assert join(server, "ann", secret="guess").status_code == 403
    with pytest.raises(socketio.exceptions.ConnectionError):
        socketio.Client().connect(server.url, auth={"token": "guess"}, transports=["websocket"])

    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(lambda n: join(server, f"w{n}").status_code, range(10)))
    assert sorted(answers) == [200] * 2 + [409] * 8
    run("batch", "close", "main", "--study", server.folder)
    assert join(server, "late").json()["error"] == "closed"

    secret = run("batch", "reissue", "main", "ann", "--study", server.folder).stdout.strip().partition("#resume=")[2]
    other_device = Worker(server, "ann", secret=secret)
    other_device.say("hello")
    assert ann.pushed.get(timeout=10) == other_device.state
    stored = b"".join(path.read_bytes() for path in server.folder.glob("study.db*"))
    assert not any(credential.encode() in stored for credential in ("s3cret", secret, ann.token))


def test_overlapping_dialogues_are_learnt_once_each_across_a_crash(serve):
    server = serve(NOISY_LEARNER, process=True)
    workers = [Worker(server, f"w{number}") for number in range(6)]
    replies = [worker.say(request_for(worker.state["card"]), id="first") for worker in workers]
    for worker in workers[:3]:
        worker.do_task()
    server.kill()
    server.start()

    for worker, reply in zip(workers[3:], replies[3:], strict=True):
        before = worker.state
        worker.connect()
        assert worker.state == before
        assert worker.say("something else", id="first") == reply
        assert worker.state == before
    with ThreadPoolExecutor(3) as pool:
        assert all(state["code"] for state in pool.map(Worker.do_task, workers[3:]))
    Worker(server, "late").say("hello")

    assert sorted(row["dialogue"] for row in server.rows("select * from lessons")) == [1, 2, 3, 4, 5, 6]
    versions = server.rows("select distinct dialogue, policy_version from turns order by dialogue")
    assert [row["policy_version"] for row in versions] == [0] * 6 + [6]
    with Log.for_writing(server.folder) as log:
        replayed, stepwise = LearnerHistory(log).learner("learner", 6), LearnerHistory(log)
        stepwise.save("learner", 4, stepwise.learner("learner", 4))
        assert LearnerHistory(log).learner("learner", 6).to_bytes() == replayed.to_bytes()
    assert replayed.episodes == run_json("report", server.folder)["conditions"][0]["episodes_learnt"] == 12


def test_a_learner_freezes_after_its_number_of_dialogues(serve):
    server = serve(NOISY_LEARNER.replace("true", "2"))
    for number in range(4):
        Worker(server, f"w{number}").do_task()
    history = server.rows("select policy_version, explores from dialogues")
    assert [tuple(row.values()) for row in history] == [(0, 1), (1, 1), (2, 0), (2, 0)]
    run("rehearse", server.folder, "--workers", 1, "--tasks", 1)
    with Log.for_reading(server.folder, rehearsal=True) as rehearsal:
        assert rehearsal.rows("select explores from dialogues") == [{"explores": 0}]


def test_an_idle_worker_is_a_drop_out_keeps_their_pay_and_frees_the_place(serve, restaurants, clock):
    server = serve(restaurants + QUIET_STUDY, places=2)
    started, silent = Worker(server, "started"), Worker(server, "silent")
    started.do_stage()
    clock.skip_to(29)
    clock.skip_to(32)
    assert started.pushed.get(timeout=20)["code"]
    assert silent.pushed.get(timeout=20)["error"] == "released"
    assert [join(server, name).status_code for name in ("silent", "replacement", "extra")] == [200, 200, 409]
    counted = [c for c in run_json("report", server.folder)["conditions"] if c["dialogues"]]
    assert [[stage["success"] for stage in c["stages"]] for c in counted] == [[1, 0, 0]]


def test_editing_a_condition_that_has_run_never_blends_two_versions(serve):
    worker = Worker(server := serve(), "ann")
    (server.folder / "study.toml").write_text(QUIET_STUDY + "error_rate = 0.5\n")
    assert "error_rate was 0.0" in run("batch", "new", "second", "--study", server.folder).stderr
    server.kill()
    server.start()
    worker.connect()
    assert worker.do_task()["code"]
    assert {row["error_rate"] for row in server.rows("select * from conditions")} == {0}

    (server.folder / "study.toml").write_text(QUIET_STUDY.replace("baseline", "renamed"))
    assert run("batch", "new", "second", "--study", server.folder).exit_code == 0
    assert [c["name"] for c in run_json("report", server.folder)["conditions"]] == ["renamed", "learner", "baseline"]


def test_what_a_server_has_loaded_never_runs_under_the_name_of_an_edit(serve, restaurants, tmp_path):
    (bot := tmp_path / "bot.py").write_text("def reply(turn): return 'old'")
    study = restaurants + NOISY_LEARNER + '[[conditions]]\nname = "bot"\npolicy = "python"\nfunction = "bot:reply"'
    server = serve(study, process=True)
    with Log.as_stored(tmp_path) as log:
        before = (history := LearnerHistory(log)).learner("learner", 0)
        (tmp_path / "study.toml").write_text(study.replace("gpsarsa", "hla"))
        assert server.run("batch", "new", "second").exit_code == 0
        assert type(history.learner("learner", 0)) is not type(before)

    bot.write_text("def reply(turn): return 'newer'")
    assert "bot.py has changed. Restart the server" in server.run("batch", "new", "third").stderr
    server.restart()
    assert server.run("batch", "new", "third").exit_code == 0
    assert "newer" in [Worker(server, name, batch="third").say("hello")["text"] for name in ("ann", "bob")]


def test_a_study_runs_on_its_own_timetable(serve, tmp_path):
    frequent = TOWN | {"frequencies.txt": TOWN["frequencies.txt"] + "b2,06:00:00,23:00:00,600\n"}
    run("timetable", "import", write_feed(tmp_path / "town.zip", frequent), "--out", tmp_path / "town.npz")
    server = serve()
    (tmp_path / "study.toml").write_text('timetable = "town.npz"\n' + QUIET_STUDY)
    assert "Restart the server" in run("batch", "new", "second", "--study", tmp_path).stderr
    server.kill()
    server.start()
    worker = Worker(server, "ann")
    assert worker.state["card"]["facts"][0]["text"] in TOWN["stops.txt"]
    worker.do_task()
    assert successes(server) == [1, 1, 1]


def test_answers_typed_before_the_turn_limit_are_kept(serve):
    worker = Worker(server := serve(), "ann")
    worker.do_stage()
    answer = {detail["slot"]: "7" for detail in worker.state["card"]["ask"]}
    for _ in range(20):
        worker.say("hmm", answer=answer)
    (stage,) = server.rows("select ending, answer from stages where stage = 2")
    assert (stage["ending"], json.loads(stage["answer"])) == ("turn_limit", answer)


def test_the_researchers_pages_need_the_key(serve):
    Worker(server := serve(), "<i>ann</i>").do_task()
    for page in ("/admin", "/admin/report", "/admin?key=guess"):
        assert requests.get(server.url + page).status_code == 401
    browser = requests.Session()
    assert "&lt;i&gt;ann" in browser.get(server.admin).text
    assert "<svg" in browser.get(f"{server.url}/admin/report").text


def test_a_server_on_a_current_log_loads_no_pandas(restaurants, tmp_path):
    (tmp_path / "study.toml").write_text(restaurants + QUIET_STUDY)
    assert run("batch", "new", "main", "--study", tmp_path).exit_code == 0
    command = [sys.executable, "-X", "importtime", "-m", "crowdstage", "serve", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        lines = list(takewhile(lambda line: not line.startswith("Researcher"), process.stdout))
        process.terminate()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert imported & {"flask", "pandas", "matplotlib"} == {"flask"}


def test_every_message_sent_again_gets_its_first_answer_however_late(serve, restaurants, monkeypatch):
    monkeypatch.setattr("webchat.chat.rate_limit.BURST", 1000)
    worker, sent = Worker(server := serve(restaurants + QUIET_STUDY, tasks=2), "ann"), []

    def call(event, message, real=worker.socket.call, **options):
        sent.append((event, message, real(event, message, **options)))
        return sent[-1][2]

    worker.socket.call = call
    worker.tell("problem", text="Slow")
    for _ in range(20):
        worker.say("hmm")
    worker.do_task()
    assert worker.do_task()["code"]
    server.restart()
    worker.connect()
    assert [worker.socket.call(event, message) for event, message, _ in sent] == [answer for *_, answer in sent]
    assert server.rows("select * from system_states") == []
    assert server.rows("select sum(length(answer)) < 300 as is_small from messages") == [{"is_small": 1}]
