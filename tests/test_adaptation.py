"""`gpsarsa` starts safe, works out what kind of user it is meeting, and a study keeps the policy that it began with."""

import csv
import io

import numpy as np
import pytest
from conftest import run, run_json
from test_rehearsal import condition, rehearse
from test_release import RELEASED, released  # noqa: F401

from analysis import Log
from analysis.experiments.adaptation import AUDIENCES, USERS
from analysis.log.learners import LearnerHistory
from dm import InputError, make_policy
from dm.files.archives import pack
from dm.pipeline.policies import load_learner
from dm.pipeline.policies.tuned import Tuned
from simulator import Scenario, simulate, train


def users(name):
    return Scenario(task="staged", users=USERS / f"{name}.toml")


def measured(policy, name, dialogues=200):
    return simulate(policy, users(name), dialogues, 0.3, seed=2).as_json()


def test_untrained_policies_do_not_lose_users_who_accept_wrong_offers():
    rules = measured(make_policy("handcrafted"), "careless")["success"]
    assert measured(make_policy("gpsarsa"), "careless")["success"] > rules - 0.08
    assert measured(make_policy("tuned"), "careless")["success"] > rules - 0.08
    assert measured(make_policy(str(RELEASED / "gpsarsa.npz")), "careless")["success"] < rules - 0.25


@pytest.mark.parametrize(("name", "gain"), [("attentive", 0.7), ("careless", 1), ("impatient", 1)])
def test_thirty_dialogues_suit_the_learner_to_its_users(name, gain):
    untrained = make_policy("gpsarsa")
    trained, _ = train(untrained, users(name), 30, 0.3)
    assert measured(trained, name, 300)["reward"] > measured(untrained, name, 300)["reward"] + gain


def test_a_saved_learner_goes_on_learning_exactly_as_it_would_have():
    first, _ = train(make_policy("gpsarsa"), users("careless"), 5, 0.3)
    reloaded = load_learner(first.to_bytes(), "memory")
    one, other = (train(learner, users("careless"), 5, 0.3, seed=2)[0] for learner in (first, reloaded))
    assert one.to_bytes() == other.to_bytes() != first.to_bytes()


def test_a_released_learner_keeps_its_prior_when_it_is_trained_and_saved_again():
    old = make_policy(str(RELEASED / "gpsarsa.npz"))
    saved = load_learner(train(old, users("careless"), 5, 0.3)[0].to_bytes(), "memory")
    assert (saved.population, saved.tracker, saved.rules) == (None, "bayes", old.rules)
    assert np.array_equal(saved.prior.weights, old.prior.weights)


@pytest.mark.parametrize("name", ["log_weights", "population.endings", "population.loadings"])
def test_a_policy_file_with_a_misshapen_population_is_refused(name):
    arrays = dict(np.load(io.BytesIO(make_policy("gpsarsa").to_bytes())))
    with pytest.raises(InputError, match="this policy is damaged"):
        load_learner(pack("policy", 2, arrays | {name: arrays[name][1:]}), "memory")


@pytest.mark.usefixtures("released")
def test_a_released_study_keeps_its_thresholds_in_its_log_and_its_rehearsals(tmp_path):
    def thresholds(rehearsal):
        with Log.for_reading(tmp_path / "trips", rehearsal) as log:
            history, conditions = LearnerHistory(log), log.conditions()
            rules, learner = (history.policy(conditions[name], 0) for name in ("baseline", "learner"))
            return rules.settings.offer_from, rules.tracker, learner.population

    assert thresholds(False) == thresholds(True) == (0.15, "bayes", None)
    rehearse("trips", "--workers", 1, "--tasks", 1)
    assert thresholds(False) == thresholds(True) == (0.15, "bayes", None)


def test_a_rehearsal_with_careless_users_is_reported_in_plain_words(tmp_path):
    conditions = condition("rules", "tuned", 0.3) + condition("learner", "gpsarsa", 0.3, "true")
    (tmp_path / "study.toml").write_text(f'domain = "travel"\n{conditions}')
    rehearse(tmp_path, "--workers", 10, "--tasks", 4, "--users", USERS / "trusting.toml")
    with Log.for_reading(tmp_path) as log:
        assert log.setting("thresholds of rules") == Tuned().settings.model_dump(mode="json")
        wrong = log.value("select count(*) from stages where ending = 'found' and not success and stage != 2")

    rules, learner = run_json("report", tmp_path, "--simulations", 10)["conditions"]
    assert rules["wrong_results"]["accepted"] + learner["wrong_results"]["accepted"] == wrong > 10
    assert rules["policy_change"] is None
    offers = next(share for share in learner["policy_change"]["shares"] if share["choice"] == "offer")
    assert offers["after"] < offers["before"] - 0.05
    text = " ".join(run("report", tmp_path, "--simulations", 10).stdout.split())
    assert f"accepted a wrong result in {wrong} of 80 stages with a goal" in text
    assert f"makes an offer in {offers['after']:.0%} of turns, down from {offers['before']:.0%}" in text


def test_the_experiment_draws_a_curve_for_each_kind_of_user(tmp_path):
    options = ("--repeats", 1, "--dialogues", 2, "--processes", 1)
    assert run("experiment", "adaptation", *options, "--out", tmp_path).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    points = {(row["figure"], row["series"], row["dialogues"]) for row in rows}
    assert len(points) == len(rows) == len(AUDIENCES) * 3 * 2
    assert (tmp_path / "results.html").read_text().count("<svg") == len(AUDIENCES)
