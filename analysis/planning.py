"""Planning a study: how many workers and how much money a difference needs, from assumptions or from a pilot."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from analysis.results import open_results
from analysis.results.model import Results, sample
from analysis.results.selection import Selection
from analysis.statistics.power import Design
from analysis.statistics.trials import simulated_power
from dm.chance import stream
from dm.errors import InputError

PAY, FEE, CURRENCY = 0.8, 0.333, "USD"  # for a task: four minutes at 12 an hour, with Prolific's academic fee
MOST_DROPOUT = 0.9

Json = dict[str, Any]


def plan(
    pilot: str | Path | None = None,
    *,
    power: float = 0.8,
    check: bool = False,
    rehearsal: bool | None = None,
    **given: Any,
) -> Json:
    """`given` takes the fields of `Design`, `pay` for a task and `fee`. Each outranks what the pilot shows."""
    given = {key: value for key, value in given.items() if value is not None}
    seen: Json = {}
    about = None
    if pilot:
        with open_results([Path(pilot)], Selection(pilots=True), rehearsal) as results:
            seen = {key: value for key, value in _observed(results).items() if key not in given}
            workers = results.dialogues["worker"].nunique()
            about = {"simulated": results.simulated, "workers": workers, "outcome": results.primary_name}
            about["estimated"] = list(seen)
    values: Json = {"pay": PAY, "fee": FEE, "currency": CURRENCY, "difference": Design.difference} | seen | given
    if "baseline" in seen and seen["baseline"] + values["difference"] > 1:  # there is no room for such a rise
        values["difference"] *= -1
    money = {key: values.pop(key) for key in ("pay", "fee", "currency")}
    design = Design(**values)

    def needs(study: Design) -> Json:
        workers = study.workers_for(power)
        cost = workers * study.tasks * money["pay"] * (1 + money["fee"])
        return {"workers": workers, "dialogues": workers * study.tasks, "cost": round(cost, 2)}

    needed = needs(design)
    return {
        **needed,
        "power": design.power(needed["workers"]),
        "simulated_power": simulated_power(design, needed["workers"], stream(1, "power")) if check else None,
        "one_condition_each": needs(replace(design, between=True)),
        "assumptions": asdict(design) | money,
        "pilot": about,
    }


def _observed(results: Results) -> Json:
    """The assumptions that these dialogues bear on."""
    dialogues, column = results.dialogues, results.primary
    if not len(control := results.by_condition.get(results.control, dialogues)):
        raise InputError("The pilot has no finished dialogue of the control yet. Wait for some, or leave it out.")
    # Laplace's rule, so that a small pilot with no failure does not promise that there will never be one.
    seen: Json = {"baseline": (int(control[column].sum()) + 1) / (len(control) + 2)}
    seen["conditions"] = max(len(results.conditions), 2)
    success = dialogues[column].astype(float)
    residuals = sample(
        dialogues.assign(residual=success - success.groupby(dialogues["condition"]).transform("mean")), "residual"
    )
    if 1 < residuals.workers < residuals.n and residuals.values.any():
        seen["correlation"] = residuals.correlation
    if results.logs:
        seen["dropout"] = _dropout(results)
        if (batch := results.batches.iloc[-1])["reward"]:
            pay = float(batch["reward"] / batch["tasks"] / 100)
            seen |= {"pay": pay, "fee": float(batch["fee_rate"]), "currency": batch["currency"]}
    return seen


def _dropout(results: Results) -> float:
    """Of the tasks that were due from workers who are no longer at work, the share that gave no result."""
    everyone = results.everyone
    at_work = (everyone["status"] == "active").groupby([everyone["worker"], everyone["batch"]]).transform("any")
    visits = everyone[~at_work].drop_duplicates(["worker", "batch"])
    # Each dialogue of a forgotten worker looks like a visit of its own.
    due = visits["batch"].map(results.batches["tasks"]).mask(visits["status"] == "withdrawn", 1).sum()
    counted = everyone.index[~at_work].isin(results.dialogues.index).sum()
    return min(1 - float(counted / due), MOST_DROPOUT) if due else 0.0
