"""The experiments of the thesis and of the learning-automata paper."""

from typing import Any

from analysis.experiments.plans import Chart, Experiment, Metric, Series, TrainingRun
from simulator.simulation import Scenario

RATES = (0.15, 0.3, 0.5)
CURVE_REPEATS, COMPARISON_REPEATS = 20, 3  # sections 4.5.1 and 4.5.2
METRICS: tuple[Metric, ...] = ("success", "reward", "turns")
KERNELS: dict[str, dict[str, Any]] = {
    "S1: product": {},
    "S2: sum": {"kernel": "sum"},
    "S3: sum, variance scale 3": {"kernel": "sum", "variance_scale": 3},
}


def thesis() -> Experiment:
    """Figures 4.2 to 4.12 and 4.17 of the thesis."""

    def curve(label: str, error_rate: float, train: int, **settings: Any) -> Series:
        return Series(label, TrainingRun("gpsarsa-thesis", settings, error_rate=error_rate, train=train), CURVE_REPEATS)

    def bars(label: str, policy: str, train: int = 0, **settings: Any) -> list[Series]:
        runs = (
            TrainingRun(policy, settings, error_rate=rate, train=train, test=1000, train_error_rate=0.3)
            for rate in RATES
        )
        return [Series(label, run, COMPARISON_REPEATS) for run in runs]

    optimal = [curve(f"{rate:.0%} errors", rate, 600, training="optimal") for rate in RATES]
    usable = [curve(f"{rate:.0%} errors", rate, 600) for rate in RATES]
    handcrafted = bars("handcrafted", "handcrafted")
    five = [*bars("GP-Sarsa after 50 dialogues", "gpsarsa-thesis", 50), *handcrafted, *bars("random", "random")]
    seventeen = [
        *bars("GP-Sarsa after 50 dialogues", "gpsarsa-thesis", 50, acts=17),
        *handcrafted,
        *bars("random", "random", acts=17),
        *bars("GP-Sarsa after 500", "gpsarsa-thesis", 500, acts=17),
    ]
    backoffs = [curve(name, 0.3, 300, backoff=name) for name in ("artificial", "nbest", "repeat")]
    kernels = [
        Chart(
            f"Figure {number}",
            f"Kernels and variance scales, with {acts} acts at {rate:.0%} errors",
            "curves",
            "reward",
            [curve(label, rate, 300, acts=acts, **settings) for label, settings in KERNELS.items()],
        )
        for number, rate, acts in (("4.10", 0.15, 5), ("4.11", 0.3, 5), ("4.12", 0.3, 17))
    ]
    return Experiment(
        "The thesis's experiments",
        [
            Chart("Figure 4.2", "Optimal-targeted training", "curves", "success", optimal),
            *(
                Chart(f"Figure 4.{n}", "Usable-targeted training", "curves", m, usable)
                for n, m in enumerate(METRICS, 3)
            ),
            *(
                Chart(f"Figure 4.{n}", "Trained at 30% errors, then frozen", "bars", m, five)
                for n, m in enumerate(METRICS, 6)
            ),
            Chart("Figure 4.9", "The same with 17 acts", "bars", "success", seventeen),
            *kernels,
            Chart("Figure 4.17", "The three back-offs, at 30% errors", "curves", "reward", backoffs),
        ],
    )


def automata() -> Experiment:
    """Figures 5 and 6 of the learning-automata paper."""

    def curve(label: str, policy: str, **settings: Any) -> Series:
        return Series(label, TrainingRun(policy, settings, Scenario("travel"), train=2000), 10)

    rates = [curve(f"alpha = {alpha}", "hla", scheme="linear", alpha=alpha) for alpha in (0.01, 0.05, 0.1, 0.3)]
    learners = [
        curve("hla (pursuit)", "hla"),
        curve("hla (reward-inaction)", "hla", scheme="linear", alpha=0.05),
        *(curve(name, name) for name in ("hq", "q", "gpsarsa", "tuned")),
    ]
    return Experiment(
        "The learning-automata paper's experiments",
        [
            Chart("Figure 5", "Reward-inaction at several learning rates, with no noise", "curves", "reward", rates),
            Chart("Figure 6", "The learners side by side, with no noise", "curves", "reward", learners),
        ],
    )
