"""Answers as results: ratings of replies, preferences, and `report --by`."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from conftest import run, run_json
from test_questions import STUDY

from analysis.statistics.differences import Difference
from analysis.statistics.preferences import order_corrected
from analysis.statistics.samples import Sample
from benchmarks.preferences import Design, coverage
from webchat.monitor.large_pages import panels

QUICK = ("--simulations", 10)
MORE = """
[[questions]]
name = "income"
when = "before"
label = "What do you earn?"
choices = ["10000-49999", "50000-99999"]

[[conditions]]
name = "old"

[[conditions]]
name = "new"
policy = "tuned"
"""
CHAT_WITH = """(select 'Chat ' || position from dialogues join visits using (worker, batch)
    where visits.id = visit and condition = '{}')"""


@pytest.fixture(scope="module")
def rehearsed(restaurants, tmp_path_factory):
    folder = tmp_path_factory.mktemp("asking")
    (folder / "study.toml").write_text(f'{restaurants}primary = "best"\n{STUDY}{MORE}')
    assert run("rehearse", folder, "--workers", 24, "--tasks", 2).exit_code == 0
    with closing(sqlite3.connect(folder / "study.db")) as db:
        (folder / "run.db").write_bytes(db.execute("select log from runs").fetchone()[0])
    return folder / "run.db"


@pytest.fixture
def report_after(rehearsed, tmp_path):
    def report(script, *options):
        with closing(sqlite3.connect(shutil.copy(rehearsed, tmp_path / "altered.db"))) as db:
            db.executescript(script)
        return run_json("report", tmp_path / "altered.db", *options, *QUICK)

    return report


def test_a_rehearsal_answers_everything_and_taps_can_be_primary(report_after):
    taps = """update turns set rating = (select iif(condition = 'new', 'Yes', 'No') from dialogues where id = dialogue)
        where rating not null"""
    as_if_people = "update study set value = 'false' where key = 'simulated'"  # random ratings are no outcomes
    report = report_after(f"{taps}; {as_if_people}", "--primary", "helpful")
    assert [(row["n"], row["mean"]) for row in report["outcomes"][0]["conditions"]] == [(24, 1), (24, 2)]
    assert {row["name"] for row in report["outcomes"]} == {
        "helpful",
        "whole_task",
        "turns",
        "reward",
        "minutes",
        "best",
    }
    answered = {row["name"]: sum(row["counts"]) for row in report["workers_answers"]}
    assert answered == dict.fromkeys(["fluent", "income", "best", "recommend"], 24)
    assert "after meeting several conditions" in report_after("", "--primary", "recommend")["notes"][-1]


def test_a_preference_is_mapped_back_to_its_condition(report_after):
    report = report_after(
        f"update answers set answers = json_object('best', {CHAT_WITH.format('new')}) where moment = 'end'"
    )
    assert [(row["name"], row["votes"], row["mean"]) for row in report["preferences"][0]["conditions"]] == [
        ("old", 0, 0),
        ("new", 24, 1),
    ]
    assert (report["primary"]["registered"], report["primary"]["comparisons"][0]["verdict"]) == (True, "better")
    assert "Preference share (“best”) was 100% against 0%" in report["answer"][0]


def test_the_monitor_shows_a_preference_as_a_percentage(rehearsed, tmp_path):
    with closing(sqlite3.connect(shutil.copy(rehearsed, tmp_path / "study.db"))) as db, db:
        db.execute(f"update answers set answers = json_object('best', {CHAT_WITH.format('new')}) where moment = 'end'")
    assert "100% against 0%, +100 points" in " ".join(panels(tmp_path, {}).split())


def test_a_liking_for_the_last_chat_is_no_preference_even_if_one_order_drops_out(report_after):
    report = report_after(
        f"""update answers set answers = json_object('best', 'Chat 2') where moment = 'end';
        delete from answers where moment = 'end' and visit > 6 and {CHAT_WITH.format("new")} = 'Chat 1'"""
    )
    assert [(row["votes"], row["mean"]) for row in report["preferences"][0]["conditions"]] == [(3, 0.5), (12, 0.5)]
    assert report["primary"]["comparisons"][0]["verdict"] == "unclear"


def test_having_no_votes_does_not_make_a_difference_precise(report_after):
    ties = "update answers set answers = json_object('best', 'No preference') where moment = 'end'"
    one_vote = f"update answers set answers = json_object('best', {CHAT_WITH.format('new')}) where moment = 'end'"
    for script in (ties, f"{ties}; {one_vote} and visit = 1"):
        (row,) = report_after(script)["primary"]["comparisons"]
        assert row["high"] - row["difference"] > 2 * 2**0.5 * 0.5 / 24  # as if one vote a side were out by a half
    two_losers = [Sample([0.25, 0.251, *[0] * 10], range(12)), Sample([0.25, 0.25, 0.25, *[0] * 9], range(12))]
    assert Difference(*two_losers, step=1).interval().high > 0.1


def test_power_does_not_count_one_vote_once_for_each_task(rehearsed):
    assert "one vote a worker" in run("power", rehearsed).stderr
    assert run("power", rehearsed, "--outcome", "helpful").exit_code == 0


def test_random_answers_and_simulated_minutes_are_not_taken_for_facts(rehearsed, report_after):
    assert "answered at random" in report_after("")["answer"][1]
    assert "type at once" in report_after("", "--primary", "minutes")["answer"][1]
    assert "at random" not in " ".join(report_after("", "--primary", "turns")["answer"])
    assert "answered at random" in run("power", rehearsed, "--outcome", "helpful").stdout
    assert "Give --sd" in run("power", rehearsed, "--outcome", "minutes", "--difference", 1).stderr
    assert run_json("power", rehearsed, "--outcome", "minutes", "--sd", 2)["assumptions"]["sd"] == 2


def test_with_one_order_there_is_no_estimate():
    conditions, positions, workers = np.array([[0, 1, 0, 1], [1, 2, 1, 2], [0, 0, 1, 1]])
    assert np.isnan(order_corrected(np.array([0.0, 1, 0, 1]), conditions, positions, workers)).all()


def test_the_corrected_intervals_hold_where_the_plain_one_does_not():
    share, difference, uncorrected = coverage(Design(workers=100, effect=1), 400, np.random.default_rng(0))
    assert 0.93 < share < 0.99 and 0.93 < difference < 0.99 and uncorrected < 0.6


def test_the_interval_holds_with_only_a_few_workers_in_one_order():
    assert coverage(Design(workers=20, tasks=4, effect=1), 200, np.random.default_rng(0))[1] > 0.93


def test_a_plan_recruits_more_when_workers_decline_to_answer(rehearsed, tmp_path):
    def plan(script, *options):
        with closing(sqlite3.connect(shutil.copy(rehearsed, tmp_path / "pilot.db"))) as db:
            db.executescript(f"update study set value = 'false' where key = 'simulated'; {script}")
        return run_json("power", tmp_path / "pilot.db", "--outcome", "helpful", "--difference", 0.05, *options)

    blank = "update turns set rating = iif(dialogue % 4 = 0, 'Prefer not to say', iif(dialogue % 3, 'Yes', 'No'))"
    found, ignoring = plan(blank), plan(blank, "--unanswered", 0)
    assert found["assumptions"]["unanswered"] == 0.25
    assert found["workers"] == pytest.approx(ignoring["workers"] / 0.75, rel=0.02)


def test_a_split_finds_groups_that_prefer_different_conditions(report_after, rehearsed):
    report = report_after(
        f"""update answers set answers = json_object('income', iif(visit > 12, '50000-99999', '10000-49999'))
            where moment = 'before';
        update answers set answers = json_object('best',
            iif(visit > 12, {CHAT_WITH.format("new")}, {CHAT_WITH.format("old")})) where moment = 'end'""",
        *("--by", "income"),
    )
    verdicts = [
        (group["answer"], group["outcomes"][0]["comparisons"][0]["verdict"]) for group in report["by"]["groups"]
    ]
    assert verdicts == [("10000-49999", "worse"), ("50000-99999", "better")]
    assert report["primary"]["comparisons"][0]["verdict"] == "unclear"
    assert any("differs between “50000-99999” and “10000-49999”" in sentence for sentence in report["answer"])
    assert "Did you mean 'income'" in run("report", rehearsed, "--by", "incom").stderr


def test_a_release_gives_the_same_answers(rehearsed, tmp_path):
    assert run("export", rehearsed, "--format", "release", "--out", tmp_path / "release").exit_code == 0
    assert run("import", tmp_path / "release", "--out", tmp_path / "again.db").exit_code == 0
    first, again = (run_json("report", log, "--by", "income", *QUICK) for log in (rehearsed, tmp_path / "again.db"))
    assert all(first[key] and first[key] == again[key] for key in ("preferences", "workers_answers", "survey", "by"))


def test_a_csv_is_split_by_any_column(tmp_path):
    rows = [
        f"w{n},{arm},{'AB'[n % 2]},{n % 3 + 3 * (arm == 'new' and n % 2)}" for n in range(20) for arm in ("old", "new")
    ]
    (tmp_path / "a.csv").write_text("\n".join(["worker,condition,Site,stars", *rows]))
    by = run_json("report", tmp_path / "a.csv", "--by", "site")["by"]
    assert [group["outcomes"][0]["comparisons"][0]["difference"] for group in by["groups"]] == pytest.approx([0, 3])
    assert by["differences"][0]["p_holm"] < 0.001
    assert "no such column" in run("report", tmp_path / "a.csv", "--by", "place").stderr
