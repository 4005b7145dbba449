import tomllib
from dataclasses import replace

import pytest
import tomli_w
from conftest import run, run_json
from test_rehearsal import condition, rehearse, table_study

from analysis.calibration.evidence import EvidenceReader
from analysis.calibration.fitting import fit_users
from dm import make_policy
from dm.chance import stream
from simulator import Scenario
from simulator.simulation import Player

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
    settings = Scenario(str(tmp_path / "restaurants"), users=tmp_path / "fitted.toml").load().metadata.user
    assert settings.slu_error == tomllib.loads(text)["user"]["slu_error"] == estimates["user.slu_error", ""]["chance"]
    assert "would overwrite" in run("calibrate", tmp_path, "--out", tmp_path / "study.toml").stderr


def fitted_to(tmp_path, text, workers, tasks):
    """A fit to act-level dialogues, in which each worker is of one kind throughout."""
    (tmp_path / "known.toml").write_text(text)
    known, rng = Scenario(task="staged", users=tmp_path / "known.toml").load(), stream(1, "test")
    played = []
    for worker in range(workers):
        player = Player(replace(known, metadata=known.metadata.draw_kind(rng)), worker)
        setup = known.setup(make_policy("tuned" if worker % 2 else "gpsarsa"), 0.35)
        played += [(str(worker), player.play(known.draw_task(rng), setup)) for _ in range(tasks)]
    return fit_users(Scenario(task="staged").load(), played, simulated=True)


@pytest.mark.parametrize(
    "lapses",
    [
        {"accept_wrong": 0.4, "let_pass": 0.3, "leave_early": 0.1, "answer_other": 0.2},
        {"accept_wrong": 0, "let_pass": 0, "leave_early": 0, "answer_other": 0},
    ],
)
def test_calibrate_recovers_each_lapse_and_sees_one_kind_of_user(tmp_path, lapses):
    fitted = fitted_to(tmp_path, tomli_w.dumps({"user": lapses}), 80, 4)
    assert fitted.metadata.user.model_dump(include=set(lapses)) == pytest.approx(lapses, abs=0.06)
    assert fitted.kinds == {}


def test_what_a_dialogue_shows_does_not_depend_on_those_read_before():
    simulation, rng = Scenario(task="staged").load(), stream(1, "test")
    player, setup = Player(simulation, 1), simulation.setup(make_policy("handcrafted"), 0.4)
    reader = EvidenceReader(simulation)
    for _ in range(40):
        dialogue = player.play(simulation.draw_task(rng), setup)
        assert list(reader.observations(dialogue)) == list(EvidenceReader(simulation).observations(dialogue))


def test_calibrate_finds_a_mixture_and_writes_it_as_one(tmp_path):
    careless = "[kinds.b]\nchance = 0.35\nuser = { accept_wrong = 0.8, let_pass = 0.5 }"
    fitted = fitted_to(tmp_path, f"[kinds.a]\nchance = 0.65\n{careless}", 80, 4)
    (tmp_path / "fitted.toml").write_text(fitted.as_toml())
    kinds = Scenario(task="staged", users=tmp_path / "fitted.toml").load().metadata.kinds.values()
    found = [(kind.chance, kind.user.accept_wrong, kind.user.let_pass) for kind in kinds]
    assert found == [pytest.approx(truth, abs=0.12) for truth in [(0.65, 0, 0), (0.35, 0.8, 0.5)]]
