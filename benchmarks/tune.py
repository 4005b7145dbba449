"""Search the simulator for the thresholds of the `tuned` policy: python benchmarks/tune.py"""

from itertools import combinations_with_replacement, product
from statistics import mean

from dm.policies.tuned import Tuned
from simulator.runs import experiment, simulate

THRESHOLDS = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5)
SEED = 1000


def reward(policy: Tuned) -> float:
    return mean(
        simulate(policy, *experiment(task, 600, SEED), error_rate, SEED).reward / 600
        for task, error_rate in product(("single", "staged"), (0.15, 0.3, 0.5))
    )


if __name__ == "__main__":
    policies = [Tuned(*pair) for pair in combinations_with_replacement(THRESHOLDS, 2)]
    for score, policy in sorted(((reward(policy), policy) for policy in policies), key=lambda row: -row[0]):
        print(f"{score:6.2f}  {policy}")
