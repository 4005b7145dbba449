"""How fast a learner comes to suit each of ten kinds of user."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from analysis.experiments.plans import Chart, Experiment, Series, TrainingRun
from simulator.simulation import Scenario

HERE = Path(__file__).parent
USERS = HERE / "users"
CHECKPOINTS = (0, 10, 30, 100)  # dialogues learnt from
REPEATS, TEST = 8, 150


class Audience(NamedTuple):
    """Users of one kind, in staged tasks at one error rate."""

    name: str  # of their file in `USERS`
    error_rate: float
    is_held_out: bool = False  # no policy was run on them until every setting had been chosen
    domain: str = "transit"

    @property
    def scenario(self) -> Scenario:
        """Their simulation."""
        return Scenario(self.domain, "staged", USERS / f"{self.name}.toml")

    def series(self, label: str, policy: str, settings: Mapping[str, Any], train: int) -> Series:
        """Train a policy on them for so many dialogues, then freeze it and test it on others of them."""
        run = TrainingRun(policy, settings, self.scenario, self.error_rate, train, TEST, folder=HERE, paired=True)
        return Series(label, run, REPEATS)


AUDIENCES = (
    *(Audience(name, 0.3) for name in ("attentive", "careless", "impatient", "terse", "inattentive")),
    Audience("hurried", 0.4, is_held_out=True),
    Audience("distracted", 0.25, is_held_out=True),
    Audience("trusting", 0.2, is_held_out=True),
    Audience("crowd", 0.35, is_held_out=True),
    Audience("travellers", 0.3, is_held_out=True, domain="travel"),
)
LEARNERS = {"gpsarsa": "gpsarsa", "gpsarsa of 0.1.0": "gpsarsa-0.1.0.npz", "gpsarsa-thesis": "gpsarsa-thesis"}


def adaptation() -> Experiment:
    """Learning curves for each kind of user, from policies that are frozen and tested as they learn."""
    charts = [
        Chart(
            f"{users.name.capitalize()} users",
            f"Staged {users.domain} tasks at {users.error_rate:.0%} errors{', held out' if users.is_held_out else ''}",
            "checkpoints",
            "reward",
            [users.series(label, policy, {}, train) for label, policy in LEARNERS.items() for train in CHECKPOINTS],
        )
        for users in AUDIENCES
    ]
    return Experiment("Adapting to ten kinds of user", charts)
