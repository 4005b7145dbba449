import tomllib

import pytest
from conftest import run, run_json
from test_rehearsal import condition, rehearse, table_study

from simulator import Scenario

KNOWN = """
[user]
slu_error = 0.08
details_at_once = 0.85
over_answer = 0.3
[replies]
request = [{chance = 0.8, say = "inform(ASKED)"}, {chance = 0.2, say = "null"}]
confirm = [
    {when = "wrong", chance = 0.2, say = "deny(WRONG) & inform(WRONG)"},
    {when = "wrong", chance = 0.8, say = "negate & inform(WRONG)"},
    {when = "right", chance = 0.9, say = "affirm"},
    {when = "right", chance = 0.1, say = "affirm", again = true, answer = {over = 0.8, complete = 0.2}},
]
"""
TRUTH = {
    ("user.slu_error", ""): 0.08,
    ("user.details_at_once", ""): 0.85,
    ("user.over_answer", ""): 0.3,
    ("replies.request", "null"): 0.2,
    ("replies.confirm wrong", "negate & inform(WRONG)"): 0.8,
    ("replies.confirm right", "affirm"): 0.9,
}


def test_calibrate_recovers_known_settings_from_200_dialogues_and_says_what_it_could_not(tmp_path):
    (tmp_path / "known.toml").write_text(KNOWN)
    table_study(tmp_path, 'stages = ["find", "details"]\n' + condition("rules", "handcrafted", 0.2))
    run("batch", "new", "empty", "--study", tmp_path)
    assert "no finished dialogue" in run("calibrate", tmp_path).stderr
    rehearse(tmp_path, "--workers", 40, "--tasks", 5, "--users", tmp_path / "known.toml")

    fitted = run_json("calibrate", tmp_path, "--out", tmp_path / "fitted.toml")
    estimates = {(estimate["name"], estimate["outcome"]): estimate for estimate in fitted["estimates"]}
    assert (fitted["dialogues"], fitted["simulated"]) == (200, True)
    assert {key: estimates[key]["chance"] for key in TRUTH} == pytest.approx(TRUTH, abs=0.07)
    assert estimates["replies.request", "null"]["status"] == "well observed"
    assert estimates["user.patience", "4"]["status"] != "well observed"
    text = (tmp_path / "fitted.toml").read_text()
    assert fitted["not_estimated"] and all(name in text for name in fitted["not_estimated"])
    habits = Scenario(str(tmp_path / "restaurants"), users=tmp_path / "fitted.toml").load().metadata.user
    assert habits.slu_error == tomllib.loads(text)["user"]["slu_error"] == estimates["user.slu_error", ""]["chance"]
    assert "would overwrite" in run("calibrate", tmp_path, "--out", tmp_path / "study.toml").stderr
