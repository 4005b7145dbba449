"""The report and the exports of a real log: one rehearsal, which each test copies and alters."""

import ast
import csv
import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from conftest import run, run_json

import analysis
import dm
from analysis.findings.predictions import Predictions
from analysis.log.learners import LearnerHistory
from analysis.results.opening import open_results
from analysis.results.selection import Selection

STUDY = """
domain = "restaurants"
primary = 1

[[conditions]]
name = "noisy"
error_rate = 0.7

[[conditions]]
name = "learner"
policy = "gpsarsa"
learn = 4
"""
AS_PEOPLE = "delete from study where key = 'simulated';"
QUICK = ("--simulations", 10)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsed")
    run("domain", "new", Path(__file__).parents[1] / "examples" / "restaurants.csv", folder / "restaurants")
    (folder / "study.toml").write_text(STUDY)
    assert run("rehearse", folder, "--workers", 14, "--tasks", 2).exit_code == 0
    return folder


@pytest.fixture(scope="module")
def report(study):
    return analysis.report(study, simulations=40, calibrate=True)


@pytest.fixture
def altered(study, tmp_path):
    def copy(script, name="altered.db"):
        with analysis.Log.for_reading(study) as log, closing(sqlite3.connect(tmp_path / name)) as copied:
            log.conn.backup(copied)
            copied.executescript(script)
        return tmp_path / name

    return copy


def test_a_learner_is_compared_once_frozen_with_controls_from_the_same_time(report):
    learner, (row,) = report["conditions"][1], report["primary"]["comparisons"]
    assert {phase: part["dialogues"] for phase, part in learner["phases"].items()} == {"learning": 4, "frozen": 10}
    outcomes = report.outcomes
    later = outcomes[outcomes.index > outcomes.index[outcomes["phase"] == "learning"].max()]
    rates = later.groupby("condition")["stage_1"].mean()
    assert (row["n"] + row["control_n"], row["frozen_only"], row["verdict"]) == (len(later), True, "better")
    assert row["difference"] == pytest.approx(rates["learner"] - rates["noisy"])
    assert report["answer"][0].startswith("“learner” (after learning) did better than “noisy”")
    assert "success at stage 1, was recorded before" in report["methods"]
    assert [point["dialogue"] for point in learner["curve"]["points"]] == [10, 11, 12, 13, 14]
    assert report["primary"]["first_task"][0]["n"] == len(later.query("position == 1 and condition == 'learner'"))


def test_the_answer_tables_ranking_methods_and_monitor_rest_on_the_same_dialogues(study, report):
    (row,) = report["primary"]["comparisons"]
    sizes, rates = [row["control_n"], row["n"]], [row["control_success"], row["success"]]
    assert sum(sizes) == report["analysed"]["dialogues"] < report["dialogues"] == 28
    tables = report.tables()
    assert [list(tables["primary"][column]) for column in ("n", "Rate")] == [sizes, rates]
    assert list(tables["success"]["Dialogues"]) == sizes
    assert all([c["n"] for c in outcome["conditions"]] == sizes for outcome in report["outcomes"])
    assert [(c["n"], c["success"]) for c in report["simulator"]["ranking"]["observed"]] == [
        *zip(sizes, rates, strict=True)
    ][::-1]
    assert list(map(int, re.findall(r"n = (\d+)", report["methods"]))) == sizes
    assert f"over {row['n']} and {row['control_n']} dialogues" in report["answer"][0]
    assert "Learning and frozen phases\nA policy" in (text := analysis.as_text(report, True)) and "pools all 28" in text
    with analysis.Log.for_reading(study) as log:
        standings = analysis.standings(log)
    assert standings["comparisons"] == [row] and [own["dialogues"] for own in standings["progress"].values()] == sizes


def test_the_methods_say_what_was_done_and_no_more(altered):
    log = altered(f"{AS_PEOPLE} update batches set reward = 200; update visits set earned = 200")
    methods = run_json("report", log, *QUICK)["methods"]
    for fact in ("pre-trained by a prior", "learnt from 4 dialogues", "by a link", "1.00 USD a task", "70%"):
        assert fact in methods
    assert "no pre-training" not in methods and not dm.make_policy("gpsarsa", prior="none").has_fitted_prior
    alone = altered("update batches set settings = json_remove(settings, '$.conditions[1]')", "alone.db")
    methods = run_json("report", alone, "--condition", "noisy", *QUICK)["methods"]
    assert not re.search("counterbalanced|Holm|compared each|recruited", methods)


def test_any_outcome_can_be_primary_and_a_late_choice_is_declared(altered):
    log = altered(
        """update batches set primary_outcome = 'clear', settings = json_set(settings, '$.questions[1].choices',
            json('["0 - not at all", "5", "10 - very", "Prefer not to say"]'));
        update dialogues set survey = json_object('clear',
            iif(worker = 'simulated-14', 'Prefer not to say',
                iif(condition = 'noisy', '0 - not at all', '10 - very')))"""
    )
    report = run_json("report", log, *QUICK)
    rating, *others = report["outcomes"]
    assert [outcome["name"] for outcome in others] == [
        "whole_task",
        "turns",
        "reward",
    ]  # simulated minutes mean nothing
    assert ([c["mean"] for c in rating["conditions"]], rating["comparisons"][0]["verdict"]) == ([0, 10], "higher")
    assert report["primary"]["registered"] and "user turns" in " ".join(report["answer"])
    assert [row["counts"][3] for row in report["survey"][0]["conditions"]] == [1, 1]
    with analysis.Log.for_reading(log) as opened:
        assert analysis.standings(opened)["comparisons"] == rating["comparisons"]
    late = run_json("report", log, "--primary", "turns", *QUICK)
    assert (
        late["primary"]["comparisons"][0]["verdict"] == "better" and late["primary"]["comparisons"][0]["difference"] < 0
    )
    assert any("chosen at analysis, in place of clear" in sentence for sentence in late["answer"])


def test_a_plan_from_a_rehearsal_keeps_the_usual_losses_and_adds_the_learning(study):
    plan = run_json("power", study, "--outcome", "turns", "--difference", 2)
    assumed = plan["assumptions"]
    assert (assumed["dropout"], assumed["fee"], assumed["learn"]) == (0.1, 0.333, 4) and assumed["sd"] > 1
    learning = run_json("power", "--learn", 36)["workers"] - run_json("power")["workers"]
    assert learning == 36 * 2 / 4 / 0.9


def test_a_policy_that_is_still_learning_is_only_described(altered):
    path = altered("update dialogues set explores = condition = 'learner'")
    for log, advice in (
        (altered("update batches set pilot = 1", "pilot.db"), "does not learn from a pilot"),
        (
            altered("update dialogues set explores = 1; update conditions set learn = '9' where learn = '4'", "9.db"),
            "4 of its 9",
        ),
        (
            altered(
                "update dialogues set explores = 1; update conditions set learn = 'true' where learn = '4'", "t.db"
            ),
            "set `learn`",
        ),
    ):
        answer = " ".join(run_json("report", log, *QUICK)["answer"])
        assert advice in answer and ("set `learn`" in answer) == (advice == "set `learn`")
    with analysis.Log.for_reading(path) as log:
        (row,) = analysis.standings(log)["comparisons"]
    assert (row["n"], row["verdict"], row["always_valid"]["decided"]) == (14, "descriptive", False)


def test_the_simulator_meets_the_same_noise_and_the_learner_as_it_stood(study, report):
    noisy, learner = report["conditions"]
    seen, predicted = noisy["behaviour"]["observed"], noisy["behaviour"]["simulator"]
    assert seen["error_rate"] == pytest.approx(predicted["error_rate"], abs=0.12) and seen["error_rate"] > 0.4
    assert learner["behaviour"]["simulator"]["error_rate"] == 0
    assert seen["acts"]["inform"] == pytest.approx(predicted["acts"]["inform"], abs=0.15)
    stage = noisy["stages"][0]
    assert stage["gap"]["difference"] == pytest.approx(stage["success"] - stage["simulator"]["success"])
    assert list(stage["baselines"]) == ["handcrafted", "tuned", "random"]
    assert report["simulator"]["ranking"]["agrees"]
    fit = report["simulator"]["calibration"]
    assert (fit["fitted_on"], [row["n"] for row in fit["conditions"]]) == (7, [7, 7])
    assert fit["conditions"][0]["before"]["turns"] != fit["conditions"][0]["after"]["turns"]

    with open_results([study], Selection(conditions=["learner"])) as results:
        jobs = []
        Predictions(results, 14, lambda _, planned: jobs.extend(planned), references=())
        met = [(LearnerHistory(results.logs[0]).learner("learner", n).episodes, n < 4) for n in range(5)]
    assert sorted((job.policy.episodes, job.explore) for job in jobs) == met


def test_every_form_of_a_rehearsal_says_that_it_is_simulated(study, report, tmp_path):
    analysis.save_tables(report, tmp_path / "paper")
    analysis.save_plots(report, tmp_path / "plots")
    run("export", study, "--out", tmp_path / "outcomes.csv")
    texts = [path.read_text() for path in (*tmp_path.glob("paper/*"), *tmp_path.glob("plots/*.svg"))]
    texts += [analysis.as_html(report), analysis.as_text(report, everything=True), json.dumps(report, allow_nan=False)]
    texts += [run("report", tmp_path / "outcomes.csv").stdout, run("power", study).stdout]
    assert all("simulated" in text.lower() and not re.search(r"\bpeople\b", text, re.IGNORECASE) for text in texts)
    assert [path.read_bytes()[:4] for path in tmp_path.glob("plots/*.pdf")] == [b"%PDF"] * 7
    from_csv = run_json("report", tmp_path / "outcomes.csv")
    assert (from_csv["comparisons"], from_csv["primary"]["name"]) == (report["comparisons"], "stage 1")
    assert report.tables()["success"]["whole task: low"][1] == report["conditions"][1]["analysed"]["whole_task"]["low"]


def test_everyone_is_accounted_for_and_the_missing_can_change_the_answer(altered):
    log = altered(
        f"""{AS_PEOPLE}
        insert into exclusions (worker, batch, reason, excluded_at) values ('simulated-14', 'rehearsal', 'spam', '');
        update dialogues set status = 'active' where worker = 'simulated-13';
        update dialogues set status = 'withdrawn', worker = '' where worker in ('simulated-11', 'simulated-12');
        update dialogues set status = 'expired' where worker in ('simulated-9', 'simulated-10');
        delete from turns where dialogue in (select id from dialogues where worker in ('', 'simulated-10'));
        update batches set reward = 200, fee_rate = 0.5;
        update visits set earned = 200"""
    )
    before, report = log.read_bytes(), run_json("report", log, *QUICK)
    for condition in report["conditions"]:
        assert condition["accounting"] == {
            **{"active": 1, "finished": 8, "abandoned": 1, "faulted": 0},
            **{"withdrawn": 2, "never_started": 1, "excluded": 1},
        }
        assert (condition["dialogues"], condition["costs"]["cost"]) == (9, 12 * 1.5)
    scenarios = {row["scenario"]: row["difference"] for row in report["primary"]["sensitivity"]}
    assert len(scenarios) == 4
    assert scenarios["Every drop-out favours the control"] < 0.2 < scenarios["Every drop-out favours the condition"]
    assert "Exclusions or drop-outs could change the answer for “learner”." in report["answer"]
    assert run_json("power", log)["assumptions"]["dropout"] == pytest.approx(8 / 26)
    assert log.read_bytes() == before


def test_logs_are_pooled_and_filtered_but_never_blended_with_a_rehearsal(study, altered):
    first = altered(f"{AS_PEOPLE} update dialogues set started_at = '2026-01-05' || substr(started_at, 11)")
    second = altered(f"{AS_PEOPLE} update visits set code = code || 'x'; update batches set pilot = 1", "second.db")

    def size(**selection):
        with open_results([first, second], Selection(**selection)) as results:
            return len(results.dialogues), results.dialogues["worker"].nunique()

    assert [size(), size(batches=["rehearsal"])] == [(28, 14), (56, 14)]
    assert [size(pilots=True, until="2026-01-05"), size(until="2026-01-04")] == [(28, 14), (0, 0)]
    pooled = run_json("report", first, second, "--pilots", "--condition", "learner", *QUICK)
    assert (pooled["dialogues"], pooled["comparisons"]) == (28, [])
    for arguments, message in (
        ([second, study], "holds simulated results"),
        ([first, first], "the same log"),
        ([first, "--condition", "lerner"], "Did you mean 'learner'?"),
        ([first, "--batch", "main"], "--batch 'main' is not in these results"),
        ([first, "--primary", 9], "--primary '9' is not in these results"),
    ):
        assert message in run("report", *arguments).stderr


def test_exports_are_pooled_as_their_logs_are(altered, tmp_path):
    def exported(log, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        run("export", log, "--out", path, *options)
        return path

    first = altered(AS_PEOPLE)
    second = altered(f"""{AS_PEOPLE} update study set value = '"00"' where key = 'salt'""", "second.db")
    noisy, learner, elsewhere = (
        exported(log, "--condition", name) for log, name in ((first, "noisy"), (first, "learner"), (second, "learner"))
    )
    assert run_json("report", noisy, learner)["comparisons"] == run_json("report", exported(first))["comparisons"]
    apart = run_json("report", noisy, elsewhere, "--batch", "rehearsal")["comparisons"]
    assert {(row["concurrent"], row["paired_tasks"]) for row in apart} == {(False, 0)}
    assert "files that do not overlap" in run("report", noisy, exported(first)).stderr


def test_pay_and_fees_are_shared_among_dialogues_and_no_address_is_shown(altered):
    log = altered(
        """update batches set reward = 200, fee_rate = 0.25; update visits set earned = 200;
        update conditions set policy = 'rasa', url = 'https://bot.example/?token=hush' where name = 'noisy';
        update turns set flags = '[]'"""
    )
    report = run_json("report", log, *QUICK)
    assert [condition["costs"]["cost"] for condition in report["conditions"]] == [14 * 1.25] * 2
    assert "hush" not in json.dumps(report)


def test_ids_stay_private_and_typed_text_stays_text(altered, tmp_path):
    log = altered(
        f"""{AS_PEOPLE} update turns set parse = 'null()',
            text = '=1+1 <img src=x> \\input{{x}} [a](b)|' || (select worker from dialogues where id = dialogue)"""
    )
    run("report", log, "--out", tmp_path / "report.html", "--tables", tmp_path / "paper", *QUICK)
    page, table = (tmp_path / "report.html").read_text(), tmp_path / "paper" / "not-understood"
    exported = [run("export", log, "--format", form).stdout for form in ("csv", "jsonl")]
    assert not any("simulated-" in text for text in (page, *exported))
    assert "simulated-1" in run("export", log, "--real-ids").stdout
    assert next(csv.DictReader(io.StringIO(exported[0])))["worker"] in page
    assert "&lt;img" in page and not re.search("<img|<script", page)
    assert "\n'=1+1" in table.with_suffix(".csv").read_text()
    assert r"\textbackslash{}input\{x\}" in table.with_suffix(".tex").read_text()
    assert r"\<img src=x\> \\input{x} \[a\](b)\|" in table.with_suffix(".md").read_text()


def test_the_convlab_export_follows_the_unified_format(study, tmp_path):
    assert (
        "cannot take 'my-study'" in run("export", study, "--format", "convlab", "--out", tmp_path / "my-study").stderr
    )
    run("export", study, "--format", "convlab", "--out", tmp_path / "mine")
    with zipfile.ZipFile(tmp_path / "mine" / "data.zip") as archive:
        dialogues, ontology = (json.loads(archive.read(f"data/{name}.json")) for name in ("dialogues", "ontology"))
    assert json.loads((tmp_path / "mine" / "dummy_data.json").read_text()) == dialogues[:10]
    assert len({d["dialogue_id"] for d in dialogues if re.fullmatch(r"mine-simulated-\d+", d["dialogue_id"])}) == 28
    orders = json.loads((tmp_path / "mine" / "shuffled_dial_ids.json").read_text())
    assert [sorted(order["simulated"]) for order in orders] == [list(range(28))] * 10
    ((domain, about),) = ontology["domains"].items()
    assert domain == "restaurants" and len({dialogue["original_id"] for dialogue in dialogues}) == 28
    known = {kind: list(map(ast.literal_eval, acts)) for kind, acts in ontology["dialogue_acts"].items()}
    for dialogue in dialogues:
        assert {*dialogue["goal"]["inform"][domain], *dialogue["goal"]["request"][domain]} <= about["slots"].keys()
        for index, turn in enumerate(dialogue["turns"]):
            assert (turn["utt_idx"], turn["speaker"]) == (index, "user" if index % 2 else "system")
            assert (
                turn["state"][domain].keys() == ontology["state"][domain].keys() if index % 2 else "db_results" in turn
            )
            for kind, acts in turn["dialogue_acts"].items():
                for act in acts:
                    named = {key: act[key] for key in ("intent", "domain", "slot")} | {turn["speaker"]: True}
                    assert any(named.items() <= entry.items() for entry in known[kind])
                    assert "start" not in act or turn["utterance"][act["start"] : act["end"]] == act["value"]
