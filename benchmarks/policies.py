"""Policies side by side, as Markdown tables: python -m benchmarks.policies baselines|ours|learners|ablations|automata

Runs are kept in the folder `benchmark-runs`, so that an interrupted table resumes. Delete it after changing the code.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from analysis.experiments.plans import Series, TrainingRun
from analysis.experiments.running import RunStore, perform_all
from simulator import Scenario

SEED = 7  # nothing was tuned on it
SINGLE, STAGED, TRAVEL = Scenario(), Scenario(task="staged"), Scenario("travel")
RATES = {f"{rate:.0%}": (SINGLE, rate) for rate in (0.15, 0.3, 0.5)}
STAGED_RATES = {f"staged, {name}": (STAGED, rate) for name, (_, rate) in RATES.items()}

Row = tuple[str, int, dict[str, Any]]  # a policy, its training dialogues, and its settings


def table(rows: list[Row], columns: Mapping[str, tuple[Scenario, float]], repeats: int = 6, test: int = 1000) -> None:
    """Each cell is success in percent, and mean reward with its standard error between runs."""
    cells = [
        [
            Series("", TrainingRun(policy, settings, *column, train, test, seed=SEED), repeats)
            for column in columns.values()
        ]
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
    table([(name, 0, {}) for name in ("handcrafted", "random")], RATES | STAGED_RATES)


def ours() -> None:
    columns = {key: RATES[key] for key in ("30%", "50%")} | STAGED_RATES
    table([("tuned", 0, {}), ("gpsarsa", 0, {}), ("gpsarsa", 50, {})], columns, repeats=4, test=400)


def learners() -> None:
    table([("gpsarsa-thesis", train, {}) for train in (50, 200, 1000)], RATES, repeats=10)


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
    rows.append(("gpsarsa", 100, {"prior": "none", "tracker": "bayes"}))
    table(rows, {key: RATES[key] for key in ("30%", "50%")})


def automata() -> None:
    rows: list[Row] = [("tuned", 0, {}), ("hla", 0, {}), ("hla", 250, {}), ("hla", 2000, {})]
    rows += [("hla", 2000, {"scheme": "linear"}), ("hq", 2000, {}), ("q", 2000, {})]
    table(rows, {f"{rate:.0%}": (TRAVEL, rate) for rate in (0, 0.15, 0.3)}, test=500)


if __name__ == "__main__":
    {one.__name__: one for one in (baselines, ours, learners, ablations, automata)}[sys.argv[1]]()
