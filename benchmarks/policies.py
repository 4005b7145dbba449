"""Policies side by side, as Markdown tables: python -m benchmarks.policies baselines|learners|ablations|automata

Runs are kept in the folder `benchmark-runs`, so that an interrupted table resumes. Delete it after changing the code.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from analysis.experiments.adaptation import USERS
from analysis.experiments.plans import Run, Series
from analysis.experiments.running import RunStore, perform_all
from simulator import Scenario

SEED = 7  # nothing was tuned on it
SINGLE, STAGED, TRAVEL = Scenario(), Scenario(task="staged"), Scenario("travel")
IMPATIENT, TERSE = Scenario(users=USERS / "impatient.toml"), Scenario(users=USERS / "terse.toml")
RATES = {f"{rate:.0%}": (SINGLE, rate) for rate in (0.15, 0.3, 0.5)}
OTHERS = {"impatient, 50%": (IMPATIENT, 0.5), "terse, 50%": (TERSE, 0.5), "65%": (SINGLE, 0.65)}

Row = tuple[str, int, dict[str, Any]]  # a policy, its training dialogues, and its settings


def table(rows: list[Row], columns: Mapping[str, tuple[Scenario, float]], repeats: int = 6, test: int = 1000) -> None:
    """Each cell is success in percent, and mean reward with its standard error between runs."""
    cells = [
        [Series("", Run(policy, settings, *column, train, test, seed=SEED), repeats) for column in columns.values()]
        for policy, train, settings in rows
    ]
    store = RunStore(Path("benchmark-runs"))
    store.folder.mkdir(exist_ok=True)
    perform_all(store.missing(run for row in cells for cell in row for run in cell.runs), store, None, None)
    print(f"\n| Policy | Dialogues | {' | '.join(columns)} |\n|{'---|' * (2 + len(columns))}")
    for (policy, train, settings), row in zip(rows, cells, strict=True):
        means = [np.array([store.load(run).test.mean(axis=0) for run in cell.runs]).T for cell in row]
        texts = [f"{100 * s.mean():.1f} / {r.mean():.2f} ± {r.std(ddof=1) / np.sqrt(repeats):.2f}" for s, r, _ in means]
        name = " ".join([f"`{policy}`", *(f"{key}={value}" for key, value in settings.items())])
        print(f"| {name} | {train} | {' | '.join(texts)} |", flush=True)


def baselines() -> None:
    staged = {f"staged, {name}": (STAGED, rate) for name, (_, rate) in RATES.items()}
    table([(name, 0, {}) for name in ("handcrafted", "random", "tuned", "gpsarsa")], RATES | staged)


def learners() -> None:
    rows: list[Row] = [("gpsarsa-thesis", train, {}) for train in (50, 200, 1000)]
    rows += [
        ("tuned", 0, {}),
        *(("gpsarsa", train, {}) for train in (0, 50, 1000)),
        ("gpsarsa", 100, {"prior": "none"}),
    ]
    table(rows, RATES, repeats=10)
    table([("tuned", 0, {}), ("gpsarsa", 0, {}), ("gpsarsa", 1000, {})], OTHERS)


def ablations() -> None:
    """Each row adds one change to the row before."""
    changes: list[dict[str, Any]] = [
        {},
        {"backoff": "nbest"},
        {"tracker": "bayes"},
        {"features": "compact", "sigma_k": 0.8, "gamma": 1, "nu": 1},
    ]
    rows: list[Row] = []
    for change in changes:
        rows.append(("gpsarsa-thesis", 100, (rows[-1][2] if rows else {}) | change))
    table(
        [*rows, ("gpsarsa", 100, {"prior": "none"}), ("gpsarsa", 100, {})], {key: RATES[key] for key in ("30%", "50%")}
    )


def automata() -> None:
    rows: list[Row] = [("tuned", 0, {}), ("hla", 0, {}), ("hla", 250, {}), ("hla", 2000, {})]
    rows += [("hla", 2000, {"scheme": "linear"}), ("hq", 2000, {}), ("q", 2000, {})]
    table(rows, {f"{rate:.0%}": (TRAVEL, rate) for rate in (0, 0.15, 0.3)}, test=500)


if __name__ == "__main__":
    {"baselines": baselines, "learners": learners, "ablations": ablations, "automata": automata}[sys.argv[1]]()
