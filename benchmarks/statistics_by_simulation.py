"""Coverage, false positives, savings and power, on outcomes with a known truth.

python -m benchmarks.statistics_by_simulation [STUDIES [TABLE...]]
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import nbinom
from tabulate import tabulate

from analysis.statistics.differences import Contrast, Difference, holm
from analysis.statistics.estimates import mean_interval, rate_interval
from analysis.statistics.power import FEWEST_WORKERS, PlannedStudy
from analysis.statistics.samples import FEWEST_TASKS, Floats, Sample, matching_weights
from analysis.statistics.trials import NO_TASK, Schedule, draw, draw_study, draw_values, schedule, simulated_power
from analysis.statistics.variances import ALPHA
from dm.chance import stream

STUDIES = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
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
            rates = [rate_interval(*draw(uneven(workers, most, 1), [truth], correlation, rng)) for truth in RATES]
            row.append(np.mean([low <= truth <= high for (_, low, high), truth in zip(rates, RATES, strict=True)]))
        yield row


def _from_shares(shares: Floats, z: Floats) -> Floats:
    """Turn standard normal values into 1, 2, 3 and so on, with these probabilities."""
    return np.asarray(1 + np.searchsorted(np.cumsum(shares), ndtr(z)), float)


def _scale(*shares: float) -> Callable[[Floats], Floats]:
    return partial(_from_shares, np.array(shares))


def _negative_binomial(mean: float) -> Callable[[Floats], Floats]:
    return _scale(*nbinom.pmf(np.arange(400), 2, 2 / (2 + mean)))


def _lognormal(median: float) -> Callable[[Floats], Floats]:
    return lambda z: np.ceil(median * np.exp(0.8 * z))


def coverage_of_means() -> Rows:
    """Two conditions with different distributions, one to six tasks a worker, and tasks that differ."""
    normal = ndtri((np.arange(10**6) + 0.5) / 10**6)
    for label, outcomes, bounds in (
        ("negative binomial counts", [_negative_binomial(7), _negative_binomial(10)], None),
        ("lognormal counts", [_lognormal(6), _lognormal(9)], None),
        ("five points", [_scale(0.1, 0.2, 0.3, 0.25, 0.15), _scale(0.05, 0.1, 0.25, 0.35, 0.25)], (1, 5)),
        ("five points, 60% at the top", [_scale(0.03, 0.04, 0.08, 0.25, 0.6), _scale(0.1, 0.1, 0.2, 0.3, 0.3)], (1, 5)),
    ):
        first, second = (outcome(normal).mean() for outcome in outcomes)
        covered = np.zeros((3, len(WORKERS)))
        for (at, workers), _ in product(enumerate(WORKERS), range(STUDIES)):
            within, between = (
                draw_values(uneven(workers, 6, 2, apart), outcomes, 0.3, rng, 0.2) for apart in (False, True)
            )
            intervals = (
                mean_interval(within[0], bounds),
                Difference(*within).interval(),
                Difference(*between).interval(),
            )
            truths = first, first - second, first - second
            covered[:, at] += [low <= truth <= high for (_, low, high), truth in zip(intervals, truths, strict=True)]
        for kind, counts in zip(("mean", "difference within workers", "between workers"), covered, strict=True):
            yield [label, kind, *counts / STUDIES]


def coverage_with_repeated_tasks() -> Rows:
    """Each task is run four times, and half of the latent variance is the task's."""
    for tasks, dialogues_a_worker in product((20, 50), (1, 4)):
        task_of, covered = np.repeat(np.arange(tasks), 4), np.zeros(2)
        for truth in RATES:
            worker_of = rng.permutation(4 * tasks) // dialogues_a_worker
            parts = [rng.normal(size=4 * tasks)[own] for own in (task_of, worker_of, np.arange(4 * tasks))]
            success = np.sqrt([0.5, 0.2, 0.3]) @ np.array(parts) < ndtri(truth)
            intervals = [rate_interval(Sample(success, worker_of, known)) for known in (task_of, None)]
            covered += [low <= truth <= high for _, low, high in intervals]
        yield [tasks, dialogues_a_worker, *covered / STUDIES]


def coverage_of_gaps() -> Rows:
    """People minus a simulated user whose own rate is up to 25 points off, and who finds other tasks hard."""
    for tasks, label in ((None, "drawn afresh"), (30, "30, repeated unevenly"), (6, "6, repeated unevenly")):
        covered = np.zeros((2, len(WORKERS)))
        for (at, workers), truth in product(enumerate(WORKERS), RATES):
            rates = np.clip([truth, truth + 0.08, *(truth + rng.uniform(-0.25, 0.25, 2))], 0.02, 0.99)
            (people, other), (user, its_other), gaps = draw_beside_a_user(workers, tasks, rates, rng)
            intervals = Difference(people, user), Contrast([people, other, user, its_other], [1, -1, -1, 1])
            for kind, (found, true) in enumerate(zip(intervals, (gaps[0], gaps[0] - gaps[1]), strict=True)):
                _, low, high = found.interval()
                covered[kind, at] += low <= true <= high
        for kind_of_gap, counts in zip(("success", "a difference between conditions"), covered, strict=True):
            yield [label, kind_of_gap, *counts / STUDIES]


def draw_beside_a_user(
    workers: int, tasks: int | None, rates: Floats, rng: np.random.Generator
) -> tuple[list[Sample], list[Sample], list[float]]:
    """Draw people's and a user's samples in two conditions, matched as in a report, and each condition's true gap.

    A third of the latent variance is the task's, on which the two sides correlate at 0.6. A quarter is the worker's,
    or a tenth for the user, whose run has another size. With under ten tasks, the truth is that of those dealt.
    """
    count, sides = tasks or 8 * workers, []
    ease = np.array([[1, 0], [0.6, 0.8]]) @ rng.normal(size=(2, count)) * np.sqrt(1 / 3)
    for side, (size, skill) in enumerate(((workers, 0.25), (int(rng.integers(workers // 2 + 2, 2 * workers)), 0.1))):
        plan = schedule(size, 4) if side else uneven(size, 4, 2)
        seat, position = np.nonzero(plan != NO_TASK)
        uneven_mix = rng.dirichlet(np.full(count, 5))
        task = rng.choice(count, len(seat), p=uneven_mix) if tasks else seat // 2 * 4 + position
        luck = np.sqrt(skill) * rng.normal(size=size)[seat] + np.sqrt(2 / 3 - skill) * rng.normal(size=len(seat))
        success = ease[side, task] + luck < ndtri(rates[2 * side + plan[seat, position]])
        sides.append((success, seat + side * workers, task, plan[seat, position]))
    people, user, gaps = [], [], []
    for condition in range(2):
        shared = np.intersect1d(*(task[own == condition] for *_, task, own in sides))
        theirs, its = ([part[(own[3] == condition) & np.isin(own[2], shared)] for part in own[:3]] for own in sides)
        people.append(Sample(*theirs))
        user.append(Sample(its[0], its[1], its[2], matching_weights(its[2], theirs[2])))
        on_each = ndtr((ndtri(rates[condition::2, None]) - ease[:, theirs[2]]) / np.sqrt(2 / 3))
        gaps.append(np.subtract(*(on_each.mean(axis=1) if count < FEWEST_TASKS else rates[condition::2])))
    if min(sample.n for sample in [*people, *user]) == 0:  # a report would give no gap
        return draw_beside_a_user(workers, tasks, rates, rng)
    return people, user, gaps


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
    row = ["interaction, within workers"]
    for workers in WORKERS:
        studies = (draw(schedule(workers, 4, 4), [truth] * 4, 0.3, rng) for truth in RATES)
        row.append(np.mean([Contrast(sides, [1, -1, -1, 1]).p < ALPHA for sides in studies]))
    yield row


def small_study() -> Rows:
    """33 of 36 against 23 of 32, dealt at random among 17 workers, beside a test that swaps conditions within them."""
    workers, p_values = np.repeat(np.arange(17), 2), []
    for _ in range(STUDIES // 4):
        a = Sample(rng.permutation(36) < 33, np.r_[workers, 16, 16], np.arange(36))
        b = Sample(rng.permutation(32) < 23, workers[:32], rng.permutation(32))
        leads = a.by_worker.totals[:16] - b.by_worker.totals
        swapped, seen = np.abs(rng.choice([-1, 1], (10_000, 16)) @ leads), abs(leads.sum())
        exact = np.mean(swapped >= seen)
        p_values.append([Difference(a, b).p, exact, (exact + np.mean(swapped > seen)) / 2])
    for label, own in zip(("ours", "permutation", "permutation, mid-p"), np.transpose(p_values), strict=True):
        yield [label, *np.quantile(own, [0, 0.05, 0.5, 0.95])]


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


def stopping_early() -> Rows:
    """A batch of the planned size, with a look after every worker from the fewest that a batch can stop at."""
    for design in (PlannedStudy(0.7, 0.1), PlannedStudy(0.5, 0.15), PlannedStudy(0.5, 0.2), PlannedStudy(10, 2, sd=6)):
        planned, studies = design.workers_for(0.8), STUDIES // 4
        doubled, nothing = (replace(design, difference=times * design.difference) for times in (2, 1e-9))
        used = [_share_used(doubled, planned) or 1 for _ in range(studies)]
        fooled = np.mean([_share_used(nothing, planned) is not None for _ in range(studies)])
        yield [
            f"{design.baseline} {design.difference:+}",
            planned,
            np.mean(used),
            np.mean(np.array(used) <= 0.5),
            fooled,
        ]


def _share_used(design: PlannedStudy, planned: int) -> float | None:
    """The share of the planned workers after which the comparison is decided, if it ever is."""
    sides = draw_study(design, planned, rng)
    for workers in range(FEWEST_WORKERS, planned + 1):
        difference = Difference(*(_first(side, workers) for side in sides))
        _, low, high = difference.always_valid()
        if min(side.workers for side in difference.samples) >= FEWEST_WORKERS and (low > 0 or high < 0):
            return workers / planned
    return None


def _first(sample: Sample, workers: int) -> Sample:
    return Sample(sample.values[sample.worker_of < workers], sample.worker_of[sample.worker_of < workers])


def power() -> Rows:
    for design in (
        PlannedStudy(0.7, 0.1, dropout=0),
        PlannedStudy(0.5, 0.2, dropout=0),
        PlannedStudy(0.6, 0.3, dropout=0),
        PlannedStudy(0.5, 0.1, correlation=0.6),
        PlannedStudy(0.9, -0.15, tasks=3, dropout=0.2),
        PlannedStudy(0.5, 0.15, tasks=2, conditions=3),
        PlannedStudy(10, 2, sd=6),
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
        ("Coverage for means", coverage_of_means(), ["outcome", "interval", *sizes]),
        (
            "Coverage with repeated tasks",
            coverage_with_repeated_tasks(),
            ["tasks", "dialogues a worker", "ours", "workers only"],
        ),
        ("Coverage of the gap to a simulated user", coverage_of_gaps(), ["tasks", "gap in", *sizes]),
        ("Stopping early", stopping_early(), ["plan", "workers", "mean share used", "at most half", "false positives"]),
        ("False positives", false_positives(), ["design", *sizes]),
        ("p in one small study", small_study(), ["test", "least", "5%", "median", "95%"]),
        ("False positives under repeated looks", repeated_looks(), ["", "ever excludes zero"]),
        (
            "Workers for 80% power",
            power(),
            ["change, tasks, conditions", "correlation", "drop-out", "within", *results, "between", *results, "ratio"],
        ),
    ):
        if sys.argv[2:] and getattr(rows, "__name__", "") not in sys.argv[2:]:
            continue
        print(f"\n{title}\n\n{tabulate(rows, header, 'github', floatfmt='.3f')}", flush=True)
