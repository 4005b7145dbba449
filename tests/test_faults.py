"""Crashes, full disks and broken policies."""

import asyncio
import sqlite3
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from random import Random
from threading import Event

import psutil
import pytest
import requests
from conftest import QUIET_STUDY, eventually, run, run_json
from workers import Worker, join, request_for

from analysis import Log
from analysis.log.records import DECIMALS, DialogueRow, load_dialogue
from benchmarks.crowd import Crowd
from dm.domains.transit.city import City
from dm.pipeline.policies.gp_learner import GpLearner
from simulator.dialogue.record import Dialogue
from simulator.tasks.goals import Goals
from webchat import StudyResources, load_study
from webchat.chat.dialogues import Dialogues
from webchat.chat.task_supply import TaskKey
from webchat.loop.log import LiveLog

LEARNER = '[[conditions]]\nname = "learner"\npolicy = "gpsarsa"\nlearn = true\n'
KILLS = 20


def texts(server):
    return [row["text"] for row in server.rows("select text from turns order by rowid")]


def test_twenty_kills_under_load_lose_nothing_and_double_nothing(serve):
    often = {
        "webchat.chat.learners.LESSONS_BETWEEN_SAVES": 3,
        "webchat.server.background_jobs.SECONDS_BETWEEN_ROUNDS": 0.05,
    }
    server = serve(LEARNER + "error_rate = 0.15", places=10_000, process=True, constants=often)
    crowd, moments = Crowd(server.port), Random(1)

    async def work_through_the_kills():
        async def one_after_another():
            while not killing.done():
                await crowd.newcomer().take_part()

        killing = asyncio.create_task(kill())
        await asyncio.gather(killing, *(one_after_another() for _ in range(12)))

    async def kill():
        for _ in range(KILLS):
            enough = len(crowd.turns) + moments.randrange(1, 25)
            while len(crowd.turns) < enough:
                await asyncio.sleep(moments.uniform(0, 0.02))
            await asyncio.to_thread(server.restart)

    asyncio.run(asyncio.wait_for(work_through_the_kills(), 200))

    assert (crowd.errors, crowd.breaks > KILLS) == ([], True)  # each worker checks that they resume where they were
    with Log.for_reading(server.folder) as log:
        logged = log.execute("select worker, text, reply from turns join dialogues on id = dialogue")
        assert Counter(logged) == Counter(crowd.turns)
        assert log.value("select count(*) from visits where status = 'done'") == crowd.dialogues
        assert (log.value("pragma integrity_check"), log.rows("pragma foreign_key_check")) == ("ok", [])
        assert_follows_from_its_seeds(log, Dialogues(log, StudyResources(server.folder, load_study(server.folder))))


def assert_follows_from_its_seeds(log, dialogues):
    """The saved learners, the ones that answered turns, and the tasks."""
    lessons = log.value("select count(distinct dialogue) from stages where episode not null")
    assert dialogues.history.latest_version("learner") == lessons > 12
    assert len(saved := dict(log.execute("select version, npz from policies"))) > 1
    assert saved == {version: dialogues.history.replay("learner", version).to_bytes() for version in saved}
    for row in log.rows("select * from dialogues join turns on dialogue = id where number = 1"):
        (task,) = log.rows("select * from tasks where id = ?", row["task"])
        assert task["spec"] == dialogues.tasks.draw_task(TaskKey(task["position"], task["block"], batch=1, seed=1))
        logged = load_dialogue(log, row["id"])
        harness = dialogues.harness(DialogueRow(*(row[name] for name in DialogueRow._fields[:8])))
        again = harness.take_turn(Dialogue(logged.task, logged.seed), row["text"])
        q_values = {act: (round(q, DECIMALS), round(v, DECIMALS)) for act, (q, v) in again.q_values.items()}
        assert (q_values, again.reply) == (logged.turns[0].q_values, row["reply"])


def test_sigterm_stops_a_server_with_open_sockets_a_hung_bot_and_a_report_under_way(serve, restaurants, tmp_path):
    hang = "def reply(*_, **__):\n    open(__file__ + '.asked', 'w')\n    __import__('time').sleep(99)"
    (tmp_path / "hung.py").write_text(hang)
    study = restaurants + '[[conditions]]\nname = "hung"\npolicy = "python"\nfunction = "hung:reply"'
    server = serve(study, process=True)
    waiting, _idle = Worker(server, "waiting"), Worker(server, "idle")
    waiting.socket.emit("say", {"id": "1", "task": 1, "stage": 1, "text": "hello"})
    (browser := requests.Session()).get(server.admin, allow_redirects=False)
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            pool.submit(browser.get, f"{server.url}/admin/report")
        eventually((tmp_path / "hung.py.asked").exists)
        children = eventually(psutil.Process(server.process.pid).children)
        server.process.terminate()
        server.process.join(5)
    assert (server.process.exitcode, (tmp_path / "stderr.txt").read_text()) == (0, "")
    eventually(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))
    assert not (tmp_path / "study.db-wal").exists()  # so study.db by itself is whole


def test_a_second_server_is_refused_and_a_locked_log_is_admitted_without_holding_up_others(serve, restaurants):
    server = serve(restaurants + QUIET_STUDY)
    ann, bob = Worker(server, "ann"), Worker(server, "bob")
    assert "already being served" in run("serve", server.folder, "--port", 0).stderr
    with closing(sqlite3.connect(server.folder / "study.db")) as lock, ThreadPoolExecutor() as pool:
        lock.execute("begin immediate")
        saying, joining = pool.submit(ann.say, "hello", id="1"), pool.submit(join, server, "cy")
        bob.connect()
        assert not saying.done()
        assert "try again" in saying.result()["message"]
        assert (saying.result()["error"], joining.result().status_code, texts(server)) == ("unavailable", 503, [])
    assert ann.say("hello", id="1")["text"]
    assert texts(server) == ["hello"]


@pytest.mark.skipif(not psutil.LINUX, reason="needs a limit on another process's files")
def test_a_full_disk_is_admitted_and_the_dialogue_goes_on_once_there_is_room(serve, restaurants):
    worker = Worker(server := serve(restaurants + QUIET_STUDY, process=True), "ann")
    worker.say("hello")
    process, before = psutil.Process(server.process.pid), worker.state
    room = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (1, room[1]))
    assert worker.say("still there?", id="2")["error"] == worker.send("next", found=True)["error"] == "unavailable"
    assert join(server, "bob").status_code == 503
    worker.connect()
    assert (worker.state, texts(server)) == (before, ["hello"])

    process.rlimit(psutil.RLIMIT_FSIZE, room)
    assert worker.say("still there?", id="2")["text"]
    assert worker.do_task()["code"]
    assert texts(server)[:2] == ["hello", "still there?"]
    assert server.rows("pragma integrity_check") == [{"integrity_check": "ok"}]


def test_no_reply_comes_before_its_turn_is_on_disk(serve, restaurants, monkeypatch):
    server = serve(restaurants + QUIET_STUDY)
    ann, committing, disk_is_done, syncing = Worker(server, "ann"), Event(), Event(), []

    def slow(log, commit=LiveLog.commit):
        syncing.append(log.value("pragma synchronous"))
        committing.set()
        disk_is_done.wait()
        commit(log)

    def broken(log):
        raise sqlite3.OperationalError("disk I/O error")

    with monkeypatch.context() as patches, ThreadPoolExecutor() as pool:
        patches.setattr(LiveLog, "commit", slow)
        reply = pool.submit(ann.say, "hello")
        committing.wait(60)
        is_early = bool(wait([reply], timeout=0.2).done) or not ann.pushed.empty()
        disk_is_done.set()
        assert (is_early, bool(reply.result()["text"]), syncing) == (False, True, [2])  # 2 is FULL

        patches.setattr(LiveLog, "commit", broken)
        assert [ann.say("again", id="2")["error"] for _ in range(2)] == ["unavailable"] * 2
    assert ann.say("again", id="2")["text"]
    assert texts(server) == ["hello", "again"]


def test_the_write_ahead_log_stays_short_while_turns_never_stop(serve, restaurants):
    crowd = Crowd((server := serve(restaurants + QUIET_STUDY, places=100, process=True)).port)

    async def ten_in_a_row():
        for _ in range(10):
            await crowd.newcomer().take_part()

    async def all_at_once():
        await asyncio.gather(*(ten_in_a_row() for _ in range(4)))

    def rewinds():
        """As SQLite counts them in the file's header."""
        return int.from_bytes((server.folder / "study.db-wal").read_bytes()[12:16])

    before = rewinds()
    asyncio.run(all_at_once())
    assert (crowd.errors, rewinds() > before + 1) == ([], True)


def test_an_own_policy_that_hangs_or_exits_costs_one_turn_and_holds_up_nobody(
    serve, restaurants, tmp_path, monkeypatch
):
    (tmp_path / "own.py").write_text("""
import sys, time
from dm import Item
FAULTS = [sys.exit, lambda: (open(__file__ + ".hung", "w"), time.sleep(99))]
class Policy:
    def decide(self, *_):
        return FAULTS.pop()() if FAULTS else [Item("request", "food")]
""")
    study = restaurants + '[[conditions]]\nname = "own"\npolicy = "own:Policy"'
    monkeypatch.setattr("dm.pipeline.policies.own.SECONDS_TO_DECIDE", 3)
    server = serve(study)
    ann, bob = Worker(server, "ann"), Worker(server, "bob")
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(ann.say, "somewhere cheap")
        eventually((tmp_path / "own.py.hung").exists)
        assert ["went wrong" in bob.say("somewhere cheap")["text"] for _ in range(2)] == [True, False]
        assert not hung.done()
        assert "could not answer" in hung.result()["text"]
    assert "food" in ann.say("somewhere cheap")["text"]


def test_a_task_that_cannot_be_drawn_closes_no_seat(serve, restaurants, monkeypatch):
    seen = []

    def first_draw_fails(goals, rng, real=Goals.staged_task, **options):
        if rng not in seen:
            seen.append(rng)
            raise KeyError
        return real(goals, rng, **options)

    server = serve(restaurants + LEARNER)
    monkeypatch.setattr(Goals, "staged_task", first_draw_fails)
    assert [join(server, name).status_code for name in "abc"] == [200] * 3


def test_an_exception_in_the_policy_or_the_look_up_costs_one_turn(serve, monkeypatch):
    def fail_first(owner, name, *errors):
        method, errors = getattr(owner, name), list(errors)

        def fail(*arguments):
            if errors and "staged_task" not in [frame.name for frame in traceback.extract_stack()]:
                raise errors.pop()
            return method(*arguments)

        monkeypatch.setattr(owner, name, fail)

    worker = Worker(server := serve(LEARNER), "ann")
    fail_first(GpLearner, "decide", ZeroDivisionError(), SystemExit(), sqlite3.OperationalError())
    fail_first(City, "look_up", KeyError())
    for _ in range(4):
        assert "went wrong on our side" in worker.say(request_for(worker.state["card"]))["text"]
    assert worker.do_task()["code"]
    assert [row["success"] for row in server.rows("select success from stages")] == [1, 1, 1]
    (condition,) = run_json("report", server.folder)["conditions"]
    assert (condition["episodes_learnt"], condition["episodes_skipped"]) == (1, 1)


def test_the_monitors_process_is_replaced_if_it_dies_and_never_outlives_the_server(serve, restaurants):
    server, browser = serve(restaurants + QUIET_STUDY, process=True), requests.Session()
    assert browser.get(server.admin).ok
    (first,) = (children := psutil.Process(server.process.pid).children)()
    first.kill()
    eventually(lambda: not children())
    assert browser.get(server.admin).ok
    (second,) = children()
    server.process.kill()
    eventually(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)
