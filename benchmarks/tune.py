"""Search the simulator for a policy's settings: python -m benchmarks.tune tuned|hla|hq|q

The three tabular learners get the same budget and the same objective.
"""

import sys
from dataclasses import replace
from itertools import product
from statistics import mean
from typing import Any

from dm import Learner, make_policy
from dm.chance import pick, stream
from dm.pipeline.policies.tuned import Tuned
from simulator import Scenario, simulate, train

SEED = 1000  # the figures use other seeds
TRIALS = 24
RULES: dict[str, list[Any]] = {
    "offer_from": [0, 0.05, 0.15, 0.25, 0.35],
    "insist_from": [0.4, 0.5, 0.6, 0.75],
    "patience": [2, 3, 4],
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


def reward_of_rules(policy: Tuned) -> float:
    """For each goal, over both kinds of task and three error rates."""
    cases = product(((Scenario(), 1), (Scenario(task="staged"), 2)), (0.15, 0.3, 0.5))
    return mean(simulate(policy, scenario, 1500, rate, SEED).reward / 1500 / goals for (scenario, goals), rate in cases)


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
        policy = Tuned()
        for key, options in RULES.items():
            scores = {option: reward_of_rules(replace(policy, **{key: option})) for option in options}
            policy = replace(policy, **{key: max(scores, key=scores.__getitem__)})
            print(key, {option: round(score, 2) for option, score in scores.items()}, flush=True)
        print(policy)
    else:
        rng = stream(SEED, "search")
        trials = [{key: pick(rng, options) for key, options in LEARNERS[name].items()} for _ in range(TRIALS)]
        for score, settings in sorted(
            ((reward_of_learner(name, trial), trial) for trial in trials), key=lambda r: -r[0]
        ):
            print(f"{score:6.2f}  {settings}")
