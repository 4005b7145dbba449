"""Workers against the simulator: the gap, the ranking of the conditions, and what calibration does to the gap."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import pandas as pd

from analysis.calibration.fitting import calibrate
from analysis.findings.predictions import OWN_POLICY, REFERENCES, Predictions, Runs
from analysis.findings.values import Finding, Gap, Mean, Rate, gap, mean, rate
from analysis.parallel import Mapper
from analysis.results.model import Results, sample
from analysis.statistics.differences import Difference
from analysis.statistics.variances import ALPHA
from dm.chance import stream
from dm.errors import InputError

FEWEST_TO_CALIBRATE = 4  # workers: two to fit on, and two to hold out


class RateAndGap(Rate):
    """The workers' rate, the same policy's in the simulator, the first minus the second, and other policies' rates."""

    simulator: Rate | None
    gap: Gap | None
    baselines: dict[str, Rate]


class ConditionRate(Rate):
    """A condition's success rate."""

    condition: str


class RankedPair(Finding):
    """Whether the simulator orders two conditions as the workers do, and whether the workers' order is clear."""

    conditions: list[str]
    agrees: bool
    clear: bool


class Ranking(Finding):
    """The conditions from best to worst, with workers and in the simulator."""

    observed: list[ConditionRate]
    simulator: list[ConditionRate]
    agrees: bool
    pairs: list[RankedPair]


class SimulatorFit(RateAndGap):
    """How near one simulated user comes to the held-out workers."""

    turns: Mean


class HeldOut(ConditionRate):
    """A condition's held-out workers, beside the simulator `before` and `after` it was fitted to the others."""

    turns: Mean
    before: SimulatorFit
    after: SimulatorFit


class CalibrationCheck(Finding):
    """What fitting the simulated user to half of the workers does to the gap with the other half."""

    fitted_on: int
    held_out: int
    conditions: list[HeldOut]


class SimulatorFindings(Finding):
    """How the simulator was run, and how well it predicts the study as a whole."""

    level: str = "act"
    dialogues: int  # behind each of its rates
    ranking: Ranking | None
    calibration: CalibrationCheck | None


def beside_simulator(dialogues: pd.DataFrame, runs: Runs, column: str) -> RateAndGap:
    """Set the workers' rate in this column beside the simulator's."""
    own = runs[OWN_POLICY].dialogues if OWN_POLICY in runs else None
    return RateAndGap(
        **dict(rate(dialogues, column)),
        simulator=None if own is None else rate(own, column),
        gap=None if own is None or dialogues.empty else gap(unpaired(dialogues, own, column).interval()),
        baselines={policy: rate(runs[policy].dialogues, column) for policy in REFERENCES if policy in runs},
    )


def ranking(results: Results, runs: Mapping[str, Runs]) -> Ranking | None:
    """Rank the conditions by success, with workers and in the simulator."""
    column, live = results.success_column, results.by_condition
    simulated = {name: own[OWN_POLICY].dialogues for name, own in runs.items() if OWN_POLICY in own and len(live[name])}
    if len(simulated) < 2:
        return None
    pairs = []
    for one, other in combinations(simulated, 2):
        seen = Difference(sample(live[one], column), sample(live[other], column))
        predicted = unpaired(simulated[one], simulated[other], column)
        agrees = seen.value * predicted.value > 0 or seen.value == predicted.value
        pairs.append(RankedPair(conditions=[one, other], agrees=agrees, clear=seen.p < ALPHA))
    return Ranking(
        observed=_ranked({name: live[name] for name in simulated}, column),
        simulator=_ranked(simulated, column),
        agrees=all(pair.agrees for pair in pairs),
        pairs=pairs,
    )


def calibration(results: Results, size: int | None, mapper: Mapper) -> CalibrationCheck:
    """Fit the simulated user to half of the workers, and measure the gap to the other half before and after."""
    if not results.simulations:
        raise InputError("--calibrate needs a study's own log, which has its domain and its turns. Leave it out.")
    workers = results.dialogues["worker_id"].unique().tolist()
    if len(results.logs) != 1 or len(workers) < FEWEST_TO_CALIBRATE:
        raise InputError(f"--calibrate needs one log, with at least {FEWEST_TO_CALIBRATE} workers. Leave it out.")
    (log,), column = results.logs, results.success_column
    stream(log.setting("seed"), "held out").shuffle(workers)
    fitted_on = workers[: len(workers) // 2]
    held_out = replace(results, everyone=results.everyone[~results.everyone["worker_id"].isin(fitted_on)])
    fitted = replace(results.simulations[0], metadata=calibrate(log, fitted_on).metadata)
    before, after = (
        Predictions(side, size, mapper, ()).collect() for side in (held_out, replace(held_out, simulations=[fitted]))
    )

    def fit(dialogues: pd.DataFrame, runs: Runs) -> SimulatorFit:
        turns = mean(runs[OWN_POLICY].dialogues, "turns")
        return SimulatorFit(**dict(beside_simulator(dialogues, runs, column)), turns=turns)

    conditions = [
        HeldOut(
            **dict(rate(dialogues, column)),
            condition=name,
            turns=mean(dialogues, "turns"),
            before=fit(dialogues, before[name]),
            after=fit(dialogues, after[name]),
        )
        for name, dialogues in held_out.by_condition.items()
        if len(dialogues) and OWN_POLICY in before[name]
    ]
    return CalibrationCheck(fitted_on=len(fitted_on), held_out=len(workers) - len(fitted_on), conditions=conditions)


def unpaired(dialogues: pd.DataFrame, others: pd.DataFrame, column: str) -> Difference:
    """Compare dialogues with those of other users, who are numbered afresh so that none is taken for a worker."""
    renumbered = others.assign(worker=others["worker"] + dialogues["worker"].max() + 1)
    return Difference(sample(dialogues, column), sample(renumbered, column))


def _ranked(conditions: Mapping[str, pd.DataFrame], column: str) -> list[ConditionRate]:
    rates = [ConditionRate(**dict(rate(dialogues, column)), condition=name) for name, dialogues in conditions.items()]
    return sorted(rates, key=lambda row: -(row.success or 0))
