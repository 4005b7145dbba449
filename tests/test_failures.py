"""Causes of failure, planted in dialogues with a real server."""

import sqlite3
import time
from contextlib import closing

from workers import Worker, request_for

import analysis

STUDY = """
[[conditions]]
name = "sound"

[[conditions]]
name = "noisy"
policy = "tuned"
error_rate = 1

[[conditions]]
name = "stubborn"
policy = "stubborn:Stubborn"
"""
STUBBORN = """
from dm import Item
class Stubborn:
    def decide(self, belief, ontology, rng, explore):
        return [Item("request", "from")]
"""
# A word at the end of a turn breaks one part of the system.
FAULTS = """
from dm.domains.transit.city import City
understand, look_up, last = City.understand, City.look_up, []
def planted(city, text, *context):
    last[:] = [word := text.split()[-1]]
    items = understand(city, text.removesuffix("DEAF").removesuffix("EMPTY"), *context)
    return 1 / 0 if word == "CRASH" else [item for item in items if word != "DEAF" or item.slot != "to"]
City.understand = planted
City.look_up = lambda *query: None if last == ["EMPTY"] else look_up(*query)
"""


def test_each_planted_cause_is_found_with_its_evidence(serve, tmp_path):
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    server = serve(STUDY, places=24, prelude=FAULTS)
    waiting, planted = {"sound": [], "noisy": [], "stubborn": []}, {}

    def sql(statement, *parameters):
        with closing(sqlite3.connect(tmp_path / "study.db")) as log, log:
            return log.execute(statement, parameters).fetchone()

    for name in map(str, range(24)):
        worker = Worker(server, name)
        dialogue, met = sql("select id, condition from dialogues where worker = ?", name)
        waiting[met].append((worker, dialogue))

    def plant(cause, condition, *stages):
        """Each stage is given up after three turns of its text, or done properly if that is None. Then they leave."""
        worker, dialogue = waiting[condition].pop()
        planted[dialogue, max(len(stages), 1)] = cause
        for text in stages:
            if text is None:
                worker.do_stage()
                continue
            for _ in range(3):
                worker.say(text.format(request=request_for(worker.state["card"])))
            worker.send("next", found=False)
        if not stages:
            worker.say("hello")

    plant("left", "sound")
    plant("off_task", "sound", "do you like cats")
    plant("off_task", "sound", "from Alice Tully Hall to Zuccotti Park")
    plant("off_task", "sound", None, "nice")
    plant("slu", "sound", "{request} DEAF")
    plant("slu", "sound", None, "what's the damage?")
    plant("look_up", "sound", "{request} EMPTY")
    plant("system_error", "sound", "CRASH")
    for _ in range(2):
        plant("noise", "noisy", "{request}")
        plant("policy", "stubborn", "{request}")
    sql("update visits set seen_at = '2000-01-01T00:00:00.000+00:00'")
    for _ in range(600):  # until the server has noticed
        if not sql("select 1 from dialogues where status = 'active'"):
            break
        time.sleep(0.1)

    report = analysis.report(tmp_path, simulations=10)
    found = report.failures.set_index(["dialogue", "stage"])
    assert found["cause"][list(planted)].to_dict() == planted
    assert found["evidence"][found["cause"] == "slu"].str.contains("DEAF|damage").all()
    assert len(found) == sum(s["n"] - round(s["n"] * s["success"]) for c in report["conditions"] for s in c["stages"])
    assert {"text": "do you like cats", "turns": 3, "workers": 1} in report["not_understood"]
    sound, _, stubborn = report["conditions"]
    assert (sound["accounting"]["faulted"], sound["accounting"]["abandoned"]) == (1, 7)
    assert (stubborn["accounting"]["never_started"], stubborn["stages"][0]["gap"]) == (len(waiting["stubborn"]), None)
    assert "Likely cause: The look-up" in analysis.as_html(report)
