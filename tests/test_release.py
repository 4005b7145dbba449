"""What a release stored opens whole today, gives the same figures, and carries on."""

import json
import lzma
import shlex
import shutil
from contextlib import chdir
from datetime import datetime

import pytest
from conftest import ROOT, Server, run, run_json
from workers import Worker

RELEASED = ROOT / "tests" / "released" / "0.1.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text(encoding="utf-8"))

# In a table domain, the release gave a simulated user's offer no row, so a wrong query failed even when its closest row
# met the goal. People's offers always had rows. Now both do: the dialogues are the same, and these verdicts are not.
RAISED_BY_ROWS = {
    "restaurants": {"success": 0.93, "reward": 19.65, "stages": [0.97, 0.97, 0.96]},  # 0.89; 18.85; 0.96, 0.96, 0.93
    "travel": {"success": 0.25, "reward": -11.06, "stages": [0.51, 0.51, 0.55]},  # 0.24; -11.26; 0.5, 0.5, 0.55
}

each_study = pytest.mark.parametrize("name", EXPECTED["studies"])


@pytest.fixture
def released(tmp_path):
    """A copy of the release's files, as the current folder."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    for packed in tmp_path.glob("*/study.db.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    with chdir(tmp_path):
        yield tmp_path


def rate(figures):
    return {"n": figures["n"], "success": figures["success"]}


def figures_of(*arguments):
    return {
        condition["name"]: {key: condition[key] for key in ("dialogues", "workers", "episodes_learnt")}
        | {"whole_task": rate(condition["whole_task"]), "stages": [rate(stage) for stage in condition["stages"]]}
        for condition in run_json("report", *arguments, "--simulations", 10)["conditions"]
    }


def owed(study):
    payments = run_json("batch", "owed", "main", "--study", study)
    return [{key: payment[key] for key in ("worker", "kind", "amount", "reason")} for payment in payments]


@each_study
def test_a_log_gives_the_same_report_and_reading_leaves_it_unchanged(released, name):
    log, expected = released / name / "study.db", EXPECTED["studies"][name]
    before = log.read_bytes()
    assert figures_of(name) == expected["report"]
    assert figures_of(name, "--rehearsal") == expected["rehearsal"]
    assert log.read_bytes() == before


@each_study
def test_a_study_owes_the_same_and_takes_another_batch(released, name):
    expected = EXPECTED["studies"][name]
    assert owed(name) == expected["owed"]
    assert run("batch", "new", "second", "--study", name).exit_code == 0
    assert figures_of(name) == expected["report"]
    assert figures_of(name, "--rehearsal") == expected["rehearsal"]


@each_study
def test_workers_under_way_carry_on_as_they_would_have(released, name):
    assert run("batch", "new", "second", "--study", name, "--tasks", 1).exit_code == 0
    server = Server(released / name)
    try:
        for worker_id, expected in EXPECTED["studies"][name]["resumed"].items():
            worker = Worker(server, worker_id)
            assert {key: worker.state[key] for key in expected["state"]} == expected["state"]
            assert worker.say(expected["say"], id="after")["text"] == expected["reply"]
            worker.send("next", id="after-next", found=True)
            verdict = "select success from stages join dialogues on id = dialogue where worker = ? and stage = ?"
            assert server.rows(verdict, worker_id, expected["state"]["stage"]) == [{"success": expected["success"]}]
            worker.socket.disconnect()

        last = Worker(server, "at-the-survey")
        assert last.state["status"] == "survey"
        assert last.send("survey", id="after", answers={})["code"]
        newcomer = Worker(server, "newcomer", batch="second")
        assert newcomer.do_task()["code"]
        last.socket.disconnect()
        newcomer.socket.disconnect()
    finally:
        server.kill()


@pytest.mark.parametrize("options", EXPECTED["simulations"])
def test_a_seeded_simulation_gives_the_same_dialogues(released, options):
    figures, expected = run_json("simulate", *options.split()), EXPECTED["simulations"][options]
    for domain, raised in RAISED_BY_ROWS.items():
        if f"--domain {domain} --task staged" in options:
            stages = [{"stage": number, "success": rate} for number, rate in enumerate(raised["stages"], start=1)]
            expected = expected | raised | {"stages": stages}
    assert {key: figures[key] for key in expected} == expected


@pytest.mark.parametrize("options", EXPECTED["routes"])
def test_a_timetable_gives_the_same_journey(released, options):
    assert run_json("route", *shlex.split(options)) == EXPECTED["routes"][options]


def test_an_experiment_file_runs(released):
    assert run("experiment", "grid.toml", "--out", "results", "--processes", 1).exit_code == 0
    assert any((released / "results").glob("*.html"))


@pytest.mark.parametrize(
    ("stored", "today"),
    [
        ("Glenwood Rd & E 102 St (near Canarsie)", "Glenwood Rd & E 102 St (southwest)"),
        ("Glenwood Rd & E 102 St (near Canarsie) 2", "Glenwood Rd & E 102 St (northeast)"),
    ],
)
def test_a_place_is_still_found_by_the_name_that_the_release_stored(city, stored, today):
    now = datetime(2026, 10, 20, 8)
    old, new = (city.look_up({"from": name, "to": "Union Square"}, now) for name in (stored, today))
    assert old.record == new.record
    assert city.agrees("from", stored, today, now)
