"""A researcher's own experiment: every policy, with every mix of its settings, at every error rate."""

import math
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from analysis.experiments.papers import METRICS
from analysis.experiments.plans import Chart, Experiment, Series, TrainingRun
from dm.errors import InputError
from dm.files.settings import Chance, Settings, read_toml, validated
from dm.pipeline.policies import for_domain, make_policy
from dm.slots import Ontology
from simulator.noise.channel import Confusions
from simulator.simulation import Level, Scenario

MAX_SERIES, MAX_RUNS = 200, 100_000

Dialogues = Annotated[int, Field(ge=0, le=10**6)]


class Arm(Settings):
    """A policy in a grid, with settings that may be swept."""

    policy: str
    name: str = ""
    settings: dict[str, Any] = Field(default_factory=dict)  # a list is tried value by value

    @property
    def swept(self) -> dict[str, list[Any]]:
        """The settings that are lists, to be tried value by value."""
        return {key: values for key, values in self.settings.items() if isinstance(values, list)}


class Grid(Settings):
    """An experiment file."""

    version: Literal[1] = 1
    title: str = ""
    domain: str = "transit"
    task: Literal["single", "staged"] = "single"
    users: str = ""
    level: Level = "act"
    confusions: Confusions | None = None
    error_rates: Annotated[list[Chance], Field(min_length=1, max_length=20)] = Field(default=[0.3])
    train: Dialogues = 200
    test: Dialogues = 500
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    arms: Annotated[list[Arm], Field(min_length=1)]


def read_grid(path: Path) -> Experiment:
    """Read and check an experiment file."""
    grid, folder = validated(Grid, read_toml(path), path), path.resolve().parent
    _require_sensible(grid, path)
    domain = grid.domain if grid.domain in ("transit", "travel") else str(folder / grid.domain)
    scenario = Scenario(domain, grid.task, folder / grid.users if grid.users else None, grid.level, grid.confusions)
    policies = _policies(grid, path, scenario.load().domain.ontology)
    by_rate = {
        rate: [
            Series(
                label,
                TrainingRun(*policy, scenario, rate, grid.train, grid.test, None, folder, grid.seed),
                grid.repeats,
            )
            for label, policy in policies.items()
        ]
        for rate in grid.error_rates
    }
    everything = [one for series in by_rate.values() for one in series]
    tested = [
        Chart(f"Frozen, {metric}", f"After {grid.train} dialogues", "bars", metric, everything) for metric in METRICS
    ]
    learning = [
        Chart(f"Learning at {100 * rate:g}% errors, {metric}", "While training", "curves", metric, series)
        for rate, series in by_rate.items()
        for metric in METRICS[:2]
    ]
    return Experiment(grid.title or path.stem, [*(tested if grid.test else []), *(learning if grid.train else [])])


def _require_sensible(grid: Grid, path: Path) -> None:
    if not grid.train + grid.test:
        raise InputError(f"{path}: train and test are both 0. Give one of them some dialogues.")
    sizes = [math.prod(map(len, arm.swept.values())) for arm in grid.arms]
    if 0 in sizes:
        raise InputError(f"{path}: arm {sizes.index(0) + 1} sweeps an empty list. Give it a value or more.")
    if sum(sizes) > MAX_SERIES:
        raise InputError(f"{path} compares over {MAX_SERIES} policies and settings. Sweep fewer values.")
    if sum(sizes) * len(grid.error_rates) * grid.repeats > MAX_RUNS:
        raise InputError(f"{path} makes over {MAX_RUNS:,} runs. Sweep fewer values, or lower repeats.")


def _policies(grid: Grid, path: Path, ontology: Ontology) -> dict[str, tuple[str, dict[str, Any]]]:
    """By label: each policy with each mix of its settings, tried once so that no run fails on them."""
    policies = {}
    for number, arm in enumerate(grid.arms, start=1):
        for values in product(*arm.swept.values()):
            chosen = dict(zip(arm.swept, values, strict=True))
            label = ", ".join([arm.name or arm.policy, *(f"{key} = {value}" for key, value in chosen.items())])
            try:
                for_domain(make_policy(arm.policy, path.resolve().parent, **arm.settings | chosen), ontology)
            except InputError as error:
                raise InputError(f"{path}: arm {number}: {error}") from None
            if label in policies:
                raise InputError(f"{path}: two arms are called {label!r}. Give each a name of its own.")
            policies[label] = arm.policy, arm.settings | chosen
    return policies
