"""Workers against the simulator: the gap, the ranking of the conditions, and what calibration does to the gap."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import pandas as pd

from analysis.calibration.fitting import calibrate
from analysis.findings.predictions import REFERENCES, TWIN, Played, Predictions
from analysis.findings.values import Json, interval, mean, rate
from analysis.parallel import Mapper
from analysis.results.model import Results, sample
from analysis.statistics.differences import Difference
from analysis.statistics.estimates import ALPHA
from dm.chance import stream
from dm.errors import InputError

FEWEST_TO_CALIBRATE = 4  # workers: two to fit on, and two to hold out


def beside_simulator(dialogues: pd.DataFrame, played: Mapping[str, Played], column: str) -> Json:
    """One outcome in the simulator, and the workers' rate less the simulator's."""
    twin = played[TWIN].dialogues if TWIN in played else None
    gap = None if twin is None or dialogues.empty else _apart(dialogues, twin, column).interval()
    return {
        "simulator": None if twin is None else rate(twin, column),
        "gap": gap and interval(gap, "difference"),
        "baselines": {policy: rate(played[policy].dialogues, column) for policy in REFERENCES if policy in played},
    }


def ranking(results: Results, played: Mapping[str, Mapping[str, Played]]) -> Json | None:
    """Whether the simulator orders the conditions as the workers do, on the primary outcome."""
    column, live = results.primary, results.by_condition
    twins = {name: runs[TWIN].dialogues for name, runs in played.items() if TWIN in runs and len(live[name])}
    if len(twins) < 2:
        return None
    pairs = []
    for one, other in combinations(twins, 2):
        seen = Difference(sample(live[one], column), sample(live[other], column))
        predicted = _apart(twins[one], twins[other], column)
        agrees = seen.value * predicted.value > 0 or seen.value == predicted.value
        pairs.append({"conditions": [one, other], "agrees": agrees, "clear": seen.p < ALPHA})
    return {
        "observed": _ranked({name: live[name] for name in twins}, column),
        "simulator": _ranked(twins, column),
        "agrees": all(pair["agrees"] for pair in pairs),
        "pairs": pairs,
    }


def calibration(results: Results, size: int | None, mapper: Mapper) -> Json:
    """Fit the simulated user to half of the workers, and measure the gap to the other half before and after."""
    workers = results.dialogues["worker_id"].unique().tolist()
    if len(results.logs) != 1 or len(workers) < FEWEST_TO_CALIBRATE:
        raise InputError(f"--calibrate needs one log, with at least {FEWEST_TO_CALIBRATE} workers. Leave it out.")
    (log,) = results.logs
    stream(log.setting("seed"), "held out").shuffle(workers)
    fitted_on = workers[: len(workers) // 2]
    before = replace(results, everyone=results.everyone[~results.everyone["worker_id"].isin(fitted_on)])
    after = replace(before, simulations=[replace(results.simulations[0], metadata=calibrate(log, fitted_on).metadata)])
    runs = {
        when: Predictions(side, size, mapper, ()).collect() for when, side in (("before", before), ("after", after))
    }
    conditions = [
        {"condition": name, **rate(held_out, results.primary), "turns": mean(held_out, "turns")}
        | {
            when: beside_simulator(held_out, played[name], results.primary)
            | {"turns": mean(played[name][TWIN].dialogues, "turns")}
            for when, played in runs.items()
        }
        for name, held_out in before.by_condition.items()
        if len(held_out) and TWIN in runs["before"][name]
    ]
    return {"fitted_on": len(fitted_on), "held_out": len(workers) - len(fitted_on), "conditions": conditions}


def _apart(dialogues: pd.DataFrame, simulated: pd.DataFrame, column: str) -> Difference:
    """Simulated users are numbered after the others, so that none is taken for the same worker."""
    strangers = simulated.assign(worker=simulated["worker"] + dialogues["worker"].max() + 1)
    return Difference(sample(dialogues, column), sample(strangers, column))


def _ranked(conditions: Mapping[str, pd.DataFrame], column: str) -> list[Json]:
    rates = [{"condition": name, **rate(dialogues, column)} for name, dialogues in conditions.items()]
    return sorted(rates, key=lambda row: -row["success"])
