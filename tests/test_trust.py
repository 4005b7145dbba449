"""Can I trust this simulator? Simulated users' runs beside people, in the report."""

import json
import math
import shutil
import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest
from conftest import run, run_json
from workers import Worker

import analysis
from analysis.findings.habits import corrections, said_at_once, words
from analysis.log.simulated_dialogues import spoil
from analysis.statistics.agreement import split_halves, task_correlation
from analysis.statistics.differences import Difference
from analysis.statistics.samples import Sample, matching_weights
from benchmarks.simulated_users import make_study, true_gaps
from dm.chance import stream


@pytest.fixture(scope="module")
def booking(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("trust") / "booking", workers=30)


@pytest.fixture(scope="module")
def report(booking):
    return analysis.report(booking)


@pytest.fixture
def study(booking, tmp_path):
    return shutil.copytree(booking, tmp_path / "booking")


def change(study, *statements):
    with closing(sqlite3.connect(study / "study.db", isolation_level=None)) as log:
        log.executescript(";".join(statements))


@contextmanager
def changing_run(study, name):
    with analysis.Log.for_writing(study) as log, log.open_run(name) as own:
        own.execute("pragma query_only = false")
        yield own
        log.execute("update runs set log = ? where name = ?", [own.conn.serialize(), name])


def user(report, name):
    return next(one for one in report["simulated_users"] if one["name"] == name)


def test_the_report_recovers_both_biases_and_names_the_better_simulator(booking, report):
    for name in ("near", "eager"):
        truths = true_gaps(booking, name)
        for condition in report["conditions"]:
            stage = condition["stages"][0]
            found = stage["simulated_users"][name]
            assert set(found) == {"n", "success", "low", "high", "gap"}
            assert set(found["gap"]) == {"difference", "low", "high"}
            assert found["gap"]["low"] < truths[condition["name"]] < found["gap"]["high"]
            assert found["gap"]["difference"] == pytest.approx(stage["success"] - found["success"])
    assert report["closest_user"]["name"] == "near"
    answer = " ".join(report["answer"])
    assert "“eager” overstates success" in answer and "better simulator" in report["answer"][-1]
    assert report["dialogues"] == 90 and not report["simulated"]


def test_behaviour_is_measured_in_a_domain_with_no_slu(report):
    eager, near = (
        {row["name"]: row for row in user(report, name)["beside_people"]["behaviour"]} for name in ("eager", "near")
    )
    assert eager["said_at_once"]["user"]["mean"] == pytest.approx(1) and eager["said_at_once"]["people"]["mean"] < 0.6
    assert eager["turns"]["gap"]["low"] > 0 and eager["words_a_turn"]["gap"]["high"] < 0
    assert eager["understood"]["gap"]["difference"] == pytest.approx(-1, abs=0.25)
    assert abs(near["understood"]["gap"]["difference"]) < 0.25 and abs(near["said_at_once"]["gap"]["difference"]) < 0.05
    assert (near["accepted_wrong"]["user"]["mean"], near["gave_up"]["user"]["mean"]) == (1, 0)
    assert "minutes" not in near


def test_a_bots_simulator_and_gap_columns_come_from_the_closest_run(report):
    table, stage = report.tables()["simulator"], report["conditions"][0]["stages"][0]["simulated_users"]["near"]
    assert table[["Simulator", "Gap"]].notna().all(axis=None)
    assert (table["Simulator"][0], table["Gap"][0]) == (stage["success"], stage["gap"]["difference"])
    assert "the simulator is the user “near”" in analysis.as_text(report)
    assert "Which tasks are hard" in analysis.as_html(report)


def test_a_user_that_does_as_people_did_has_no_gap_whatever_its_mix_of_tasks(study):
    stage = "select spec ->> 'name' like '%1%' from tasks, dialogues d where tasks.id = task and d.id = dialogue"
    by_task = f"update stages set success = ({stage})"
    change(study, by_task)
    with changing_run(study, "eager") as own:
        own.execute(by_task)
        for (dialogue,) in own.execute(
            "select distinct dialogue from stages where success and dialogue % 3"
        ).fetchall():
            spoil(own, dialogue, "loop", "It repeated itself.")
        spoiled = dict(own.execute("select condition, count(*) from dialogues where status = 'spoiled' group by 1"))
    found = analysis.report(study)
    eager = user(found, "eager")
    assert eager["spoiled"] == spoiled and eager["dialogues"] == 90 - sum(spoiled.values())
    assert f"spoiled are left out: {spoiled['clerk']} in “clerk”" in " ".join(found["answer"])
    assert [row["gap"]["difference"] for row in eager["beside_people"]["success"]] == pytest.approx([0] * 4)
    assert eager["beside_people"]["differences"][0]["gap"]["difference"] == pytest.approx(0)
    assert eager["beside_people"]["difficulty"]["correlation"] > 0.95


def test_a_user_that_prefers_the_other_bot_is_said_to(study):
    only = "update stages set success = dialogue in (select id from dialogues where condition = '{}')"
    change(study, only.format("clerk"))
    with changing_run(study, "eager") as own:
        own.execute(only.format("trainee"))
    found = analysis.report(study)
    beside = user(found, "eager")["beside_people"]
    assert beside["winner"] == {"people": "clerk", "user": "trainee", "same": False, "clear": True}
    assert beside["distance"] == 1 and found["closest_user"] == {"name": "near", "next": "eager", "clear": True}
    assert "picks another winner, “trainee”, and misjudges the difference by 200 points" in " ".join(found["answer"])


def test_only_analysed_dialogues_and_unchanged_conditions_are_compared(study):
    with changing_run(study, "near") as own:
        own.execute("update conditions set error_rate = 0.3 where name = 'trainee'")
    assert run("batch", "exclude", "rehearsal", "simulated-1", "--reason", "x", "--study", study).exit_code == 0
    found = analysis.report(study)
    assert user(found, "eager")["beside_people"]["success"][0]["people"]["n"] == found["analysed"]["dialogues"] == 87
    assert [list(one["stages"][0]["simulated_users"]) for one in found["conditions"]] == [["eager", "near"], ["eager"]]
    assert "“trainee” changed after its run" in " ".join(found["answer"])
    alone = analysis.report(study, conditions=["trainee"], primary="turns")
    assert user(alone, "near")["beside_people"] is None and user(alone, "eager")["beside_people"]["winner"] is None
    assert alone.figures()["simulated-users"]


def test_a_run_that_is_nearly_all_spoiled_says_so_and_is_not_ranked(study):
    with changing_run(study, "near") as own:
        for dialogue in range(2, 91):
            spoil(own, dialogue, "role", "It answered as the clerk.")
    found = analysis.report(study)
    assert found["closest_user"] is None and "the simulator is the user “eager”" in analysis.as_text(found)
    with changing_run(study, "near") as own:
        spoil(own, 1, "role", "It answered as the clerk.")
    assert "45 in “clerk” and 45 in “trainee”" in " ".join(analysis.report(study, "near")["answer"])


def test_neither_of_two_users_with_the_same_results_is_the_better(study):
    change(study, "update runs set log = (select log from runs where name = 'eager')")
    found = analysis.report(study)
    assert found["closest_user"] is None and "better simulator" not in " ".join(found["answer"])


def test_with_no_people_the_conditions_are_compared_under_each_user(study):
    change(study, "delete from turns", "delete from stages", "delete from dialogues")
    assert run("rehearse", study, "--workers", 2, "--tasks", 1).exit_code == 0
    found, eager = analysis.report(study), run_json("report", study, "--user", "eager")
    assert found["simulated"] and user(found, "script")["is_reported"] and found["closest_user"] is None
    assert user(found, "eager")["comparisons"] == eager["primary"]["comparisons"]
    assert found["conditions"][0]["stages"][0]["simulated_users"]["eager"]["gap"] is None
    assert "With the simulated user “eager”, “trainee” minus “clerk” is -" in " ".join(found["answer"])
    assert found.tables()["user-conditions"]["Simulated"].all()

    scripted, rated = ({outcome["name"] for outcome in one["outcomes"]} for one in (found, eager))
    assert "understood" in rated - scripted and "minutes" not in rated | scripted

    plan = run_json("power", study, "--user", "eager")
    assert plan["assumptions"]["baseline"] == pytest.approx(eager["outcomes"][0]["conditions"][0]["mean"], abs=0.03)
    assert plan["pilot"]["differences"][0]["difference"] == eager["primary"]["comparisons"][0]["difference"]
    assert "With the simulated user “eager”" in analysis.plan_in_words(plan)
    assert "“eager”" not in (refusal := run("report", study, "--user", "eagre")).stdout and "eager" in refusal.stderr


def test_the_rule_based_user_is_set_beside_people_without_its_random_ratings(serve, tmp_path):
    server = serve(tasks=2)
    for name in ("ann", "bob", "cy"):
        worker = Worker(server, name)
        worker.do_task(), worker.do_task()
    assert run("rehearse", tmp_path, "--workers", 4, "--tasks", 2).exit_code == 0
    found = analysis.report(tmp_path, simulations=10)
    beside = user(found, "rules")["beside_people"]
    behaviour = {row["name"]: row for row in beside["behaviour"]}
    assert beside["success"][0]["people"]["n"] == 6 and "understood" not in behaviour
    assert behaviour["said_at_once"]["people"]["mean"] == 1
    assert json.dumps(found, allow_nan=False) and found.figures()["simulated-users"]


@pytest.mark.parametrize(
    ("messages", "count"),
    [
        (["No smoking, please", "no thanks", "Yes", "yes", "Not sure", "north"], 0),
        (["A double", "No, a double", "I said double!", "That\u2019s not it", "wrong day", "a double."], 5),
    ],
)
def test_corrections_contradict_or_repeat(messages, count):
    assert corrections(list(map(words, messages))) == count


def test_what_is_said_at_once_is_of_the_cards_words_that_were_ever_typed():
    card = words("You want a double room from 17 May, and are in a hurry.")
    assert said_at_once([words("I want a room"), words("a double, and from 17 May")], card) == 1 / 4
    assert said_at_once([words("hello"), words("you there?")], card) is None


def test_whole_weights_give_the_mean_and_nearly_the_variance_of_repeated_values():
    rng = stream(1, "weights")
    values, times = rng.normal(size=60), rng.integers(1, 4, 60)
    weighted, repeated = (
        Sample(values, range(60), None, times),
        Sample(values.repeat(times), np.arange(60).repeat(times)),
    )
    control = Sample(rng.normal(size=60), range(60, 120))
    assert Difference(weighted, control).interval() == pytest.approx(
        Difference(repeated, control).interval(), abs=0.005
    )


def test_the_gaps_interval_covers_the_truth_when_the_two_sides_meet_tasks_unequally():
    rng, covered = stream(1, "gaps"), 0
    for _ in range(300):
        ease = rng.uniform(0.2, 0.8, 25)
        theirs, its = (np.r_[:25, rng.choice(25, 75, p=rng.dirichlet(np.ones(25)))] for _ in range(2))
        skill = rng.uniform(-0.2, 0.2, 25).repeat(4)
        people = Sample(rng.random(100) < ease[theirs] + skill, np.arange(100) // 4, theirs)
        simulated = Sample(
            rng.random(100) < ease[its] + 0.15, 25 + np.arange(100) // 4, its, matching_weights(its, theirs)
        )
        _, low, high = Difference(people, simulated).interval()
        covered += low <= -0.15 <= high
    assert covered / 300 > 0.92


def test_a_user_as_good_as_half_of_the_people_predicts_the_other_half_as_well():
    rng = stream(1, "halves")
    ease, tasks = rng.uniform(0.1, 0.9, 400), np.arange(4000) % 400
    people = Sample(rng.random(4000) < ease[tasks], np.arange(4000) // 4, tasks)
    alike, blind = (Sample(rng.random(2000) < own, range(2000), tasks[:2000]) for own in (ease[tasks[:2000]], 0.5))
    found = split_halves(people, alike, rng)
    assert found.user_with_half == pytest.approx(found.between_halves, abs=0.07) and found.between_halves > 0.45
    assert task_correlation(people, blind).low < 0 < task_correlation(people, blind).high
    assert math.isnan(task_correlation(people, Sample(np.ones(400), range(400), range(400))).value)


@pytest.mark.parametrize("script", ["", "delete from turns; delete from stages; delete from scores"])
def test_a_release_keeps_every_users_run_with_or_without_people(study, tmp_path, script):
    change(study, script)
    analysis.export_release(study, tmp_path / "release")
    analysis.import_log(tmp_path / "release", tmp_path / "again.db")
    again = analysis.report(tmp_path / "again.db")
    assert again == analysis.report(study) and len(again["simulated_users"]) > 1
