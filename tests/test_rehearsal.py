"""Rehearsals, and learners rebuilt from a log."""

import json
from pathlib import Path

import pytest
from conftest import run, run_json
from workers import Worker

from analysis import Log
from analysis.log.learners import LearnerHistory
from analysis.log.simulated_dialogues import ParsedTurn
from dm import make_policy
from webchat.rehearsal.misses import problems_in

EXAMPLES = Path(__file__).parents[1] / "examples"


def condition(name, policy, error_rate=0.15, learn="false"):
    return f'[[conditions]]\nname = "{name}"\npolicy = "{policy}"\nerror_rate = {error_rate}\nlearn = {learn}\n'


def table_study(folder, conditions):
    run("domain", "new", EXAMPLES / "restaurants.csv", folder / "restaurants")
    (folder / "study.toml").write_text(f'domain = "restaurants"\n{conditions}')
    return folder


def rehearse(folder, *options):
    result = run("rehearse", folder, *options)
    assert result.exit_code == 0, result.output


def test_a_transit_rehearsal_types_in_varied_words_and_is_the_same_for_a_seed(tmp_path):
    def typed():
        rehearse(tmp_path, "--workers", 2, "--tasks", 2)
        with Log.for_reading(tmp_path) as log:
            assert log.is_simulated and log.value("select avg(success) from stages") > 0.7
            return [row["text"] for row in log.rows("select text from turns")]

    (tmp_path / "study.toml").write_text(condition("rules", "handcrafted", 0.15, "false"))
    turns = typed()
    assert len(set(turns)) > len(turns) / 2 > 5
    assert typed() == turns
    assert run_json("batch", "list", "--study", tmp_path) == []


def test_every_learner_learns_once_from_each_dialogue_and_replays_to_the_same(tmp_path):
    names = ["hla", "hq", "q", "gpsarsa", "gpsarsa-thesis"]
    (tmp_path / "study.toml").write_text(
        'domain = "travel"\n' + "".join(condition(name, name, 0.1, "true") for name in names)
    )
    rehearse(tmp_path, "--workers", 2, "--tasks", 5)
    for name in names:
        replayed = run_json("replay", tmp_path, "--condition", name, "--rehearsal")
        assert (replayed["dialogues"], replayed["episodes"], replayed["same_as_live"]) == (2, 4, True)
    assert "Say which --condition" in run("replay", tmp_path, "--rehearsal").stderr


def test_people_and_rehearsals_never_mix_and_a_worker_can_be_unlearnt(serve, tmp_path):
    server, saved = serve(condition("learner", "gpsarsa", 0, "true")), tmp_path / "policy.npz"
    for name in ("ann", "bob"):
        Worker(server, name).do_task()
    rehearse(tmp_path, "--workers", 1, "--tasks", 1)
    assert run_json("replay", tmp_path)["episodes"] == 4
    assert run_json("replay", tmp_path, "--rehearsal")["episodes"] == 6
    assert len(run("export", tmp_path, "--format", "jsonl").stdout.splitlines()) == 2

    assert not run_json("replay", tmp_path, "--upto", 1, "--out", saved)["same_as_live"]
    after_ann = saved.read_bytes()
    run("replay", tmp_path, "--without", "bob", "--out", saved)
    assert saved.read_bytes() == after_ann
    assert "no worker 'bbo'" in run("replay", tmp_path, "--without", "bbo").stderr
    assert "has learnt from 2 dialogues" in run("replay", tmp_path, "--upto", 3).stderr
    with Log.as_stored(tmp_path) as log:
        live = LearnerHistory(log)
        assert live.learner("learner", 2).episodes == 4
        run("replay", tmp_path, "--without", "bob", "--apply")
        assert live.learner("learner", 2).to_bytes() == after_ann == make_policy(str(saved)).to_bytes()
        assert "offer" in json.loads(log.value("select q_values from turns"))


def test_a_study_runs_its_own_policy_and_the_report_never_imports_it(tmp_path):
    marker = "from pathlib import Path\nPath(__file__).with_name('imported').touch()\n"
    (tmp_path / "analysis.py").write_text((EXAMPLES / "cautious.py").read_text() + marker)
    rehearse(table_study(tmp_path, condition("mine", "analysis:Cautious")), "--workers", 2, "--tasks", 1)
    (tmp_path / "imported").unlink()
    (tmp_path / "analysis.py").unlink()
    (mine,) = run_json("report", tmp_path / "study.db")["conditions"]
    assert (mine["dialogues"], mine["stages"][0]["success"], mine["stages"][0]["simulator"]) == (2, 1, None)


def test_deliberate_typos_and_fillers_are_not_reported_as_misses(tmp_path):
    table_study(tmp_path, condition("rules", "tuned", 0))
    (tmp_path / "sloppy.toml").write_text("[user]\ntypos = 1\n")
    (tmp_path / "odd.toml").write_text('[user]\ntypos = 0\n[phrasings]\nrequest = ["wibble"]\n')
    options = ["rehearse", tmp_path, "--workers", 1, "--tasks", 1, "--users"]
    assert run_json(*options, tmp_path / "sloppy.toml")["slu_misses"] == []
    assert "wibble': understood nothing" in run(*options, tmp_path / "odd.toml").stdout


@pytest.mark.parametrize(
    ("text", "parse", "problems"),
    [
        ("from the Bus Station", "inform(from=Bus Station)", []),
        ("by bus from the Bus Station", "inform(from=Bus Station)", ["missed vehicle: bus"]),
        ("I didn't say Phoenix", "deny(from=Phoenix)", []),
        ("to Phoenix", "inform(from=Phoenix)", ["missed to: Phoenix"]),
        ("rated 4.5", "inform(rating=4.5)", []),
        ("rated 5.", "hello()", ["missed rating: 5"]),
    ],
)
def test_a_value_is_missed_only_if_it_was_typed_as_itself(text, parse, problems):
    goal = {"vehicle": "bus", "to": "Phoenix", "rating": "5"}
    facts = [{"slot": slot, "label": slot, "text": value} for slot, value in goal.items()]
    assert list(problems_in(ParsedTurn(1, "", 1, text, parse, "", False), goal, facts)) == problems


def test_a_system_that_crashes_is_named_by_the_rehearsal_and_by_its_report(tmp_path):
    (tmp_path / "crashing.py").write_text("def reply(turn):\n    raise KeyError('room')\n")
    table_study(tmp_path, '[[conditions]]\nname = "mine"\npolicy = "python"\nfunction = "crashing:reply"\n')
    said = run("rehearse", tmp_path, "--workers", 1, "--tasks", 1).stdout
    assert "The system of 'mine' failed in 2 turn(s), as here: crashing:reply raised KeyError" in said
    assert "“mine” lost 3 of its 3 stages to system errors" in " ".join(run_json("report", tmp_path)["answer"])
