"""Coverage, false positives, savings and power, on outcomes with a known truth.

python -m benchmarks.statistics_by_simulation [STUDIES]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from tabulate import tabulate

from analysis.statistics.differences import Difference, holm
from analysis.statistics.estimates import ALPHA, Sample
from analysis.statistics.power import Design
from analysis.statistics.trials import NO_TASK, Schedule, draw, schedule, simulated_power
from dm.chance import stream

STUDIES = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
WORKERS = (10, 20, 50, 200)
RATES = np.linspace(0.2, 0.9, STUDIES)

rng = stream(1, "statistics")

Rows = Iterator[list[object]]


def uneven(workers: int, most: int, conditions: int, between: bool = False) -> Schedule:
    """Each worker does from one task to `most`."""
    plan = schedule(workers, most, conditions, between)
    plan[np.arange(most) >= rng.integers(1, most + 1, (workers, 1))] = NO_TASK
    return plan


def coverage() -> Rows:
    for most, correlation in [(1, 0.0), *product((3, 8), (0, 0.1, 0.3, 0.6))]:
        row: list[object] = [f"1 to {most}", correlation]
        for workers in WORKERS:
            rates = [draw(uneven(workers, most, 1), [truth], correlation, rng)[0].rate() for truth in RATES]
            row.append(np.mean([low <= truth <= high for (_, low, high), truth in zip(rates, RATES, strict=True)]))
        yield row


def false_positives() -> Rows:
    """With more than two conditions, the share of studies in which any comparison is wrongly significant."""
    for label, conditions, between, task_share in (
        ("within workers", 2, False, 0),
        ("within workers, tasks differ", 2, False, 0.4),
        ("between workers", 2, True, 0),
        ("four conditions, Holm", 4, False, 0),
    ):
        row: list[object] = [label]
        for workers in WORKERS:
            found = 0
            for truth in RATES:
                plan = uneven(workers, 8, conditions, between)
                control, *others = draw(plan, [truth] * conditions, 0.3, rng, task_share)
                found += min(holm([Difference(other, control).p for other in others if other.n])) < ALPHA
            row.append(found / STUDIES)
        yield row


def repeated_looks() -> Rows:
    """No true difference, and a look after every fourth worker from the 10th to the 400th."""
    fooled, studies = np.zeros(2), STUDIES // 10
    for truth in np.linspace(0.2, 0.9, studies):
        sides = draw(schedule(400, 4), [truth, truth], 0.3, rng)
        looks = [Difference(*(_first(side, workers) for side in sides)) for workers in range(10, 401, 4)]
        intervals = np.array([(look.interval(), look.always_valid()) for look in looks])
        fooled += ((intervals[..., 1] > 0) | (intervals[..., 2] < 0)).any(axis=0)
    yield ["ordinary interval", fooled[0] / studies]
    yield ["always-valid interval", fooled[1] / studies]


def _first(sample: Sample, workers: int) -> Sample:
    return Sample(sample.values[sample.worker_of < workers], sample.worker_of[sample.worker_of < workers])


def power() -> Rows:
    for design in (
        Design(0.7, 0.1, dropout=0),
        Design(0.5, 0.2, dropout=0),
        Design(0.6, 0.3, dropout=0),
        Design(0.5, 0.1, correlation=0.6),
        Design(0.9, -0.15, tasks=3, dropout=0.2),
        Design(0.5, 0.15, tasks=2, conditions=3),
    ):
        row: list[object] = [f"{design.baseline} {design.difference:+}, {design.tasks}, {design.conditions}"]
        row += [design.correlation, design.dropout]
        for study in (design, replace(design, between=True)):
            workers = study.workers_for(0.8)
            row += [workers, study.power(workers), simulated_power(study, workers, rng, STUDIES)]
        yield [*row, design.workers_for(0.8) / workers]


if __name__ == "__main__":
    sizes, results = [f"{workers} workers" for workers in WORKERS], ["predicted", "simulated"]
    for title, rows, header in (
        ("Coverage of 95% intervals", coverage(), ["tasks", "correlation", *sizes]),
        ("False positives", false_positives(), ["design", *sizes]),
        ("False positives under repeated looks", repeated_looks(), ["", "ever excludes zero"]),
        (
            "Workers for 80% power",
            power(),
            ["change, tasks, conditions", "correlation", "drop-out", "within", *results, "between", *results, "ratio"],
        ),
    ):
        print(f"\n{title}\n\n{tabulate(rows, header, 'github', floatfmt='.3f')}", flush=True)
