"""Planning a study: how many workers and how much money a difference needs, from assumptions or from a pilot."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from analysis.findings.comparisons import on_primary, pairs
from analysis.log.learners import LearnerHistory
from analysis.results.measures import MINUTES
from analysis.results.measuring import with_measures
from analysis.results.model import WHOLE_TASK, Results, sample
from analysis.results.opening import open_results
from analysis.results.selection import Selection
from analysis.statistics.power import PlannedStudy
from analysis.statistics.trials import simulated_power
from dm.chance import stream
from dm.errors import InputError

PAY, FEE, CURRENCY = 0.8, 0.333, "USD"  # for a task: four minutes at 12 an hour, with Prolific's academic fee
MOST_DROPOUT = 0.9
SMALL_EFFECT = 0.3  # standard deviations: the difference in a mean, unless one is given

Json = dict[str, Any]


def plan(
    pilot: str | Path | None = None,
    *,
    outcome: str | int | None = None,
    power: float = 0.8,
    check: bool = False,
    rehearsal: bool | str | None = None,
    columns: dict[str, str] | None = None,
    **given: Any,
) -> Json:
    """Work out how many workers, and how much money, it takes to find a difference.

    Args:
        pilot: A study's folder, a log or a CSV. What it shows takes the place of the defaults.
        outcome: As for `report`'s `primary`. By default, the pilot's primary outcome, or success.
        power: The chance of finding the difference.
        check: Whether to measure that chance in simulated studies too.
        rehearsal: As for `report`.
        columns: Likewise.
        given: The fields of `PlannedStudy`, `pay` for a task and `fee`. Each outranks what the pilot shows.

    Returns:
        What `power --json` prints.

    Example:
        >>> analysis.plan(outcome="turns", difference=2, sd=6)["workers"]
    """
    given = {key: value for key, value in given.items() if value is not None}
    seen: Json = {}
    about, name = None, str(outcome or "success")
    is_rate = (name in ("success", WHOLE_TASK) or name.isdecimal()) and "sd" not in given
    label = "success" if is_rate else f"“{outcome}”" if outcome else "the outcome"
    if pilot:
        with open_results(
            [Path(pilot)], Selection(pilots=True, primary=outcome), rehearsal, columns=columns
        ) as results:
            results = with_measures(results) if results.logs else results
            seen = {key: value for key, value in _observed(results).items() if key not in given}
            workers, measure = results.dialogues["worker"].nunique(), results.primary_measure
            about = {"simulated": results.simulated, "workers": workers, "outcome": results.primary_name}
            about |= {"user": rehearsal, "differences": _differences(results)} if isinstance(rehearsal, str) else {}
            about["answered_at_random"] = measure != MINUTES and measure in results.meaningless
            about["estimated"] = list(seen)
            label = measure.label
            is_rate = measure.is_rate
    values: Json = {"pay": PAY, "fee": FEE, "currency": CURRENCY, "difference": PlannedStudy.difference} | seen | given
    if not is_rate:
        if not values.get("sd"):
            why = " Simulated workers take no time." if name == MINUTES.name and about and about["simulated"] else ""
            raise InputError(
                f"A plan for {label} needs its standard deviation. Give --sd, or a pilot in which it varies.{why}"
            )
        values = {"baseline": 0.0} | values | {"difference": given.get("difference", SMALL_EFFECT * values["sd"])}
    elif "baseline" in seen and seen["baseline"] + values["difference"] > 1:  # there is no room for such a rise
        values["difference"] *= -1
    money = {key: values.pop(key) for key in ("pay", "fee", "currency")}
    design = PlannedStudy(**values)

    def needs(study: PlannedStudy) -> Json:
        workers = study.workers_for(power)
        cost = workers * study.tasks * money["pay"] * (1 + money["fee"])
        return {"workers": workers, "dialogues": workers * study.tasks, "cost": round(cost, 2)}

    needed = needs(design)
    return {
        **needed,
        "outcome": label,
        "learning_workers": design.learning_workers,
        "power": design.power(needed["workers"]),
        "simulated_power": simulated_power(design, needed["workers"], stream(1, "power")) if check else None,
        "one_condition_each": needs(replace(design, between=True)),
        "assumptions": asdict(design) | money,
        "pilot": about,
    }


def _observed(results: Results) -> Json:
    """The assumptions that these dialogues bear on."""
    if any(one.is_preference and one.measure.column == results.primary for one in results.questions):
        raise InputError(
            f"{results.primary_name!r} is a preference, which is one vote a worker however many tasks they do, so it "
            "cannot be planned by dialogues. With two conditions, 80% power takes about 8 / d² workers who finish, "
            "where d is the difference in shares: 200 for 60% against 40%. Or name another --outcome."
        )
    dialogues = results.dialogues.dropna(subset=results.primary)
    values = dialogues[results.primary].astype(float)
    if not len(control := values[dialogues["condition"] == results.control]):
        raise InputError("The pilot has no result for the control yet. Wait for some, or leave it out.")
    residuals = sample(dialogues.assign(left=values - values.groupby(dialogues["condition"]).transform("mean")), "left")
    seen: Json = {"conditions": max(len(results.conditions), 2)}
    if results.primary_measure == MINUTES and MINUTES in results.meaningless:
        return seen | _terms(results)
    if results.primary_measure.is_rate:
        # Laplace's rule, so that a small pilot with no failure does not promise that there will never be one.
        seen["baseline"] = (float(control.sum()) + 1) / (len(control) + 2)
    else:
        spare = max(residuals.n - dialogues["condition"].nunique(), 1)
        seen |= {"baseline": float(control.mean()), "sd": math.sqrt(residuals.values @ residuals.values / spare)}
    is_random = results.primary_measure in results.meaningless
    if (unanswered := _unanswered(results)) and not is_random:
        seen["unanswered"] = unanswered
    if 1 < residuals.workers < residuals.n and residuals.values.any() and not is_random:
        seen["correlation"] = residuals.by_worker.correlation
    return seen | _terms(results) if results.simulations else seen


def _unanswered(results: Results) -> float:
    """The share of dialogues that have no value for the outcome, in the batches that asked for one."""
    dialogues = results.dialogues
    for question in results.questions:
        if question.measure.column == results.primary:
            dialogues = dialogues[dialogues["batch"].isin(question.batches)]
    return min(float(dialogues[results.primary].isna().mean()), MOST_DROPOUT)


def _differences(results: Results) -> list[Json]:
    """Each condition minus its control, as the report would give it."""
    keys = {"condition", "control", "difference", "low", "high"}
    return [row.model_dump(include=keys) for row in on_primary(results, list(pairs(results, results.dialogues)))]


def _terms(results: Results) -> Json:
    """Pay, fee, drop-out and learning. Simulated workers never drop out, and only a platform's batch knows its fee."""
    seen: Json = {} if results.simulated else {"dropout": _dropout(results)}
    if (batch := results.batches.iloc[-1])["reward"]:
        seen |= {"pay": float(batch["reward"] / batch["tasks"] / 100), "currency": batch["currency"]}
    if batch["fee_rate"]:
        seen["fee"] = float(batch["fee_rate"])
    taught = LearnerHistory(results.logs[-1]).latest_version
    to_learn = [
        condition.learn - (0 if results.simulated else taught(name))
        for name, condition in results.conditions.items()
        if condition and not isinstance(condition.learn, bool)
    ]
    return seen | {"learn": most} if (most := max(to_learn, default=0)) > 0 else seen


def _dropout(results: Results) -> float:
    """Of the tasks that were due from workers who are no longer at work, the share that gave no result."""
    everyone = results.everyone
    at_work = (everyone["status"] == "active").groupby([everyone["worker"], everyone["batch"]]).transform("any")
    visits = everyone[~at_work].drop_duplicates(["worker", "batch"])
    # Each dialogue of a forgotten worker looks like a visit of its own.
    due = visits["batch"].map(results.batches["tasks"]).mask(visits["status"] == "withdrawn", 1).sum()
    counted = everyone.index[~at_work].isin(results.dialogues.index).sum()
    return min(1 - float(counted / due), MOST_DROPOUT) if due else 0.0
