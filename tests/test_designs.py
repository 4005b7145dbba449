"""Planned contrasts, their interaction, pass^k and scales."""

import numpy as np
import pytest
from conftest import run, run_json

import analysis
from analysis.results.scales import scores

CROSSED = """
[[conditions]]
name = "rules quiet"

[[conditions]]
name = "rules noisy"
error_rate = 0.6

[[conditions]]
name = "tuned quiet"
policy = "tuned"

[[conditions]]
name = "tuned noisy"
policy = "tuned"
error_rate = 0.6
control = "rules noisy"
"""


def test_two_policies_at_two_noise_levels_get_their_contrasts_interaction_and_curves(tmp_path, restaurants):
    (tmp_path / "study.toml").write_text(restaurants + 'primary = "turns"' + CROSSED)
    assert run("rehearse", tmp_path, "--workers", 4, "--tasks", 4).exit_code == 0
    report = analysis.report(tmp_path, simulations=10)
    turns = report["outcomes"][0]
    differences = {(row["condition"], row["control"]): row["difference"] for row in turns["comparisons"]}
    quiet, noisy = ("tuned quiet", "rules quiet"), ("tuned noisy", "rules noisy")
    assert (turns["name"], list(differences)) == ("turns", [("rules noisy", "rules quiet"), quiet, noisy])
    (interaction,) = turns["interactions"]
    assert interaction["difference"] == pytest.approx(differences[noisy] - differences[quiet])
    curves = {curve["system"]: [point["error_rate"] for point in curve["points"]] for curve in report["noise"]}
    assert curves == {"handcrafted": [0, 0.6], "tuned": [0, 0.6]} and "noise" in report.figures()


def test_a_policy_that_learns_at_only_one_level_still_gets_its_interaction(tmp_path, restaurants):
    study = CROSSED.replace('policy = "tuned"', 'policy = "gpsarsa"\nlearn = 1', 1).replace('"tuned"', '"gpsarsa"')
    (tmp_path / "study.toml").write_text(restaurants + study)
    assert run("rehearse", tmp_path, "--workers", 3, "--tasks", 4).exit_code == 0
    report = analysis.report(tmp_path, simulations=10)
    (row,) = report["outcomes"][0]["interactions"]
    assert (row["condition"], row["other_condition"]) == ("tuned noisy", "tuned quiet")
    assert "after Holm's correction" in report["answer"][0]
    assert "rules noisy minus rules quiet" in analysis.as_text(report, True)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (CROSSED.replace('control = "rules noisy"', 'control = "rules nosy"'), "Did you mean 'rules noisy'?"),
        (CROSSED.replace('control = "rules noisy"', 'control = "tuned noisy"'), "compared with itself"),
        ('primary = "turn"', "Did you mean 'turns'?"),
        ('[[questions]]\nname = "q"\nlabel = "Q"\nchoices = ["Yes"]\nscores = { Jes = 1 }', "not a choice"),
    ],
)
def test_a_plan_that_names_nothing_is_refused(tmp_path, study, message):
    (tmp_path / "study.toml").write_text(study)
    assert message in run("batch", "new", "main", "--study", tmp_path).stderr


def test_a_policy_that_helps_only_under_noise_is_found_in_a_csv(tmp_path):
    rates, rng = {"a": 0.9, "b": 0.9, "a noisy": 0.3, "b noisy": 0.7}, np.random.default_rng(1)
    rows = [f"{name},{worker},{name},1,{rng.random() < rate}" for worker in range(150) for name, rate in rates.items()]
    (path := tmp_path / "outcomes.csv").write_text("\n".join(["dialogue,worker,condition,stage,success", *rows]))
    (outcome,) = run_json("report", path, "--contrast", "b=a", "--contrast", "b noisy=a noisy")["outcomes"]
    assert [row["verdict"] for row in outcome["comparisons"]] == ["unclear", "better"]
    (interaction,) = outcome["interactions"]
    assert interaction["clear"] and interaction["low"] < 0.4 < interaction["high"]


def test_a_listed_task_is_one_task_however_often_it_is_dealt(tmp_path, restaurants):
    (tmp_path / "tasks.csv").write_text("Task,Food,Area,Ask\nA,italian,centre,phone\n,Thai,north,\n")
    (tmp_path / "study.toml").write_text(restaurants + 'task_list = "tasks.csv"')
    assert run("rehearse", tmp_path, "--workers", 3, "--tasks", 1).exit_code == 0
    run("export", tmp_path, "--out", tmp_path / "outcomes.csv")
    from_log, from_csv = (
        run_json("report", source, "--simulations", 10)["conditions"][0]
        for source in (tmp_path, tmp_path / "outcomes.csv")
    )
    assert len(from_log["pass_k"]) == 3 and from_csv["pass_k"] == pytest.approx(from_log["pass_k"])


def test_pass_k_goes_as_far_as_every_task_was_repeated(tmp_path):
    tries = {"easy": [1, 1, 1, 1], "even": [1, 1, 0], "hard": [0, 0, 0]}
    rows = [f"{task}{n},w{task}{n},bot,1,{y},{task}" for task, own in tries.items() for n, y in enumerate(own)]
    (path := tmp_path / "outcomes.csv").write_text("\n".join(["dialogue,worker,condition,stage,success,task", *rows]))
    assert run_json("report", path)["conditions"][0]["pass_k"] == pytest.approx(
        [(1 + 2 / 3) / 3, (1 + 1 / 3) / 3, 1 / 3]
    )


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ([*map(str, range(11)), "Prefer not to say"], range(11)),
        (["0 - Not at all", "1", "2 (very)", "Keine Angabe"], [0, 1, 2]),
        (["5 = best", "4", "3"], [5, 4, 3]),
        (["-1", "0", "+1", "N/A"], [-1, 0, 1]),
        (["Never", "1", "2", "3", "Always"], [0, 1, 2, 3, 4]),
        (["No", "Not sure", "Yes", "I don\N{RIGHT SINGLE QUOTATION MARK}t know"], [1, 2, 3]),
        (["No", "Yes", "Not sure"], [1, 2]),
        (["Under 18", "18-24", "25 to 34", "35+", "I'd rather not say"], [1, 2, 3, 4]),
    ],
)
def test_choices_are_scored_as_a_reader_would_score_them(choices, expected):
    assert scores(choices) == dict(zip(choices, expected, strict=False))


def test_a_column_that_describes_the_worker_is_no_outcome(tmp_path):
    rows = [f"w{n},{bot},1,{n % 4 + (bot == 'new')},{20 + n},5" for n in range(12) for bot in ("old", "new")]
    (path := tmp_path / "chats.csv").write_text("\n".join(["worker,condition,success,stars,age,polite", *rows]))
    report = run_json("report", path)
    assert [outcome["name"] for outcome in report["outcomes"]] == ["whole_task", "stars", "polite"]
    assert "“age” is left out" in report["notes"][0]
    assert run_json("report", path, "--primary", "age")["outcomes"][0]["name"] == "age"
