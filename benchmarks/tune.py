"""Search the simulator for a policy's settings: python -m benchmarks.tune tuned|hla|hq|q

The three tabular learners get the same budget and the same objective.
"""

import sys
from functools import cache
from statistics import mean
from typing import Any

import numpy as np

from analysis.experiments.adaptation import AUDIENCES, USERS
from analysis.experiments.papers import RATES
from analysis.experiments.plans import TrainingRun
from analysis.experiments.running import measure
from dm import Learner, make_policy
from dm.chance import pick, stream
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.tuned import Tuned, TunedSettings
from simulator import Scenario, simulate, train

SEED = 1000  # the figures use other seeds
TRIALS = 24
HANDCRAFTED = make_policy("handcrafted")
RULES: dict[str, list[Any]] = {
    "offer_from": [0.3, 0.4, 0.5, 0.6],
    "insist_from": [0.6, 0.75],
    "patience": [2, 3],
    "questions": [("review", "request", "select", "confirm"), ("review", "select", "request", "confirm")],
}
_Q: dict[str, list[Any]] = {
    "alpha": [0.05, 0.1, 0.2, 0.4],
    "gamma": [0.9, 0.95, 1],
    "epsilon": [0.02, 0.05, 0.1, 0.3],
    "half_life": [30, 100, 500],
    "initial": [-5, 0, 5, 10, 14],
}
LEARNERS: dict[str, dict[str, list[Any]]] = {
    "hla": {
        "alpha": [0.03, 0.05, 0.1, 0.2],
        "gamma": [0.9, 0.95, 1],
        "rho": [0.05, 0.1, 0.2, 0.4],
        "trace": [0, 0.3, 0.6],
    },
    "hq": _Q,
    "q": _Q,
}


@cache
def success_with_careless_users(policy: Policy) -> float:
    careless = Scenario(task="staged", users=USERS / "careless.toml")
    return simulate(policy, careless, 800, 0.3, SEED).successes / 800


@cache
def reward_of_rules(settings: TunedSettings) -> float:
    """In staged tasks, over three error rates and the kinds of user that are not held out. Half are attentive.

    Rules are ruled out if they complete over 5 points fewer of careless users' tasks than `handcrafted` does.
    """
    if success_with_careless_users(Tuned(settings)) < success_with_careless_users(HANDCRAFTED) - 0.05:
        return -np.inf
    kinds = [users for users in AUDIENCES if not users.is_held_out]
    runs = [
        TrainingRun("", {}, users.scenario, rate, test=200, seed=SEED, paired=True) for users in kinds for rate in RATES
    ]
    rewards = np.array([measure(Tuned(settings), run)[:, 1].mean() for run in runs]).reshape(len(kinds), -1)
    return float(rewards[0].mean() + rewards[1:].mean()) / 2


def reward_of_learner(name: str, settings: dict[str, Any]) -> float:
    """In the travel domain: the mean of the reward while learning and the reward afterwards."""
    rewards = []
    for error_rate in (0, 0.15):
        learner = make_policy(name, **settings)
        assert isinstance(learner, Learner)
        learner, tally = train(learner, Scenario("travel"), 1000, error_rate, SEED)
        rewards += [tally.reward / 1000, simulate(learner, Scenario("travel"), 300, error_rate, SEED).reward / 300]
    return mean(rewards)


if __name__ == "__main__":
    if (name := sys.argv[1]) == "tuned":  # one threshold at a time, from the present ones
        rules = TunedSettings()
        for key, options in RULES.items():
            scores = {option: reward_of_rules(rules.model_copy(update={key: option})) for option in options}
            rules = rules.model_copy(update={key: max(scores, key=scores.__getitem__)})
            print(key, {option: round(score, 2) for option, score in scores.items()}, flush=True)
        print(rules)
    else:
        rng = stream(SEED, "search")
        trials = [{key: pick(rng, options) for key, options in LEARNERS[name].items()} for _ in range(TRIALS)]
        for score, settings in sorted(
            ((reward_of_learner(name, trial), trial) for trial in trials), key=lambda r: -r[0]
        ):
            print(f"{score:6.2f}  {settings}")
