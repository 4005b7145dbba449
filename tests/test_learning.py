import numpy as np
import pytest
from conftest import run, run_json
from scipy.linalg import block_diag

from dm import GPSarsa, make_policy
from dm.policies import load_learner
from simulator import Scenario, simulate, train


@pytest.mark.parametrize("kernel", ["product", "sum"])
def test_gpsarsa_agrees_with_the_dense_posterior(kernel):
    rng, gamma, sigma = np.random.default_rng(0), 0.9, 2.0
    q = GPSarsa(actions=3, gamma=gamma, sigma=sigma, nu=0, p=4, sigma_k=0.7, kernel=kernel)
    episodes = [(rng.random((n, 4)), rng.integers(3, size=n), rng.normal(size=n)) for n in rng.integers(1, 6, size=15)]
    for episode in [*episodes, episodes[0]]:
        q.learn(*episode)

    def k(x, a, y, b):
        gaussian = 16 * np.exp(-((x[:, None] - y) ** 2).sum(axis=2) / (2 * 0.7**2))
        return gaussian * (a[:, None] == b) if kernel == "product" else gaussian + (a[:, None] == b)

    x, a, r = map(np.concatenate, zip(*episodes, episodes[0], strict=True))
    h = block_diag(*(np.eye(len(e[1])) - gamma * np.eye(len(e[1]), k=1) for e in [*episodes, episodes[0]]))
    point = rng.random(4)
    probe = np.tile(point, (3, 1)), np.arange(3)
    cross = h @ k(x, a, *probe)
    solved = np.linalg.solve(h @ k(x, a, x, a) @ h.T + sigma**2 * h @ h.T, cross)
    mean, variance = q.predict(point)
    assert mean == pytest.approx(solved.T @ r, abs=1e-6)
    assert variance == pytest.approx(np.diag(k(*probe, *probe) - cross.T @ solved), abs=1e-6)


def test_learning_goes_on_past_the_dictionary_cap():
    q, rng = GPSarsa(actions=2, sigma=1, sigma_k=0.5, max_points=8), np.random.default_rng(0)
    for _ in range(400):
        q.learn(rng.random((1, 1)), [1], [10])
    assert q.dictionary_size == 4
    assert q.predict([0.5])[0] == pytest.approx([0, 10], abs=0.5)


@pytest.mark.parametrize("name", ["gpsarsa", "gpsarsa-thesis"])
def test_training_beats_the_rules_and_leaves_the_old_version_alone(name):
    def reward(policy):
        return simulate(policy, Scenario(task="staged"), 200, 0.3, 9).as_json()["reward"]

    untrained = make_policy(name, prior="none")
    before = untrained.to_bytes()
    trained, _ = train(untrained, Scenario(task="staged"), 150, 0.3, 1)
    assert reward(trained) > reward(make_policy("handcrafted")) + 10
    assert untrained.to_bytes() == before
    assert reward(load_learner(trained.to_bytes(), "memory")) == reward(trained)


def test_a_trained_policy_is_saved_without_pickles_and_can_be_simulated(tmp_path):
    saved = tmp_path / "policy.npz"
    assert run_json("train", "--dialogues", 40, "--error-rate", 0.3, "--out", saved)["dialogues"] == 40
    assert np.load(saved, allow_pickle=False)["episodes"] > 30
    assert run_json("simulate", "--policy", saved, "--dialogues", 100, "--error-rate", 0.15)["success"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate --policy handcraftd", "Did you mean 'handcrafted'?"),
        ("simulate --policy missing.npz", "no such policy file"),
        ("simulate --error-rate 15", "Write 15% as 0.15"),
        ("train --policy random --out p.npz", "does not learn"),
    ],
)
def test_bad_options_are_explained(arguments, message):
    result = run(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
