import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from conftest import eventually
from prolific import TOKEN, StandIn, gateway_timeout, study_of, too_many_requests
from workers import Worker, join, request_for

STUDY = """
stages = ["find", "changed goal"]
pay_per_task = 1.50

[prolific]
workspace = "lab"
filters = [{ filter_id = "age", selected_range = { lower = 18, upper = 99 } }]
"""


@pytest.fixture(scope="module")
def prolific():
    stand_in = StandIn()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROLIFIC_URL", stand_in.url)
        patch.setenv("PROLIFIC_TOKEN", TOKEN)
        yield stand_in
    stand_in.server.shutdown()


@pytest.fixture(scope="module")
def server(prolific, server):
    server.restart(public_url=server.url)
    return server


class Batch:
    """A batch that is published on the stand-in."""

    def __init__(self, server, prolific, name, places):
        self.server, self.prolific, self.name = server, prolific, name
        self.run("new", "--places", places, "--tasks", 1)
        self.study = self.run("draft").stdout.strip()
        assert self.run("publish", input="y\n").exit_code == 0

    def run(self, verb, *arguments, input=None):
        return self.server.run("batch", verb, self.name, *arguments, input=input)

    def json(self, verb):
        return self.server.json("batch", verb, self.name)

    def arrive(self, name):
        submission = self.prolific.accept(self.study, name)
        worker = Worker(self.server, name, secret=submission["id"], batch=self.name)
        worker.submission = submission
        return worker

    def finish(self, name, minutes=3):
        worker = self.arrive(name)
        self.prolific.submit(worker.submission, worker.do_task()["code"], minutes)
        return worker

    def begin(self, name):
        worker = self.arrive(name)
        worker.say(request_for(worker.state["card"]))
        return worker

    def pay_until_killed(self, view, call):
        """The command dies just after Prolific has acted on this call, before it can hear so."""
        command = [sys.executable, "-m", "crowdstage", "batch", "pay", self.name, "--minimum", "12"]
        process = subprocess.Popen(command, cwd=self.server.folder, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.prolific.fail(view, lambda: process.kill() or ("", process.wait() and 500), after=True, call=call)
        process.communicate(b"y\n")
        assert process.returncode < 0

    def money(self):
        people = {entry["participant"] for entry in self.prolific.submissions.values() if study_of(entry) == self.study}
        return Counter(payment for payment in self.prolific.money if payment[0] in people)


def test_sixty_places_with_drop_outs_and_two_crashes_pay_each_person_once(server, prolific):
    batch, expected = Batch(server, prolific, "sixty", 60), Counter()
    for number in range(54):
        batch.finish(f"p{number}", minutes=10 if number < 3 else 3)
        expected[f"p{number}", "reward", 150] = 1
    for number in range(3):  # ten minutes at $12 an hour is $2
        expected[f"p{number}", "bonus", 50] = 1
    quitters = [batch.begin(f"quitter{number}") for number in range(5)]
    silent = batch.arrive("silent")
    for worker in quitters[:2]:
        ending = worker.tell("withdraw")
        assert "$0.75" in ending["notice"]
        assert ending["return_url"] == f"https://app.prolific.com/submissions/complete?cc={ending['code']}"
    for worker in (*quitters, silent):  # most of them without a word to us
        worker.submission["status"] = "RETURNED"
    expected.update((f"quitter{number}", "bonus", 75) for number in range(5))
    for number in range(6):
        batch.finish(f"replacement{number}")
        expected[f"replacement{number}", "reward", 150] = 1
    assert "$0.75" in quitters[4].pushed.get(timeout=60)["notice"]
    by_condition = "select count(*) n from dialogues where batch = 'sixty' and status = ? group by condition"
    assert server.rows(by_condition, "finished") == [{"n": 30}, {"n": 30}]
    assert sum(row["n"] for row in server.rows(by_condition, "abandoned")) == 6

    declined = batch.run("pay", "--minimum", 12, input="n\n")
    assert ("to 65 worker(s): $95.25" in declined.stderr, batch.money()) == (True, Counter())
    prolific.fail("list_submissions", too_many_requests, call=2)
    prolific.fail("approve", too_many_requests, call=5)
    prolific.fail("approve", gateway_timeout, after=True, call=9)
    batch.pay_until_killed("approve", call=31)
    assert 0 < batch.money().total() < 60
    batch.pay_until_killed("pay_bonuses", call=1)

    last = batch.run("pay", "--minimum", 12, input="y\n")
    assert "5 earlier bonus(es) are in doubt" in last.stderr
    assert {row["worker"] for row in batch.json("sync")} == {f"quitter{number}" for number in range(5)}
    prolific.show_bonuses()
    assert batch.json("sync") == []
    assert "nothing to pay" in batch.run("pay", "--minimum", 12).stderr
    assert batch.money() == expected
    ledger = batch.json("ledger")
    assert ({entry["state"] for entry in ledger}, sum(entry["amount"] for entry in ledger)) == ({"paid"}, 9525)
    stored = b"".join(path.read_bytes() for path in server.folder.glob("study.db*"))
    assert not any(secret.encode() in stored for secret in (TOKEN, *prolific.submissions))


def test_replacements_who_arrive_together_all_get_the_returned_places(server, prolific):
    batch = Batch(server, prolific, "together", 3)
    returning = [batch.arrive(f"returns {number}") for number in range(3)]
    requests.get(f"{server.url}/task/together?PROLIFIC_PID=early")  # so that the three share the next look
    for worker in returning:
        worker.submission["status"] = "RETURNED"
    accepted = [prolific.accept(batch.study, f"replaces {number}") for number in range(3)]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda one: join(server, one["participant"], secret=one["id"], batch="together"), accepted)
    assert [answer.status_code for answer in answers] == [200] * 3


def test_a_draft_is_made_once_and_nothing_is_spent_unasked(server, prolific, monkeypatch):
    server.run("batch", "new", "mean", "--tasks", 1, "--reward", "0.10")
    assert "$2.00 an hour, below Prolific's floor" in server.run("batch", "draft", "mean").stderr
    server.run("batch", "new", "draft", "--places", 9, "--tasks", 2, "--at-once", 4)
    before = len(prolific.studies)
    prolific.fail("create_study", gateway_timeout, after=True)
    assert server.run("batch", "draft", "draft").exit_code == 2
    study = prolific.studies[server.run("batch", "draft", "draft").stdout.strip()]
    assert len(prolific.studies) == before + 1
    assert (study["reward"], study["filters"][0]["filter_id"]) == (300, "age")
    assert study["submissions_config"] == {"max_concurrent_submissions": 4}
    assert study["external_study_url"].startswith(f"{server.url}/task/draft?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&")
    assert server.json("batch", "cost", "draft") == {"rewards": 2700, "fees": 900, "total": 3600, "currency": "USD"}

    assert "$36.00" in server.run("batch", "publish", "draft", input="n\n").stderr
    assert "the total is 36.00" in server.run("batch", "publish", "draft", "--confirm", 27).stderr
    assert "batch publish" in server.run("batch", "resume", "draft").stderr
    assert study["status"] == "UNPUBLISHED"
    server.run("batch", "publish", "draft", "--confirm", 36)
    assert "Add funds" in server.run("batch", "add-places", "draft", 1000).stderr
    prolific.fail("update_study", gateway_timeout, after=True)
    assert "has 12 places" in server.run("batch", "add-places", "draft", 3, "--confirm", 12).stderr
    assert study["total_available_places"] == 12

    under_way = prolific.accept(study["id"], "under way")
    for verb, there in [("pause", "PAUSED"), ("resume", "ACTIVE"), ("close", "PAUSED"), ("close", "COMPLETED")]:
        server.run("batch", verb, "draft")
        assert study["status"] == there
        under_way["status"] = "RETURNED" if verb == "close" else "ACTIVE"

    monkeypatch.setenv("PROLIFIC_TOKEN", "a-mistyped-token")
    refused = server.run("batch", "sync", "draft")
    assert ("Check PROLIFIC_TOKEN" in refused.stderr, "a-mistyped-token" in refused.output) == (True, False)
    monkeypatch.delenv("PROLIFIC_TOKEN")
    assert "holds no token" in server.run("batch", "sync", "draft").stderr


def test_sync_lists_mismatches_and_each_has_a_way_out(server, prolific):
    batch = Batch(server, prolific, "odd", 5)
    assert join(server, "made-up", batch="odd").json()["error"] == "unknown_link"
    batch.finish("late").submission["status"] = "TIMED-OUT"
    batch.finish("approved on the site").submission["status"] = "APPROVED"
    batch.arrive("not submitted").do_task()
    stopped = batch.begin("stopped")
    prolific.submit(stopped.submission, stopped.tell("withdraw")["code"])
    prolific.submit(prolific.accept(batch.study, "never came"), "GUESS")
    assert {row["worker"]: (row["here"], row["there"]) for row in batch.json("sync")} == {
        "late": ("done", "TIMED-OUT"),
        "not submitted": ("done", "ACTIVE"),
        "stopped": ("withdrawn", "AWAITING REVIEW"),
        "never came": ("absent", "AWAITING REVIEW"),
    }
    assert "Held back: $0.75 for stopped" in batch.run("pay", "--confirm", "1.50").stderr
    assert "Ask stopped, never came to return" in batch.run("request-return", input="y\n").stderr
    assert "nobody left to ask" in batch.run("request-return").stderr
    stopped.submission["status"] = "RETURNED"
    batch.run("pay", "--confirm", "0.75")
    batch.run("approve", "never came", "--confirm", "1.50")
    assert batch.money() == Counter([("late", "bonus", 150), ("stopped", "bonus", 75), ("never came", "reward", 150)])

    prolific.fail("get_submission", gateway_timeout)
    prolific.fail("get_submission", gateway_timeout, call=2)
    assert join(server, "during an outage", batch="odd").status_code == 200
    assert "Go back to Prolific" in requests.get(f"{server.url}/task/odd").text


def test_a_bonus_that_may_have_gone_through_is_not_sent_again(server, prolific):
    batch = Batch(server, prolific, "bonus", 1)
    batch.finish("ann")

    def bonus(reason):
        return batch.run("bonus", "--amount", "0.50", "--reason", reason, input="y\n").stderr

    prolific.fail("pay_bonuses", too_many_requests)
    assert "were not paid" in bonus("first")
    assert "Sent 1" in bonus("first")
    assert "nothing to pay" in bonus("first")
    prolific.fail("pay_bonuses", gateway_timeout)
    assert "not known whether" in bonus("second")
    prolific.show_bonuses()  # the first, of the same sum, must not be taken for the second
    assert "an earlier bonus is in doubt" in bonus("third")
    assert [entry["state"] for entry in batch.json("ledger")] == ["paid", "sending"]
    batch.run("settle", "--not-paid", input="y\n")
    assert "Sent 1" in bonus("second")
    assert "nothing to pay" in bonus(" Second ")
    assert batch.money() == {("ann", "bonus", 50): 2}


def test_what_was_paid_without_the_ledger_is_not_paid_or_counted_again(server, prolific):
    batch = Batch(server, prolific, "restored", 2)
    slow, approved = batch.finish("slow", minutes=10), batch.finish("by hand", minutes=10)
    batch.run("pay", "by hand", "--by-hand", "--confirm", "1.50")
    approved.submission["status"] = "APPROVED"
    slow.submission["bonus_payments"].append(50)  # as if it was paid after the backup that the log is restored from

    held = batch.run("pay", "--minimum", 12, "--confirm", "2.00").stderr
    assert "Held back: $0.50 for slow (Prolific shows a bonus of this sum" in held
    assert batch.money() == Counter([("slow", "reward", 150), ("by hand", "bonus", 50)])
    batch.run("pay", "--minimum", 12, "--by-hand", "--confirm", "0.50")
    assert [row["due"] for row in batch.json("review")["batches"][0]["workers"]] == [200, 200]


def test_a_refused_approval_is_named_stays_owed_and_holds_up_nobody(server, prolific):
    batch = Batch(server, prolific, "refused", 3)
    for name in ("first", "second", "third"):
        batch.finish(name, minutes=10)
    prolific.fail("approve", lambda: ({"detail": "This submission is under review."}, 400), call=2)
    result = batch.run("pay", "--minimum", 12, input="y\n")
    assert result.exit_code == 2
    assert "Not paid: $1.50 for second. Prolific answered 400: This submission is under review." in result.stderr
    assert {worker for worker, _, _ in batch.money()} == {"first", "third"}
    assert [(row["worker"], row["amount"]) for row in batch.json("owed")] == [("second", 150)]
    assert batch.run("pay", "SECOND", "--minimum", 12, input="y\n").exit_code == 0
    assert sorted(batch.money().values()) == [1] * 6

    for call in (1, 3):  # the request for all three, and then the second's own
        prolific.fail("prepare_bonuses", lambda: ({"detail": "A bad line"}, 400), call=call)
    result = batch.run("bonus", "--amount", "0.25", "--reason", "thanks", input="y\n")
    assert "Not paid: $0.25 for second" in result.stderr
    assert [worker for worker, _, amount in batch.money() if amount == 25] == ["first", "third"]


def test_a_study_with_weighted_filters_is_a_quota_study_and_admits_its_participants(server, prolific):
    settings = server.folder / "study.toml"
    plain, weighted = settings.read_text(), '{ filter_id = "hand", selected_values = ["1"], weightings = { 1 = 1 } }, '
    settings.write_text(plain.replace("filters = [", f"filters = [{weighted}"))
    try:
        batch = Batch(server, prolific, "quota", 2)
    finally:
        settings.write_text(plain)
    assert prolific.studies[batch.study]["study_type"] == "QUOTA"
    assert batch.finish("left-handed").submission["study_id"] != batch.study
    elsewhere = prolific.accept(Batch(server, prolific, "plain", 1).study, "astray")
    assert join(server, "astray", secret=elsewhere["id"], batch="quota").json()["error"] == "unknown_link"
    batch.run("pay", "--confirm", "1.50")
    assert batch.money() == {("left-handed", "reward", 150): 1}


def test_a_full_study_that_pauses_itself_is_a_mismatch_until_it_is_resumed(server, prolific):
    batch = Batch(server, prolific, "fills", 1)
    stopped, study = batch.begin("stops"), prolific.studies[batch.study]
    prolific.submit(stopped.submission, stopped.tell("withdraw")["code"])
    moves = prolific.calls["move_study"]
    assert "AWAITING REVIEW. Open it with `crowdstage batch add-places`" in batch.run("resume").stderr
    assert prolific.calls["move_study"] == moves
    stopped.submission["status"] = "RETURNED"
    (mismatch,) = batch.json("sync")
    assert (mismatch["here"], mismatch["there"], "batch resume" in mismatch["advice"]) == ("open", "PAUSED", True)
    batch.run("resume")
    assert (study["status"], batch.json("sync")) == ("ACTIVE", [])
    study["status"] = "PAUSED"
    batch.run("add-places", 1, input="y\n")
    assert study["status"] == "ACTIVE"


def test_a_study_that_is_about_to_recruit_is_never_said_to_be_paused(server, prolific):
    batch = Batch(server, prolific, "soon", 1)
    study = prolific.studies[batch.study]
    study["status"] = "PUBLISHING"
    for verb in ("pause", "close"):
        result = batch.run(verb)
        assert (result.exit_code, "is unchanged" in result.stderr, "PUBLISHING" in result.stderr) == (2, True, True)
    study["status"] = "SCHEDULED"
    assert (batch.run("pause").exit_code, study["status"]) == (0, "UNPUBLISHED")
    study["status"] = "SCHEDULED"  # again, on Prolific's site
    assert "turns away" in batch.json("sync")[0]["advice"]
    assert (batch.run("resume").exit_code, batch.json("sync")) == (0, [])


def test_prolific_is_not_asked_for_places_that_the_budget_cannot_pay(server, prolific):
    server.run("batch", "new", "tight", "--places", 2, "--tasks", 1, "--budget", 2)
    study = prolific.studies[server.run("batch", "draft", "tight").stdout.strip()]
    assert "take $3.00, and the budget has $2.00 left" in server.run("batch", "publish", "tight", input="y\n").stderr
    server.run("batch", "budget", "tight", 3)
    server.run("batch", "publish", "tight", input="y\n")
    assert "batch budget tight" in server.run("batch", "add-places", "tight", 3, input="y\n").stderr
    assert (study["status"], study["total_available_places"]) == ("ACTIVE", 2)


def test_a_budget_that_runs_out_pauses_the_study_there(server, prolific):
    batch = Batch(server, prolific, "spent", 2)
    batch.run("budget", 3)
    at_work, study = batch.begin("stayer"), prolific.studies[batch.study]
    batch.begin("leaver").tell("withdraw")
    eventually(lambda: server.rows("select 1 from batches where name = 'spent' and status = 'paused'"))
    assert study["status"] == "PAUSED"
    assert at_work.do_task()["code"]
    assert "First raise its budget" in batch.run("resume").stderr
    batch.run("budget", 6)
    assert batch.run("resume").exit_code == 0
    assert study["status"] == "ACTIVE"


def test_one_who_is_screened_out_returns_the_study_and_is_paid_once(server, prolific):
    file = server.folder / "study.toml"
    plain = file.read_text()
    screening = '[[questions]]\nname = "q"\nwhen = "before"\nlabel = "Q?"\nchoices = ["A", "B"]\nrequire = "A"\n'
    file.write_text(plain + screening)
    batch = Batch(server, prolific, "screening", 1)
    worker = batch.arrive("unsuited")
    file.write_text(plain)
    ending = worker.send("survey", answers={"q": "B"})
    assert "You are owed $0.50" in ending["notice"]  # one minute of three
    (code,) = [one for one in prolific.studies[batch.study]["completion_codes"] if one["code"] == ending["code"]]
    assert "other answers" in code["actions"][0]["return_reason"]
    worker.submission["status"] = "RETURNED"
    assert batch.arrive("suited").send("survey", answers={"q": "A"})["status"] == "chatting"
    for _ in range(2):
        batch.run("pay", input="y\n")
    assert batch.money() == {("unsuited", "bonus", 50): 1}
