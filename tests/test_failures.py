"""Causes of failure, planted in dialogues with a real server."""

import pytest
from workers import Worker, request_for

import analysis
from dm.domains.transit.city import City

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


@pytest.fixture
def planted_faults(monkeypatch):
    """A word at the end of a turn breaks one part of the system."""
    understand, look_up, last = City.understand, City.look_up, []

    def planted(city, text, *context):
        last[:] = [word := text.split()[-1]]
        items = understand(city, text.removesuffix("DEAF").removesuffix("EMPTY"), *context)
        return 1 / 0 if word == "CRASH" else [item for item in items if word != "DEAF" or item.slot != "to"]

    monkeypatch.setattr(City, "understand", planted)
    monkeypatch.setattr(City, "look_up", lambda *query: None if last == ["EMPTY"] else look_up(*query))


def test_each_planted_cause_is_found_with_its_evidence(serve, planted_faults, tmp_path):
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    server = serve(STUDY, places=24)
    waiting, planted = {"sound": [], "noisy": [], "stubborn": []}, {}

    for name in map(str, range(24)):
        worker = Worker(server, name)
        (row,) = server.rows("select id, condition from dialogues where worker = ?", name)
        waiting[row["condition"]].append((worker, row["id"]))

    def plant(cause, condition, *stages):
        """Each stage is given up after three turns of its text, or done properly if that is None. Then they leave."""
        worker, dialogue = waiting[condition].pop()
        planted[dialogue, max(len(stages), 1)] = cause
        for text in stages:
            if text is None:
                worker.do_stage()
                continue
            for _ in range(3):
                worker.say(text.format(request=request_for(worker.state["card"])) if "{" in text else text)
            worker.send("next", found=False)
        if not stages:
            worker.say("hello")
        worker.tell("withdraw")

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
    terse, never_asked = waiting["stubborn"][-1]
    plant("policy", "stubborn", f"from {terse.state['card']['facts'][0]['text']}")

    report = analysis.report(tmp_path, simulations=10)
    found = report.failures.set_index(["dialogue", "stage"])
    assert {stage: found["cause"][stage] for stage in planted} == planted
    assert found["evidence"][found["cause"] == "slu"].str.contains("DEAF|damage").all()
    assert "never had the card's to or" in found["evidence"][never_asked, 1]
    assert len(found) == sum(s["n"] - round(s["n"] * s["success"]) for c in report["conditions"] for s in c["stages"])
    assert {"text": "do you like cats", "turns": 3, "workers": 1} in report["not_understood"]
    sound, _, stubborn = report["conditions"]
    assert (sound["accounting"]["faulted"], sound["accounting"]["abandoned"]) == (1, 7)
    assert (stubborn["accounting"]["active"], stubborn["stages"][0]["gap"]) == (len(waiting["stubborn"]), None)
    assert "Likely cause: The look-up" in analysis.as_html(report)
