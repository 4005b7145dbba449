import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from prolific import TOKEN, StandIn, gateway_timeout, too_many_requests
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
        people = {
            entry["participant"] for entry in self.prolific.submissions.values() if entry["study_id"] == self.study
        }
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
