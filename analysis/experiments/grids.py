"""A researcher's own experiment: every policy, with every mix of its settings, at every error rate."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from analysis.experiments.papers import METRICS
from analysis.experiments.plans import Figure, Plan, Run, Series
from dm.errors import InputError
from dm.files.settings import Chance, Settings, read_toml, validated
from dm.policies import for_domain, make_policy
from simulator.noise import Confusions
from simulator.simulation import Level, Scenario

MAX_RUNS = 100_000

Dialogues = Annotated[int, Field(ge=0, le=10**6)]


class Arm(Settings):
    policy: str
    name: str = ""
    settings: dict[str, Any] = Field(default_factory=dict)  # a list is tried value by value


class Grid(Settings):
    version: Literal[1] = 1
    title: str = ""
    domain: str = "transit"
    task: Literal["single", "staged"] = "single"
    users: str = ""
    level: Level = "act"
    confusions: Confusions | None = None
    error_rates: Annotated[list[Chance], Field(min_length=1)] = Field(default=[0.3])
    train: Dialogues = 200
    test: Dialogues = 500
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    seed: Annotated[int, Field(ge=0)] = 1
    arms: Annotated[list[Arm], Field(min_length=1)]


def read_grid(path: Path) -> Plan:
    grid, folder = validated(Grid, read_toml(path), path), path.resolve().parent
    domain = grid.domain if grid.domain in ("transit", "travel") else str(folder / grid.domain)
    scenario = Scenario(domain, grid.task, folder / grid.users if grid.users else None, grid.level, grid.confusions)
    ontology, by_rate = scenario.load().domain.ontology, {rate: list[Series]() for rate in grid.error_rates}
    if not grid.train + grid.test:
        raise InputError(f"{path}: train and test are both 0. Give one of them some dialogues.")
    labels = set()
    for number, arm in enumerate(grid.arms, start=1):
        swept = {key: values for key, values in arm.settings.items() if isinstance(values, list)}
        for values in product(*swept.values()):
            chosen = dict(zip(swept, values, strict=True))
            label = ", ".join([arm.name or arm.policy, *(f"{key} = {value}" for key, value in chosen.items())])
            try:
                for_domain(make_policy(arm.policy, folder, **arm.settings | chosen), ontology)
            except InputError as error:
                raise InputError(f"{path}: arm {number}: {error}") from None
            if label in labels:
                raise InputError(f"{path}: two arms are called {label!r}. Give each a name of its own.")
            labels.add(label)
            if len(labels) * len(by_rate) * grid.repeats > MAX_RUNS:
                raise InputError(f"{path} makes over {MAX_RUNS:,} runs. Sweep fewer values, or lower repeats.")
            for rate, series in by_rate.items():
                run = Run(
                    arm.policy, arm.settings | chosen, scenario, rate, grid.train, grid.test, None, folder, grid.seed
                )
                series.append(Series(label, run, grid.repeats))
        if [] in swept.values():
            raise InputError(f"{path}: arm {number} sweeps an empty list. Give it a value or more.")

    everything = [one for series in by_rate.values() for one in series]
    tested = [
        Figure(f"Frozen, {metric}", f"After {grid.train} dialogues", "bars", metric, everything) for metric in METRICS
    ]
    learning = [
        Figure(f"Learning at {100 * rate:g}% errors, {metric}", "While training", "curves", metric, series)
        for rate, series in by_rate.items()
        for metric in METRICS[:2]
    ]
    return Plan(grid.title or path.stem, [*(tested if grid.test else []), *(learning if grid.train else [])])
