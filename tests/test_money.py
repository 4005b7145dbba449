"""Budgets, work under way, downtime and erasure: a batch never overspends, and hides no pay."""

import itertools
import lzma
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
import requests
import time_machine
from conftest import QUIET_STUDY, ROOT, Server, run, run_json
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from workers import Worker, join

import webchat
from analysis.log.submissions import SubmissionRecord, save_submissions
from analysis.log.visits import visits_in, visits_of
from dm.errors import InputError
from webchat.chat.idleness import Idleness
from webchat.chat.protocol import Join, Refusal
from webchat.monitor.figures import Figures
from webchat.platforms.prolific.submissions import free_returned_seats

STUDY = 'stages = ["find", "changed goal"]\npay_per_task = 2.40\n'


def new_batch(server, name, *options):
    result = server.run("batch", "new", name, "--tasks", 1, *options)
    assert result.exit_code == 0, result.output
    return result.stderr


def reach_the_survey(worker):
    while worker.state["status"] == "chatting":
        worker.do_stage()
    return worker


def owed(server, batch, *options):
    return [(row["worker"], row["kind"], row["amount"]) for row in server.json("batch", "owed", batch, *options)]


def reviewed(server, batch):
    return {row["worker"]: row for row in server.json("batch", "review", batch)["batches"][0]["workers"]}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--places 2", "Budget: $7.20"),
        ("--places 20 --pilot", "Budget: $60.00"),
        ("--places 9 --reward 0.01", "Budget: $0.12"),
        ("--places 4 --budget 5", "will stop recruiting early: $5.00 is left"),
        ("--budget 2", "$2.00 is less than one worker's reward"),
    ],
)
def test_a_new_batch_shows_its_budget(tmp_path, restaurants, options, said):
    (tmp_path / "study.toml").write_text(restaurants + STUDY)
    assert said in run("batch", "new", "main", "--study", tmp_path, "--tasks", 1, *options.split()).stderr


def test_drop_outs_stop_a_batch_at_its_budget_and_the_researcher_is_told(server, caplog):
    new_batch(server, "churn", "--places", 2)
    for number in range(5):
        (guest := Worker(server, f"guest-{number}", batch="churn")).say(".")
        guest.tell("withdraw")
    assert join(server, "guest-5", batch="churn").json()["error"] == "full"
    assert sum(amount for _, _, amount in owed(server, "churn")) == 600
    assert {flag["signal"] for row in reviewed(server, "churn").values() for flag in row["flags"]} == {"dropped_out"}

    warning = "Batch churn has stopped recruiting: $1.20 is left of its budget of $7.20"
    assert warning in caplog.text
    assert warning in requests.Session().get(server.admin).text
    assert all(warning in server.run("batch", *command).stderr for command in (["list"], ["owed", "churn"]))

    assert "Give at least $6.00" in server.run("batch", "budget", "churn", 5).stderr
    assert "Budget: $9.60" in server.run("batch", "add-places", "churn", 1).stderr
    assert [join(server, name, batch="churn").status_code for name in ("one", "two")] == [200, 409]
    server.run("batch", "budget", "churn", 11)
    assert "Budget: $11.00" in server.run("batch", "add-places", "churn", 5).stderr
    assert [join(server, name, batch="churn").status_code for name in ("two", "three")] == [200, 409]


def test_an_erased_worker_keeps_their_flags_counts_and_cost_but_no_words(server):
    new_batch(server, "erasing")
    leaver = Worker(server, "leaver", batch="erasing")
    for _ in range(4):
        leaver.say("Zebediah Quux", pasted=["Zebediah Quux"])
    leaver.send("next", found=False)
    leaver.say("Zebediah Quux")
    leaver.tell("withdraw", erase=True)
    for name in ("stays", "forgotten"):
        Worker(server, name, batch="erasing").do_task()
    for name in ("forgotten", "leaver"):
        server.run("forget", name, "--yes")

    flags = {flag["signal"]: flag["evidence"] for flag in reviewed(server, "erasing")["leaver"]["flags"]}
    assert flags["dropped_out"] == "withdrew after 5 message(s), and earned 100% of the reward"
    assert (flags["pasted"], "repeated" in flags) == ("1 of 5 messages had pasted text", True)
    assert b"zebediah" not in b"".join(path.read_bytes() for path in server.folder.glob("study.db*")).lower()
    assert [row["tasks_finished"] for row in server.json("batch", "workers", "erasing")] == [0, 1, 1]
    with webchat.open_batches(server.folder) as batches:
        (shown,) = [batch for batch in Figures().of(batches)["batches"] if batch["name"] == "erasing"]
    assert list(shown["funnel"].values()) == [3, 3, 2, 2]
    met = [row["condition"] for row in server.rows("select condition from dialogues where batch = 'erasing'")]
    report = run_json("report", server.folder, "--batch", "erasing", "--simulations", 10)
    costs = {condition["name"]: condition["costs"]["cost"] for condition in report["conditions"]}
    assert costs == pytest.approx({name: 2.40 * met.count(name) for name in met})


def test_ids_that_differ_by_case_are_one_person(server):
    new_batch(server, "cases")
    Worker(server, "émile12", batch="cases").say("hello")
    assert join(server, "ÉMILE12", secret="another", batch="cases").json()["error"] == "wrong_secret"
    assert Worker(server, "Émile12", batch="cases").do_task()["code"]
    new_batch(server, "other-cases")
    assert join(server, "ÉMILE12", batch="other-cases").json()["error"] == "taken_part"
    server.run("batch", "exclude", "cases", "ÉMILE12", "--reason", "careless")
    assert reviewed(server, "cases")["émile12"]["excluded"] == "careless"
    server.run("batch", "pay", "cases", "ÉMILE12", "--by-hand", "--confirm", "2.40")
    assert owed(server, "cases") == []
    assert "Erased 1 dialogue(s)" in server.run("forget", "ÉMILE12", "--yes").stderr


def test_the_review_page_lists_problems_without_unblinding_and_marks_the_excluded(server):
    new_batch(server, "blind")
    (worker := Worker(server, "reporter", batch="blind")).say("hello")
    worker.tell("problem", text="It <b>froze</b>")
    worker.tell("withdraw")
    server.run("batch", "exclude", "blind", "reporter", "--reason", "gave no answer")
    (browser := requests.Session()).get(server.admin)
    review, listing = (browser.get(f"{server.url}/admin/batches/blind{page}").text for page in ("/review", ""))
    assert ("It &lt;b&gt;froze" in review, "/transcript" in review, "dropped out" in review) == (True, False, False)
    assert all(">excluded<" in page for page in (review, listing))
    with webchat.open_batches(server.folder) as batches:
        assert "reporter" not in [row["worker"] for row in Figures().of(batches)["flagged"]]


def test_work_under_way_is_named_and_settled_with_no_server(serve, restaurants):
    server = serve(restaurants + STUDY + QUIET_STUDY)
    reach_the_survey(Worker(server, "surveyed"))
    Worker(server, "halfway").say("hello")
    Worker(server, "silent")
    server.kill()
    for command in ("owed", "owed --csv", "pay --by-hand", "bonus --amount 1 --reason x --by-hand", "ledger", "review"):
        said = server.run("batch", *command.split(), "main").stderr
        assert all(words in said for words in ("surveyed", "halfway", "$1.20", "batch end main")), command
    server.run("batch", "close", "main")
    assert owed(server, "main") == [("surveyed", "reward", 240)]
    server.run("batch", "pay", "main", "--by-hand", "--confirm", "2.40")

    assert server.run("batch", "end", "main", input="n\n").exit_code == 1
    assert server.run("batch", "end", "main", "--confirm", "3.60").exit_code == 0
    assert owed(server, "main") == [("halfway", "partial", 120)]
    assert [row["status"] for row in server.json("batch", "workers", "main")] == ["done", "expired", "released"]
    server.start()
    assert Worker(server, "surveyed").state["code"]


def test_signs_of_life_alone_do_not_hold_a_place(clock, serve, restaurants):
    server = serve(f"{restaurants}{STUDY}idle_minutes = 5\n{QUIET_STUDY}")
    workers = silent, stalled, slow = [Worker(server, name) for name in ("silent", "stalled", "slow")]
    stalled.say("hello")
    for minute in range(2, 22, 2):
        clock.skip_to(minute)
        statuses = [row["status"] for row in server.json("batch", "workers", "main")]
        assert minute > 14 or statuses == ["active"] * 3
        for worker in workers:
            worker.tell("here")
        if minute == 12:
            slow.say("hello")
    assert statuses == ["released", "expired", "active"]
    assert silent.pushed.get(timeout=60)["error"] == "released"


@pytest.mark.parametrize("outage", ["stopped", "asleep"])
def test_our_downtime_is_not_time_worked(clock, serve, restaurants, outage):
    server = serve(restaurants + STUDY + QUIET_STUDY)
    worker = Worker(server, "ann")
    clock.skip_to(2)
    worker.do_stage()
    if outage == "stopped":
        for _ in range(2):
            server.kill()
            clock.traveller.shift(timedelta(minutes=270))
            server.start()
        clock.minutes = 542
        worker.connect()
    clock.skip_to(542)
    clock.skip_to(545)
    worker.do_task()
    minutes = 6 if outage == "stopped" else 5  # a stopped server does not know just when it stopped
    assert reviewed(server, "main")["ann"]["minutes"] == pytest.approx(minutes, abs=0.5)
    assert owed(server, "main", "--minimum", 12) == [("ann", "reward", 240)]
    (met,) = [one for one in run_json("report", server.folder, "--simulations", 10)["conditions"] if one["dialogues"]]
    assert met["costs"]["minutes"]["mean"] == pytest.approx(minutes, abs=0.5)


@pytest.fixture
def old_study(tmp_path):
    """A study that the first release wrote, and a way to change its log as that release could have."""
    shutil.copytree(ROOT / "tests" / "released" / "0.1.0", tmp_path, dirs_exist_ok=True)
    log = tmp_path / "dining" / "study.db"
    log.write_bytes(lzma.decompress(log.with_suffix(".db.xz").read_bytes()))
    with closing(sqlite3.connect(log, isolation_level=None)) as db:
        yield log.parent, db


def test_an_old_log_that_holds_an_id_in_two_cases_treats_them_as_one_person(old_study):
    folder, db = old_study
    unforgotten = "select worker from visits where status = 'done' and forgotten_at is null"
    for (worker,), spelling in zip(db.execute(unforgotten).fetchall(), ("ab123", "AB123"), strict=False):
        for table in ("visits", "dialogues", "exclusions", "payments", "problems"):
            db.execute(f"update {table} set worker = ? where worker = ?", [spelling, worker])
    server = Server(folder)
    try:
        assert join(server, "Ab123", secret="another").json()["error"] == "wrong_secret"
        link = server.run("batch", "reissue", "main", "AB123").stdout.strip()
        codes = {row["worker"]: row["code"] for row in server.json("batch", "workers", "main")}
        assert Worker(server, "ab123", secret=link.rpartition("=")[2]).state["code"] == codes["AB123"]
        server.run("batch", "exclude", "main", "Ab123", "--reason", "twice")
        for row in map(reviewed(server, "main").get, ("ab123", "AB123")):
            assert (row["excluded"], row["flags"][-1]["signal"], row["due"] > 0) == ("twice", "same_person", True)
        bonus = "batch", "bonus", "main", "ab123", "AB123", "--amount", 1, "--reason", "once", "--by-hand"
        assert server.run(*bonus, "--confirm", 1).exit_code == 0
        assert "nothing to pay" in server.run(*bonus).stderr
        server.run("forget", "ab123", "--yes")
        assert server.rows("select id from dialogues where worker like 'ab123'") == []
    finally:
        server.kill()


def test_an_old_batch_keeps_its_allowance_and_sheds_its_downtime(old_study):
    folder, db = old_study
    db.execute("update visits set earned = 100000 where id = (select min(id) from visits where status = 'withdrawn')")
    (worker,) = db.execute("select worker from visits where status = 'done' and forgotten_at is null").fetchone()
    later = "strftime('%Y-%m-%dT%H:%M:%f+00:00', seen_at, '+9 hours')"
    db.execute(f"update visits set seen_at = {later} where worker = ?", [worker])
    assert [batch["warning"] for batch in run_json("batch", "list", "--study", folder)] == [None]
    (sheet,) = run_json("batch", "review", "main", "--study", folder)["batches"]
    assert [row["minutes"] for row in sheet["workers"] if row["worker"] == worker] == [pytest.approx(1, abs=0.5)]
    report = run_json("report", folder, "--simulations", 10)  # with the pay of one whom the release erased
    assert sum(condition["costs"]["cost"] for condition in report["conditions"]) == pytest.approx(sheet["due"] / 100)


class Crowd(RuleBasedStateMachine):
    """Workers do anything, in any order, to a batch of their own."""

    numbers = itertools.count()
    someone = st.integers(0, 99)
    ways_out = st.sampled_from(["withdraw", "erase", "idle", "return", "screen"])

    def __init__(self, app, traveller, reached):
        super().__init__()
        self.batches, self.chat = app.config["BATCHES"], app.config["SOCKETS"].contexts.live
        self.log, self.traveller, self.reached = self.batches.log, traveller, reached
        self.idleness, self.name = Idleness(self.chat.handler), f"b{next(self.numbers)}"
        self.joined, self.finishers, self.screened = [], set(), set()

    @initialize(
        places=st.integers(1, 3),
        tasks=st.integers(1, 2),
        reward=st.sampled_from([240, 101, 1, 0]),
        rewards_in_budget=st.sampled_from([None, None, 1, 2.5]),
        pilot=st.booleans(),
    )
    def open_batch(self, places, tasks, reward, rewards_in_budget, pilot):
        self.places, self.reward, self.stated = places, reward, rewards_in_budget and int(reward * rewards_in_budget)
        self.batches.new(self.name, webchat.Terms(places, tasks, pilot, reward=reward, budget=self.stated))
        self.join("ann")

    @rule(name=st.sampled_from(["ann", "ANN", "bob", "Bob", None, None]))
    def join(self, name):
        """With no name, as a new guest."""
        worker = f"{name}-{self.name}" if name else f"guest-{next(self.numbers)}"
        try:
            self.chat.admission.join(self.name, Join(worker=worker, secret="s3cret", consent=True))
            self.joined.append(worker)
        except Refusal as refusal:
            if refusal.error == "full" and sum(v["status"] in ("active", "done") for v in self.visits()) < self.places:
                assert self.reward
                assert self.batches.summary()[-1]["out_of_budget"]
                self.reached.add("the budget")

    @rule(who=someone, steps=st.integers(1, 10))
    def work(self, who, steps):
        for _ in range(steps):
            with suppress(Refusal):
                state = self.chat.handler.state(self.visit(who)["id"])
                if state.get("when") == "before":
                    state = self.send(who, "survey", task=1, answers={"fluent": "Yes"})
                elif state["status"] == "survey":
                    state = self.send(who, "survey", task=state["task"])
                elif state["status"] == "chatting":
                    event, fields = ("next", {"found": True}) if state["can_finish"] else ("say", {"text": "."})
                    state = self.send(who, event, task=state["task"], stage=state["stage"], **fields)
                if (
                    state.get("status") == "survey"
                    and state["task"] == state["tasks"]
                    and state.get("when") != "before"
                ):
                    self.finishers.add(self.visit(who)["worker"])
                    self.reached.add("the last survey")

    @rule(who=someone)
    def fail_the_screening(self, who):
        with suppress(Refusal):
            self.send(who, "survey", task=1, answers={"fluent": "No"})
            self.screened.add(self.visit(who)["worker"])

    @rule(who=someone, erase=st.booleans())
    def withdraw(self, who, erase):
        with suppress(Refusal):
            self.send(who, "withdraw", erase=erase)

    @rule(visits=st.lists(st.tuples(st.integers(1, 4), ways_out), min_size=2, max_size=6))
    def come_and_go_as_guests(self, visits):
        for steps, how in visits:
            self.join(None)
            if how == "screen":
                self.fail_the_screening(-1)
            self.work(-1, steps)
            if how == "idle":
                self.idle(31)
            elif how == "return":
                self.return_the_study(-1)
            else:
                self.withdraw(-1, erase=how == "erase")

    @rule(minutes=st.sampled_from([4, 31]))
    def idle(self, minutes):
        for wait in (minutes, 3):  # the second is for the warning
            self.traveller.shift(timedelta(minutes=wait))
            self.idleness.round()

    @rule(who=someone)
    def return_the_study(self, who):
        save_submissions(self.log, [SubmissionRecord(self.visit(who)["worker"], self.name, "RETURNED", None)])
        free_returned_seats(self.chat.dialogues, self.name)

    @rule(who=someone)
    def forget(self, who):
        webchat.forget(self.log, self.visit(who)["worker"].upper())

    @rule()
    def add_a_place(self):
        self.batches.add_places(self.name, 1)
        self.places += 1

    @rule(total=st.integers(0, 1000))
    def state_the_budget(self, total):
        with suppress(InputError):
            self.batches.set_budget(self.name, total)
            self.stated = total

    @rule(who=someone)
    def pay(self, who):
        due = webchat.owed(self.log, self.batches.get(self.name), workers=[self.visit(who)["worker"]])
        webchat.Ledger(self.log, self.name).record(due)

    @invariant()
    def pay_is_within_the_budget_and_none_is_hidden(self):
        batch, visits, rewards = self.batches.get(self.name), self.visits(), self.places * self.reward
        budget = rewards + max(-(-rewards // 4), self.reward) if self.stated is None else self.stated
        earned = self.paid_or_owed(webchat.owed(self.log, batch))
        under_way = {work.worker: work.earned for work in webchat.work_under_way(self.log, batch)}
        assert sum(earned.values()) + self.reward * len(under_way) <= budget
        assert all((earned | under_way).get(worker, 0) == self.reward for worker in self.finishers)
        assert all(earned.get(worker, 0) == min(60, self.reward) for worker in self.screened)
        assert all(earned.get(visit["worker"], 0) == visit["earned"] for visit in visits)
        assert len({visit["worker"].lower() for visit in visits}) == len(visits)
        self.reached |= {visit["status"] for visit in visits}

    def teardown(self):
        """Once the batch is closed, the command lists every finisher, whether or not they did the last survey."""
        if self.joined:
            self.batches.set_status(self.name, "closed")
            listed = run_json("batch", "owed", self.name, "--study", self.batches.folder)
            earned = self.paid_or_owed([webchat.Payment(**row) for row in listed])
            assert all(earned.get(worker, 0) == self.reward for worker in self.finishers)

    def paid_or_owed(self, due):
        payments = [*due, *map(webchat.Payment.of, webchat.Ledger(self.log, self.name).entries())]
        assert len({payment.worker for payment in payments}) == len(payments)
        return {payment.worker: payment.amount for payment in payments}

    def visits(self):
        return visits_in(self.log, self.name)

    def visit(self, who):
        return visits_of(self.log, self.joined[who % len(self.joined)])[0]

    def send(self, who, event, **fields):
        return getattr(self.chat.handler, event)(self.visit(who)["id"], {"id": f"m{next(self.numbers)}", **fields})


FIRST_AND_LAST_QUESTIONS = """screening_pay = 0.60
questions = [
    { name = "fluent", when = "before", label = "Fluent?", choices = ["Yes", "No"], require = ["Yes"] },
    { name = "thoughts", when = "end", label = "Any thoughts?" },
]
"""


@pytest.mark.parametrize("questions", ["", FIRST_AND_LAST_QUESTIONS], ids=["plain", "screening"])
def test_no_sequence_of_actions_overspends_or_hides_finished_work(tmp_path, restaurants, monkeypatch, questions):
    (tmp_path / "study.toml").write_text(
        f'{restaurants}{STUDY}{questions}[[conditions]]\nname = "a"\npolicy = "handcrafted"\n'
    )
    monkeypatch.setattr("webchat.chat.idleness.DOWNTIME", timedelta(days=1))
    monkeypatch.setattr("webchat.review.forgetting.scrub", lambda *_: True)  # rewriting the file is slow
    reached = set()
    with webchat.open_batches(tmp_path) as batches, time_machine.travel(datetime.now(UTC)) as traveller:
        batches.log.execute("pragma synchronous = off")
        app = webchat.create_app(webchat.StudyResources(tmp_path, webchat.load_study(tmp_path)), batches.log)
        run_state_machine_as_test(
            lambda: Crowd(app, traveller, reached), settings=settings(max_examples=25, stateful_step_count=25)
        )
    assert reached >= {"the budget", "the last survey", "done", "expired", "withdrawn", "returned", "released"}
    assert ("screened" in reached) == bool(questions)


def test_a_shared_browser_is_refused_only_once_its_drop_outs_have_earned_a_whole_reward(serve, restaurants):
    server = serve(restaurants + STUDY + QUIET_STUDY)
    finisher = Worker(server, "finisher", browser="lab")
    assert finisher.do_task()["code"]
    finisher.socket.disconnect()
    for name in ("ann", "bob"):
        (worker := Worker(server, name, browser="lab")).say(".")
        assert "$1.20" in worker.tell("withdraw", erase=True)["notice"]
        worker.socket.disconnect()
    assert join(server, "cat", browser="lab").json()["error"] == "taken_part"
    assert join(server, "cat", browser="home").ok
