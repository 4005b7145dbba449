"""Outside bots as conditions of a study: the server, the log, rehearsals and the report."""

import json
import queue
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from bots import OpenAi, Rasa, Raw, agent, look_up
from conftest import run, run_json
from workers import Worker

from analysis import Log
from dm import load_domain

EXAMPLES = Path(__file__).parents[1] / "examples"
KEY = "sk-study-secret-456"


def study(domain="travel", **conditions):
    tables = [f'[[conditions]]\nname = "{name}"\n{keys}\n' for name, keys in conditions.items()]
    return f'domain = "{domain}"\npay_per_task = 1.5\n' + "".join(tables)


def openai(server):
    return f'policy = "openai"\nurl = "{server.url}"\nmodel = "stand-in"'


def rasa(server):
    return f'policy = "rasa"\nurl = "{server.url}"'


def rows(folder, sql):
    with Log.for_reading(folder) as log:
        return log.rows(sql)


def test_a_study_of_our_policies_and_outside_bots_is_rehearsed_and_reported(tmp_path, monkeypatch):
    assert run("domain", "new", EXAMPLES / "restaurants.csv", tmp_path / "food").exit_code == 0
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    (tmp_path / "prompt.txt").write_text("Be brief.")
    with OpenAi(agent(load_domain("food", tmp_path)), key=KEY) as model, Rasa("Try Luigi's.") as silent:
        conditions = {"tuned": 'policy = "tuned"', "gp": 'policy = "gpsarsa"', "silent": rasa(silent)}
        conditions["model"] = f'{openai(model)}\nprompt = "prompt.txt"\nerror_rate = 0.15'
        (tmp_path / "study.toml").write_text(study("food", **conditions))
        assert run("rehearse", tmp_path, "--workers", 8, "--tasks", 2).exit_code == 0
        asked = len(model.requests) + len(silent.requests)
        report = run_json("report", tmp_path, "--simulations", 10)
        assert len(model.requests) + len(silent.requests) == asked

    tuned, _, silent_bot, model_bot = report["conditions"]
    assert tuned["bot"] is None and tuned["stages"][0]["simulator"]
    assert [stage["unknown"] for stage in silent_bot["stages"]] == [4, 4, 4]
    assert all(stage["success"] >= 0.5 and not stage["unknown"] for stage in model_bot["stages"])
    assert model_bot["stages"][0]["simulator"] is None and model_bot["bot"]["latency_ms"]["median"] > 0
    assert model_bot["bot"]["prompt_tokens"] == 100 * len(model.requests)
    assert "unknown in 12 stages of “silent”" in " ".join(report["answer"])
    noisy = rows(tmp_path, "select text, heard from turns where misheard and heard is not null")
    received = {body["messages"][-1]["content"] for body in model.requests}
    assert noisy and all(turn["text"] != turn["heard"] and turn["heard"] in received for turn in noisy)
    assert KEY.encode() not in b"".join(path.read_bytes() for path in tmp_path.glob("study.db*"))


def test_a_slow_bot_holds_up_nobody_and_answers_each_message_once(serve):
    arrived, release = queue.Queue(), threading.Event()

    def action(body):
        if body["message"] == "slow":
            arrived.put(body)
            release.wait()
        return look_up(body, "search", {}).json()["summary"]

    with Rasa(action) as bot, ThreadPoolExecutor() as pool:
        server = serve(study(bot=rasa(bot)), process=True)
        ann, bob = Worker(server, "ann"), Worker(server, "bob")
        tabs = [ann, Worker(server, "ann")]
        message = {"id": "same", "task": 1, "stage": 1, "text": "slow"}
        try:
            pool.submit(ann.socket.emit, "say", message)
            arrived.get(timeout=60)
            server.kill()  # with the turn in the air
            server.start()
            for worker in (*tabs, bob):
                worker.connect()
            assert len(ann.state["transcript"]) == 1

            answers = [pool.submit(tab.socket.call, "say", message, timeout=60) for tab in tabs]
            arrived.get(timeout=60)
            assert "I can offer you" in bob.say("quick")["text"]
            assert ann.tell("problem", text="It is slow") == {}
            with sqlite3.connect(server.folder / "study.db", timeout=10) as other:
                other.execute("begin immediate")
            assert not any(answer.done() for answer in answers)
        finally:
            release.set()
        first, second = (answer.result() for answer in answers)
        assert first == second == ann.socket.call("say", message) and "I can offer you" in first["text"]
        assert [body["message"] for body in bot.requests] == ["slow", "slow", "quick"]
        assert bot.requests[0]["sender"] == bot.requests[1]["sender"] != bot.requests[2]["sender"]
        assert look_up(bot.requests[1], "search", {}).status_code == 404
    assert sorted(turn["text"] for turn in rows(server.folder, "select text from turns")) == ["quick", "slow"]


def test_after_a_bot_breaks_down_the_worker_finishes_and_is_paid(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with OpenAi(Raw(400, {"error": {"message": f"<b>No credit</b> on {KEY}"}}), key=KEY) as bot:
        server = serve(study(model=openai(bot)))
        worker = Worker(server, "ann")
        for _ in range(2):
            assert not worker.state["broken_down"] and worker.say("hello")["text"].startswith("Sorry")
    assert worker.state["broken_down"] and "model" not in json.dumps(worker.state)
    assert worker.send("next", found=False)["status"] == "survey"
    assert worker.send("survey", answers={})["code"]
    assert rows(server.folder, "select status, earned from visits") == [{"status": "done", "earned": 150}]

    monitor = requests.Session().get(server.admin, timeout=60).text
    assert "system error" in monitor and "&lt;b&gt;No credit&lt;/b&gt; on [key]" in monitor and KEY not in monitor
    (condition,) = run_json("report", server.folder, "--simulations", 10)["conditions"]
    assert [stage["causes"]["system_error"] for stage in condition["stages"]] == [1, 1, 1]
    assert condition["bot"]["failed_turns"] == 2


def test_with_no_verdict_the_workers_answers_stand_in_and_are_kept_apart(serve):
    with Rasa("Take flight 7 at 9:15 am.") as bot:
        server = serve(study(bot=rasa(bot)))
        worker = Worker(server, "ann")
        while worker.state["status"] == "chatting":
            worker.say("a flight, please")
            worker.send("next", found=True, answer={ask["slot"]: "7" for ask in worker.state["card"]["ask"]})
    stages = json.loads(run("export", server.folder, "--format", "jsonl").stdout)["stages"]
    assert [(stage["success"], stage["opinion"]) for stage in stages] == [(None, True)] * 3
    assert set(stages[1]["answer"].values()) == {"7"} and stages[1]["answer_right"] is None

    csv = server.folder / "outcomes.csv"
    assert run("export", server.folder, "--out", csv).exit_code == 0
    for source in (server.folder, csv):
        report = run_json("report", source, "--simulations", 10)
        assert report["conditions"][0]["whole_task"]["success"] == 1 and "is unknown in 3 stages" in report["methods"]
    assert "the worker's answer stands in" in requests.Session().get(server.admin, timeout=60).text


def test_reading_a_log_never_imports_its_bot(tmp_path):
    marker = tmp_path / "imported"
    code = f"open({str(marker)!r}, 'w').close()\ndef reply(turn):\n    return turn.look_up('search', {{}})['summary']\n"
    (tmp_path / "mine.py").write_text(code)
    (tmp_path / "study.toml").write_text(study(mine='policy = "python"\nfunction = "mine:reply"'))
    assert run("rehearse", tmp_path, "--workers", 1, "--tasks", 1).exit_code == 0
    marker.unlink()
    (copy := tmp_path / "elsewhere").mkdir()
    for name in ("study.db", "mine.py"):
        (copy / name).write_bytes((tmp_path / name).read_bytes())
    assert run_json("report", copy, "--simulations", 10)["conditions"][0]["bot"]["failed_turns"] == 0
    assert not marker.exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('policy = "openai"\nmodel = "m"', "openai needs url"),
        ('policy = "tuned"\nurl = "http://127.0.0.1:1"', "url is for an outside bot"),
        ('policy = "rasa"\nurl = "http://127.0.0.1:1"\nlearn = true', "rasa cannot learn"),
        ('policy = "rasa"\nurl = 5005', "Write an address in quotes"),
        (f'policy = "rasa"\nurl = "http://127.0.0.1:1/?token={KEY}"', "key_variable"),
        (f'policy = "rasa"\nurl = "http://127.0.0.1:1"\nsettings = {{ api_key = "{KEY}" }}', "api_key is not a key"),
        ('policy = "rasa"\nurl = "http://127.0.0.1:1"\nsettings = { key_variable = "NO_KEY" }', "NO_KEY is not set"),
    ],
)
def test_a_bad_condition_is_explained(tmp_path, keys, message):
    (tmp_path / "study.toml").write_text(study(bot=keys))
    result = run("rehearse", tmp_path, "--workers", 1)
    assert result.exit_code == 2 and message in result.output and KEY not in result.output
