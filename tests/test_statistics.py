"""The formulas against statsmodels, and against made-up studies whose truth is known."""

import numpy as np
import pytest
import statsmodels.api as sm
from conftest import run, run_json
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from analysis.statistics.differences import Contrast, Difference, holm
from analysis.statistics.estimates import mean_interval, rate_interval, t_interval
from analysis.statistics.power import PlannedStudy
from analysis.statistics.samples import Sample
from analysis.statistics.trials import NO_TASK, draw, draw_values, schedule, simulated_power


def uneven(workers, conditions, rng):
    plan = schedule(workers, 6, conditions)
    plan[np.arange(6) >= rng.integers(1, 7, (workers, 1))] = NO_TASK
    return plan


def test_with_a_dialogue_a_worker_the_formulas_are_the_textbook_ones():
    treated, control = Sample(np.arange(900) < 610, range(900)), Sample(np.arange(900) < 540, range(900, 1800))
    assert rate_interval(treated)[1:] == pytest.approx(proportion_confint(610, 900, method="wilson"))
    newcombe = confint_proportions_2indep(610, 900, 540, 900, method="newcomb")
    assert Difference(treated, control).interval()[1:] == pytest.approx(newcombe, abs=1e-4)
    p = [0.04, 0.001, 0.03, 0.5, 0.03]
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize("by_task", [False, True])
def test_the_clustered_variances_are_those_of_statsmodels(by_task):
    rng = np.random.default_rng(1)
    sides = draw(uneven(600, 2, rng), [0.6, 0.7], 0.3, rng, task_share=0.15)
    y, workers, tasks = (np.concatenate([getattr(s, key) for s in sides]) for key in ("values", "worker_of", "task_of"))
    model = sm.OLS(y, sm.add_constant(np.repeat([0, 1], [side.n for side in sides])))
    groups = np.c_[workers, tasks] if by_task else workers
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False})

    control, treated = sides if by_task else (Sample(side.values, side.worker_of) for side in sides)
    difference = Difference(treated, control)
    assert difference.design_effect == pytest.approx((fit.bse[1] / model.fit(cov_type="HC0").bse[1]) ** 2, rel=2 / 600)
    assert difference.interval() == pytest.approx([fit.params[1], *fit.conf_int()[1]], abs=0.001)
    alone = sm.OLS(control.values, np.ones(control.n))
    alone = alone.fit(cov_type="cluster", cov_kwds={"groups": control.worker_of}, use_t=True).conf_int()[0]
    assert t_interval(control)[1:] == pytest.approx(alone, abs=2e-4)
    assert rate_interval(control)[1:] == pytest.approx(alone, abs=0.003)


@pytest.mark.parametrize(("workers", "correlation"), [(10, 0.3), (40, 0.1)])
def test_intervals_cover_the_truth_and_false_positives_stay_at_five_percent(workers, correlation):
    rng, covered, false_alarms = np.random.default_rng(workers), [], []
    for truth in np.linspace(0.2, 0.9, 1500):
        one, other = draw(uneven(workers, 2, rng), [truth, truth], correlation, rng)
        covered.append(rate_interval(one).low <= truth <= rate_interval(one).high)
        _, low, high = Difference(one, other).interval()
        false_alarms.append(low > 0 or high < 0)
    assert 0.94 <= np.mean(covered) <= 0.97
    assert 0.025 <= np.mean(false_alarms) <= 0.06


def test_means_are_compared_by_the_paired_t_test_or_with_welchs_variance():
    a, b = np.random.default_rng(1).normal(size=(2, 12))
    assert Difference(Sample(a, range(12)), Sample(b, range(12))).p == pytest.approx(stats.ttest_rel(a, b).pvalue)
    apart, welch = Difference(Sample(a, range(12)), Sample(b, range(12, 24))), stats.ttest_ind(a, b, equal_var=False)
    assert apart.value / apart.variance.value**0.5 == pytest.approx(welch.statistic)
    assert apart.variance.degrees_of_freedom == pytest.approx(22)
    four = np.random.default_rng(2).normal(size=(4, 12))
    interaction = Contrast([Sample(side, range(12)) for side in four], [1, -1, -1, 1])
    assert interaction.p == pytest.approx(stats.ttest_rel(four[0] - four[1], four[2] - four[3]).pvalue)


@pytest.mark.parametrize(
    ("outcome", "bounds"),
    [
        (lambda z: np.ceil(6 * np.exp(0.8 * z)), None),
        (lambda z: 1 + np.searchsorted([-1.9, -1.5, -1, -0.25], z), (1, 5)),
    ],
    ids=["skewed counts", "ratings near the ceiling"],
)
def test_intervals_for_means_cover_the_truth(outcome, bounds):
    rng, covered = np.random.default_rng(1), []
    truth = outcome(stats.norm.ppf((np.arange(10**5) + 0.5) / 10**5)).mean()
    for _ in range(1000):
        one, other = draw_values(uneven(30, 2, rng), [outcome, outcome], 0.3, rng)
        mean, difference = mean_interval(one, bounds), Difference(one, other).interval()
        covered.append([mean.low <= truth <= mean.high, difference.low <= 0 <= difference.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.02)


def test_identical_ratings_still_have_an_interval_and_a_test():
    top, bottom = Sample([5] * 12, range(12)), Sample([1] * 12, range(12))
    assert mean_interval(top, (1, 5)) == pytest.approx((5, 3.85, 5), abs=0.01) and mean_interval(top).low < 5
    assert Difference(top, bottom).p < 0.001 and Difference(top, top).p == 1


def test_tasks_that_are_run_several_times_widen_the_interval():
    passes = np.repeat([0, 1, 2, 3, 4], [14, 12, 10, 4, 10])  # of 50 tasks, each run four times by different users
    success, tasks = (np.arange(4) < passes[:, None]).ravel(), np.repeat(range(50), 4)
    assert rate_interval(Sample(success, range(200))) == pytest.approx([0.42, 0.35, 0.49], abs=0.006)
    assert rate_interval(Sample(success, range(200), tasks)) == pytest.approx([0.42, 0.32, 0.53], abs=0.006)
    assert rate_interval(Sample(success, tasks, tasks)) == rate_interval(Sample(success, tasks))


def test_a_lucky_pairing_by_task_cannot_make_a_small_study_look_decisive():
    """33 of 36 against 23 of 32, from 17 workers, beside a test that swaps conditions within each worker."""
    rng, ratios = np.random.default_rng(1), []
    workers, tasks = np.repeat(range(17), 2), np.arange(34)
    sides = [(np.r_[workers[:32], 16, 16, 16, 16], np.r_[tasks, 34, 35], 33), (workers[:32], rng.permutation(32), 23)]
    for _ in range(60):
        a, b = (Sample(rng.permutation(len(who)) < passed, who, what) for who, what, passed in sides)
        leads = a.by_worker.totals[:16] - b.by_worker.totals
        swapped = np.abs(rng.choice([-1, 1], (4000, 16)) @ leads)
        mid_p = (np.mean(swapped > abs(leads.sum())) + np.mean(swapped >= abs(leads.sum()))) / 2
        ratios.append(Difference(a, b).p / mid_p)
    assert min(ratios) > 0.35 and 0.7 < np.median(ratios) < 1.5


def test_the_p_value_is_the_level_at_which_the_interval_reaches_zero():
    difference = Difference(*draw(schedule(30, 4), [0.8, 0.6], 0.3, np.random.default_rng(1)))
    assert difference.interval(difference.p).low == pytest.approx(0, abs=1e-9)
    assert difference.always_valid().low < difference.interval().low


def test_few_workers_who_always_succeed_prove_little():
    assert rate_interval(Sample([1] * 50, [0] * 50)) == (1, 0, 1)
    always, never = Sample([1] * 50, np.arange(50) % 5), Sample([0] * 50, np.arange(50) % 5)
    assert (rate_interval(always).high, rate_interval(never).low) == (1, 0)
    assert rate_interval(always).low == pytest.approx(1 - rate_interval(never).high) and rate_interval(always).low < 0.5
    assert Difference(always, always).p == 1
    assert Difference(always, always).interval().low < -0.05


def test_looking_after_every_few_workers_fools_only_the_ordinary_interval():
    rng, fooled = np.random.default_rng(1), np.zeros(2)
    for _ in range(100):
        sides = draw(schedule(200, 2), [0.6, 0.6], 0.3, rng)
        looks = [Difference(*(Sample(s.values[:n], s.worker_of[:n]) for s in sides)) for n in range(10, 200, 8)]
        intervals = np.array([(look.interval(), look.always_valid()) for look in looks])
        fooled += ((intervals[..., 1] > 0) | (intervals[..., 2] < 0)).any(axis=0)
    assert fooled[0] > 15 and fooled[1] <= 5


def test_power_agrees_with_simulation_and_pairing_halves_the_dialogues():
    plan = run_json("power", "--baseline", 0.5, "--difference", 0.15, "--pay", 1, "--fee", 0.5, "--check")
    assert plan["simulated_power"] == pytest.approx(plan["power"], abs=0.035) and plan["power"] >= 0.8
    assert plan["cost"] == 1.5 * plan["dialogues"] == 6 * plan["workers"]
    assert plan["workers"] > run_json("power", "--baseline", 0.5, "--difference", 0.15, "--dropout", 0)["workers"]
    between = PlannedStudy(0.5, 0.15, between=True)
    assert simulated_power(between, 2 * plan["workers"], np.random.default_rng(1), 500) < plan["simulated_power"]
    assert "no other success rate" in run("power", "--baseline", 0.95, "--difference", 0.1).stderr


def test_power_takes_its_assumptions_from_a_pilot(tmp_path):
    sides = draw(schedule(400, 4), [0.55, 0.7], 0.4, np.random.default_rng(1))
    rows = [
        f"{n},{w},c{c},1,{y}"
        for c, s in enumerate(sides)
        for n, (w, y) in enumerate(zip(s.worker_of, s.values, strict=True))
    ]
    (tmp_path / "pilot.csv").write_text("\n".join(["dialogue,worker,condition,stage,success", *rows]))
    assumed = run_json("power", tmp_path / "pilot.csv")["assumptions"]
    assert (assumed["baseline"], assumed["correlation"]) == pytest.approx((0.55, 0.4), abs=0.06)
    assert "50% of dialogues.\n" in run("power", tmp_path / "pilot.csv", "--baseline", 0.5).stdout
