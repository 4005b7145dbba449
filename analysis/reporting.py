"""The report, as the data that `report --json` prints and that the terminal and HTML forms are drawn from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from analysis.baselines import REFERENCES, SAMPLE, Baselines, Prediction
from analysis.intervals import Estimate, Sample, compare, holm
from analysis.log import COUNTED, Log
from analysis.results import Result, from_csv, from_log

Json = dict[str, Any]

_SQLITE_MAGIC = b"SQLite format 3"


def report(source: str | Path, rehearsal: bool | None = None) -> Json:
    """Per-stage success for each condition of a study's folder, a log, or a CSV of outcomes."""
    path = Path(source)
    if path.is_file():
        with path.open("rb") as file:
            is_log = file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC or path.suffix == ".db"
        if not is_log:
            return _of_csv(path)
    with Log.for_reading(path, rehearsal) as log:
        return _of_log(log)


def _of_csv(path: Path) -> Json:
    results = from_csv(path)
    stages = {stage: f"stage {stage}" for stage in sorted({stage for result in results for stage in result.stages})}
    groups = _grouped(results, [])
    conditions = [_condition(name, group, stages, {}) for name, group in groups.items()]
    return {
        "title": path.name,
        "simulated_dialogues": None,
        "conditions": conditions,
        "comparisons": _comparisons(groups, stages),
    }


def _of_log(log: Log) -> Json:
    settings, baselines = log.conditions(), Baselines(log)
    stages = dict(enumerate(baselines.simulation.metadata.task.stages, start=1))
    groups = _grouped(from_log(log), list(settings))
    conditions = [
        _condition(name, groups[name], stages, baselines.predict(condition))
        | condition.model_dump()
        | _bookkeeping(log, name)
        for name, condition in settings.items()
    ]
    return {
        "title": log.setting("title") + " (a rehearsal: every worker is simulated)" * log.is_simulated,
        "simulated": log.is_simulated,
        "simulated_dialogues": SAMPLE,
        "conditions": conditions,
        "comparisons": _comparisons(groups, stages),
    }


def _grouped(results: list[Result], conditions: list[str]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {name: [] for name in conditions}
    for result in results:
        groups.setdefault(result.condition, []).append(result)
    return groups


def _condition(name: str, results: list[Result], stages: dict[int, str], predictions: dict[str, Prediction]) -> Json:
    rows = []
    for (stage, stage_name), before in zip(stages.items(), [None, *stages], strict=False):
        verdicts = [(result.worker, result.stages[stage]) for result in results if stage in result.stages]
        predicted = {source: _interval(prediction[stage]) for source, prediction in predictions.items()}
        rows.append(
            {
                "stage": stage,
                "name": stage_name,
                **_rate(_sample(results, [stage])),
                "given_previous": _rate(
                    _sample([r for r in results if before is not None and r.passed(before)], [stage])
                ),
                "answer_right": _rate(Sample((w, v.answer_right) for w, v in verdicts if v.answer_right is not None)),
                "opinion": _rate(Sample((w, v.opinion) for w, v in verdicts if v.opinion is not None)),
                "simulator": predicted.get("simulator"),
                "baselines": {policy: predicted[policy] for policy in REFERENCES if predicted},
            }
        )
    return {
        "name": name,
        "dialogues": len(results),
        "workers": len({result.worker for result in results}),
        "episodes_learnt": None,
        "whole_task": _rate(_sample(results, list(stages))),
        "stages": rows,
    }


def _bookkeeping(log: Log, condition: str) -> Json:
    skipped = "select count(skip_reason) from stages join dialogues on id = dialogue where condition = ?"
    return {
        "under_way": log.value("select count(*) from dialogues where condition = ? and status = 'active'", condition),
        "episodes_learnt": log.value("select sum(episodes) from lessons where condition = ?", condition) or 0,
        "episodes_skipped": log.value(f"{skipped} and {COUNTED}", condition),
    }


def _comparisons(groups: dict[str, list[Result]], stages: dict[int, str]) -> list[Json]:
    control = next(iter(groups), "")
    rows: list[Json] = []
    for name, results in groups.items():
        if name == control or not results or not groups[control]:
            continue
        for stage in stages:
            (difference, low, high), p = compare(_sample(results, [stage]), _sample(groups[control], [stage]))
            rows.append(
                {
                    "condition": name,
                    "control": control,
                    "stage": stage,
                    "difference": difference,
                    "low": low,
                    "high": high,
                    "p": p,
                }
            )
    return [row | {"p_holm": p} for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True)]


def _sample(results: list[Result], stages: Sequence[int]) -> Sample:
    return Sample((result.worker, all(map(result.passed, stages))) for result in results)


def _rate(sample: Sample) -> Json:
    return {
        "n": sample.n,
        **(_interval(sample.estimate()) if sample.n else dict.fromkeys(("success", "low", "high"))),
    }


def _interval(estimate: Estimate) -> Json:
    return {"success": estimate.value, "low": estimate.low, "high": estimate.high}
