"""All the findings, put together as the JSON that `report --json` prints."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from analysis.findings import accounting, bots, comparisons, effort, failures, gaps, learning
from analysis.findings.predictions import TWIN, Played, Predictions
from analysis.findings.success import phases, success
from analysis.findings.survey import survey
from analysis.findings.transcripts import transcripts
from analysis.findings.values import Json
from analysis.parallel import Mapper
from analysis.results.model import WHOLE_TASK, Results, sample, stage_column


class Summary(NamedTuple):
    data: Json
    dialogues: pd.DataFrame
    failures: pd.DataFrame
    transcripts: list[Json]


def of_outcomes(results: Results) -> Summary:
    """What needs only the outcomes, which is all that a CSV has."""
    conditions = []
    for name, dialogues in results.by_condition.items():
        condition = {"name": name, **success(results, dialogues), "phases": phases(results, dialogues)}
        conditions.append(condition | {"episodes_learnt": None})
        _add_predictions(condition, dialogues, {})
    dialogues, everyone = results.dialogues, sample(results.dialogues, results.primary)
    first_tasks = dialogues[dialogues["position"] == 1]
    has_later_tasks = len(first_tasks) < len(dialogues)
    data = {
        "title": results.title,
        "simulated": results.simulated,
        "dialogues": everyone.n,
        "workers": everyone.workers,
        "notes": list(results.notes),
        "conditions": conditions,
        "comparisons": comparisons.by_stage(results),
        "primary": {
            "outcome": results.primary,
            "name": results.primary_name,
            "registered": results.registered,
            "comparisons": comparisons.on_primary(results, dialogues),
            "first_task": comparisons.on_primary(results, first_tasks) if has_later_tasks else [],
            "sensitivity": [],
        },
        "simulator": None,
        "failure_examples": [],
        "not_understood": [],
        "survey": [],
    }
    return Summary(data, dialogues.drop(columns="worker_id", errors="ignore"), pd.DataFrame(), [])


def of_logs(results: Results, simulations: int | None, calibrate: bool, mapper: Mapper) -> Summary:
    predictions = Predictions(results, simulations, mapper)
    results = effort.with_effort(results)
    summary, failed = of_outcomes(results), failures.failures(results)
    data = summary.data
    for condition in data["conditions"]:
        _add_from_logs(condition, results, failed)
    data["primary"]["sensitivity"] = accounting.sensitivity(results, data["primary"]["comparisons"])
    data["failure_examples"] = failures.examples(failed)
    data["not_understood"], data["survey"] = failures.not_understood(results), survey(results)
    summary = summary._replace(failures=failed, transcripts=transcripts(results, failed))

    played = predictions.collect()  # last, so that a pool has had the longest to play them
    for condition in data["conditions"]:
        runs = played[condition["name"]]
        _add_predictions(condition, results.by_condition[condition["name"]], runs)
        twin = runs.get(TWIN)
        condition["behaviour"]["simulator"] = twin and effort.behaviour(
            effort.with_reward(results, twin.dialogues), twin.acts
        )
    data["simulator"] = {
        "level": "act",
        "dialogues": predictions.size,
        "ranking": gaps.ranking(results, played),
        "calibration": gaps.calibration(results, simulations, mapper) if calibrate else None,
    }
    return summary


def _add_from_logs(condition: Json, results: Results, failed: pd.DataFrame) -> None:
    name, metadata = condition["name"], results.simulations[0].metadata
    settings, dialogues = results.conditions[name], results.by_condition[name]
    assert settings
    condition |= settings.without_access().model_dump(exclude={"url"}) | learning.episodes(results, name)
    condition["accounting"] = accounting.accounting(results.everyone[results.everyone["condition"] == name])
    condition["under_way"] = condition["accounting"]["active"]
    condition["behaviour"] = {"observed": effort.behaviour(dialogues, effort.user_acts(results, dialogues))}
    condition["costs"] = effort.costs(results, name)
    condition["bot"] = bots.conduct(results, dialogues) if settings.is_bot else None
    any_learner = any(other and other.learn for other in results.conditions.values())
    is_drawn = any_learner and (settings.learn or name == results.control)
    condition["curve"] = learning.curve(results, dialogues) if is_drawn else None
    for stage in condition["stages"]:
        stage["causes"] = failures.causes(failed, name, stage["stage"])
        stage["description"] = metadata.stages[stage["name"]].title


def _add_predictions(condition: Json, dialogues: pd.DataFrame, played: Mapping[str, Played]) -> None:
    condition["whole_task"] |= gaps.beside_simulator(dialogues, played, WHOLE_TASK)
    for stage in condition["stages"]:
        stage |= gaps.beside_simulator(dialogues, played, stage_column(stage["stage"]))
