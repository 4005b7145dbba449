"""Every policy against the simulated user, as a Markdown table: python benchmarks/policies.py"""

from dm import Learner, make_policy
from simulator import experiment, simulate, train

ERROR_RATES = (0.15, 0.3, 0.5)
DIALOGUES = 2000
TRAINING_DIALOGUES = 50


def cell(name: str, task: str, error_rate: float) -> str:
    policy = make_policy(name)
    if isinstance(policy, Learner):
        policy, _ = train(policy, *experiment(task, TRAINING_DIALOGUES, seed=2), error_rate, seed=2)
    result = simulate(policy, *experiment(task, DIALOGUES, seed=1), error_rate, seed=1).as_json()
    return f"{100 * result['success']:.1f} / {result['reward']:.1f}"


if __name__ == "__main__":
    for task in ("single", "staged"):
        for name in ("handcrafted", "random", "tuned", "gpsarsa-thesis", "gpsarsa"):
            print(f"| {task} | `{name}` | {' | '.join(cell(name, task, rate) for rate in ERROR_RATES)} |")
