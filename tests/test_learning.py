"""GP-Sarsa: the posterior, the learner's settings, and what it gains."""

import tracemalloc
from itertools import accumulate

import numpy as np
import pytest
from conftest import run, run_json
from scipy.linalg import block_diag

from dm import Belief, GPSarsa, Item, make_policy
from dm.chance import stream
from dm.pipeline.policies import load_learner
from dm.pipeline.policies.learner import Episode
from dm.pipeline.state import State
from dm.pipeline.system import respond_to_acts
from dm.turn import Turn
from simulator import Scenario, simulate, train
from simulator.dialogue.loop import end_stage
from simulator.dialogue.record import Dialogue
from simulator.dialogue.rewards import episode_of, episodes_of
from simulator.simulation import Player

SINGLE = Scenario()


def dense_posterior(episodes, point, actions, kernel, gamma, sigma, sigma_k):
    """Equations 3.44 to 3.50 with every point in the dictionary, and noise of covariance sigma^2 H H^T."""

    def k(x, a, y, b):
        gaussian = 16 * np.exp(-((x[:, None] - y) ** 2).sum(axis=2) / (2 * sigma_k**2))
        return gaussian * (a[:, None] == b) if kernel == "product" else gaussian + (a[:, None] == b)

    x, a, r = map(np.concatenate, zip(*episodes, strict=True))
    h = block_diag(*(np.eye(len(e[1])) - gamma * np.eye(len(e[1]), k=1) for e in episodes))
    probe = np.tile(point, (actions, 1)), np.arange(actions)
    cross = h @ k(x, a, *probe)
    solved = np.linalg.solve(h @ k(x, a, x, a) @ h.T + sigma**2 * h @ h.T, cross)
    return solved.T @ r, np.diag(k(*probe, *probe) - cross.T @ solved)


def random_episodes(rng, count, features, actions):
    lengths = rng.integers(1, 6, size=count)
    return [(rng.random((n, features)), rng.integers(actions, size=n), rng.normal(size=n)) for n in lengths]


@pytest.mark.parametrize("kernel", ["product", "sum"])
def test_gpsarsa_agrees_with_the_dense_posterior(kernel):
    rng, settings = np.random.default_rng(0), {"kernel": kernel, "gamma": 0.9, "sigma": 2.0, "sigma_k": 0.7}
    episodes = random_episodes(rng, 30, 16, 5)
    episodes += episodes[:3]
    q, learner = GPSarsa(actions=5, nu=0, p=4, **settings), make_policy("gpsarsa-thesis", nu=0, **settings)
    for episode in episodes:
        q.learn(*episode)
        learner = learner.after(Episode(*(part.tolist() for part in episode)))
    for point in (rng.random(16), episodes[0][0][0]):
        expected = np.array(dense_posterior(episodes, point, 5, **settings))
        assert np.array(q.predict(point)) == pytest.approx(expected, abs=1e-6)
        assert np.array(learner.q.predict(point)) == pytest.approx(expected, abs=1e-6)


def test_the_sparse_posterior_is_that_of_equations_3_44_to_3_46():
    rng, q = np.random.default_rng(1), GPSarsa(actions=1, gamma=0.8, sigma=1.5, nu=0.5, sigma_k=0.6)
    episodes = random_episodes(rng, 40, 2, 1)
    for episode in episodes:
        q.learn(*episode)

    def k(x, y):
        return 16 * np.exp(-((np.array(x)[:, None] - y) ** 2).sum(axis=2) / (2 * 0.6**2))

    x, _, r = map(np.concatenate, zip(*episodes, strict=True))
    kept, a = [], np.zeros((len(x), q.dictionary_size))
    for t, point in enumerate(x):  # each point is projected on the dictionary as it stood then
        weights = np.linalg.solve(k(kept, kept), k(kept, [point]))[:, 0] if kept else np.empty(0)
        if not kept or 16 - weights @ k(kept, [point])[:, 0] > 0.5:
            kept.append(point)
            weights = np.eye(len(kept))[-1]
        a[t, : len(weights)] = weights
    h = block_diag(*(np.eye(len(e[1])) - 0.8 * np.eye(len(e[1]), k=1) for e in episodes))
    solved = np.linalg.solve(h @ a @ k(kept, kept) @ a.T @ h.T + 1.5**2 * h @ h.T, h @ a)
    near = k(kept, [[0.3, 0.6]])[:, 0]
    assert len(kept) == q.dictionary_size < len(x) / 4
    assert np.ravel(q.predict([0.3, 0.6])) == pytest.approx(
        [near @ solved.T @ r, 16 - near @ (h @ a).T @ solved @ near], abs=1e-6
    )


def test_it_stays_accurate_over_50_000_episodes_of_repeated_points():
    rng, q = np.random.default_rng(2), GPSarsa(actions=1, sigma=2, sigma_k=1)
    points, which = rng.random((4, 6)), rng.integers(4, size=50_000)
    rewards = which + rng.normal(size=len(which))
    for at, reward in zip(which.tolist(), rewards.tolist(), strict=True):
        q.observe(points[at], 0, reward)
    gram, counts = 16 * np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 2), np.bincount(which)
    gain = gram @ np.linalg.inv(gram + np.diag(4 / counts))
    expected = np.array([gain @ (np.bincount(which, rewards) / counts), np.diag(gram - gain @ gram)]).T
    assert np.array([np.ravel(q.predict(point)) for point in points]) == pytest.approx(expected, abs=1e-6)


def test_learning_goes_on_past_the_dictionary_cap():
    q, rng = GPSarsa(actions=2, sigma=1, sigma_k=0.5, max_points=8), np.random.default_rng(0)
    for _ in range(400):
        q.learn(rng.random((1, 1)), [1], [10])
    assert q.dictionary_size == 4
    assert q.predict([0.5])[0] == pytest.approx([0, 10], abs=0.5)


def fond_of_offers(**settings):
    """A thesis learner that prefers to offer, even with nothing heard."""
    learner = make_policy("gpsarsa-thesis", **settings)
    for action, reward in [(4, 20), (3, 10), (0, 0), (1, 0), (2, 0)] * 30:
        learner = learner.after(Episode([[0.0] * 12 + [1.0] * 4], [action], [reward]))
    return learner


def decisions(learner, count=1, explore=True):
    ontology, rng = SINGLE.load().domain.ontology, stream(0, "test")
    return [learner.decide(Belief(), ontology, rng, explore) for _ in range(count)]


def test_the_three_back_offs():
    (repeat,), (nbest,), (artificial,) = (
        decisions(fond_of_offers(backoff=name)) for name in ("repeat", "nbest", "artificial")
    )
    assert (repeat.acts, [step.action for step in repeat.steps]) == ([Item("not_understood")], [4])
    assert (nbest.acts[0].act, [step.action for step in nbest.steps]) == ("request", [3])
    assert artificial.acts[0].act == "request"
    assert [step[1:] for step in artificial.steps] == [(4, 1)] * 10 + [(3, 0)]
    assert len(artificial.steps[0].features) == 16


@pytest.mark.parametrize(
    ("settings", "explore", "share"),
    [
        ({}, True, 0),
        ({"variance_scale": 20}, True, 0.38),
        ({"variance_scale": 20}, False, 0),
        ({"exploration": "epsilon", "epsilon": 0.4}, True, 0.2),
    ],
)
def test_exploration(settings, explore, share):
    made = decisions(fond_of_offers(backoff="nbest", **settings), 400, explore)
    assert np.mean([decision.steps[0].action != 3 for decision in made]) == pytest.approx(share, abs=0.06)


def test_optimal_targeted_training_ends_the_episode_at_the_first_offer():
    simulation, rng = Scenario(task="staged").load(), stream(0, "test")

    def rewards(training):
        setup = simulation.setup(make_policy("gpsarsa", training=training), 0)
        dialogue = Dialogue(simulation.draw_task(stream(0, "task")))
        state, wanted = State(dialogue.task.now), dialogue.stage.goal
        for goal in (wanted | {"to": "Narnia"}, wanted):
            dialogue.turns.append(turn := Turn(1, parse=[Item("inform", *pair) for pair in goal.items()]))
            respond_to_acts(turn, state, setup.manager, setup.channel, rng, rng)
        outcome = end_stage(dialogue, simulation.domain, "found")
        assert outcome.success
        return episode_of(dialogue, outcome, simulation.domain, simulation.metadata).rewards

    assert (rewards("usable"), rewards("optimal")) == ([-1, 19], [-1])


def test_the_settings_are_open_to_train_and_kept_in_the_file(tmp_path):
    saved, settings = tmp_path / "policy.npz", ["--set=acts=17", "--set=kernel=sum", "--set=backoff=repeat"]
    assert run_json("train", "--policy=gpsarsa-thesis", *settings, "--dialogues=10", "--out", saved)["dialogues"] == 10
    learner = make_policy(str(saved))
    assert (learner.q.actions, learner.q.kernel, learner.settings.backoff) == (17, "sum", "repeat")
    assert np.load(saved, allow_pickle=False)["episodes"] > 5
    saved.write_bytes(make_policy("gpsarsa-thesis").after(Episode([[0.5]], [0], [1])).to_bytes())
    assert "points should be 1 x 16 finite numbers" in run("simulate", "--policy", saved).stderr
    saved.write_bytes(saved.read_bytes()[:-200])
    assert "not a crowdstage policy, or damaged" in run("simulate", "--policy", saved).stderr


def test_our_learner_halves_the_failures_and_needs_half_the_dialogues():
    def after(dialogues, name, **settings):
        untrained = make_policy(name, **settings)
        before = untrained.to_bytes()
        trained, _ = train(untrained, SINGLE, dialogues, 0.5, 11)
        assert untrained.to_bytes() == before
        assert load_learner(trained.to_bytes(), "memory").to_bytes() == trained.to_bytes()
        return simulate(trained, SINGLE, 200, 0.5, 12)

    thesis, ours, from_nothing = after(200, "gpsarsa-thesis"), after(50, "gpsarsa"), after(100, "gpsarsa", prior="none")
    assert 200 - ours.successes < (200 - thesis.successes) / 2
    assert (
        min(ours.reward, from_nothing.reward, simulate(make_policy("tuned"), SINGLE, 200, 0.5, 12).reward)
        > thesis.reward
    )


def test_live_data_overrules_the_prior(tmp_path):
    (tmp_path / "users.toml").write_text("[user]\npatience = {1 = 0.4, 2 = 0.6}\nhang_up = 0.8")
    impatient = Scenario(users=tmp_path / "users.toml")
    trained, _ = train(make_policy("gpsarsa"), impatient, 400, 0.5)
    learnt, tuned = (simulate(policy, impatient, 400, 0.5, 2) for policy in (trained, make_policy("tuned")))
    assert learnt.reward / 400 > tuned.reward / 400 + 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate --policy handcraftd", "Did you mean 'handcrafted'?"),
        ("simulate --policy missing.npz", "no such policy file"),
        ("simulate --error-rate 15", "Write 15% as 0.15"),
        ("simulate --domain hotels", "hotels has no domain.toml"),
        ("train --policy random --out p.npz", "does not learn"),
        ("train --set kernal=sum --out p.npz", "kernal is not a key. Did you mean 'kernel'?"),
        ("train --set acts=17 --out p.npz", 'acts = 17 needs features = "thesis"'),
        ("simulate --policy handcrafted --set p=1", "handcrafted has no settings"),
        ("simulate --policy tuned --set offer_from=50", "offer_from cannot be 50"),
    ],
)
def test_bad_options_are_explained(arguments, message):
    result = run(*arguments.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("name", ["gpsarsa", "q"])
def test_one_more_version_of_a_learner_costs_little_however_much_it_knows(name):
    simulation, learner = SINGLE.load(), train(make_policy(name), SINGLE, 150, 0.4)[0]
    setup, task = simulation.setup(learner, 0.4, explore=True), simulation.draw_task(stream(1, "task"))
    (episode,) = episodes_of(Player(simulation, 1).play(task, setup), simulation.domain, simulation.metadata)
    saved = learner.to_bytes()
    tracemalloc.start()
    first = load_learner(saved, "saved")
    whole = tracemalloc.get_traced_memory()[0]
    versions = list(accumulate([episode] * 20, type(first).after, initial=first))
    added = tracemalloc.get_traced_memory()[0] - whole
    tracemalloc.stop()
    assert added / len(versions) < whole / {"gpsarsa": 5, "q": 50}[name]
