"""The log's record of the settings that batches run under, kept in step with `study.toml`."""

import hashlib
import json
from pathlib import Path

from analysis.history import History
from analysis.log import Log, Row
from dm.errors import InputError
from dm.policies import make_policy
from dm.policies.learner import Learner
from simulator.conditions import Condition
from webchat.study import STUDY_FILE, Study

_STARTED = "exists (select 1 from workers where workers.batch = batches.name)"


class StudyChanged(InputError):
    """`study.toml` now gives another meaning to a condition that workers have already met."""


def settings_of(batch: Row) -> Study:
    return Study.model_validate_json(batch["settings"])


def timetable_hash(folder: Path, study: Study) -> str | None:
    return hashlib.sha256((folder / study.timetable).read_bytes()).hexdigest() if study.timetable else None


def adopt(log: Log, folder: Path, study: Study) -> None:
    """Apply the study file to the batches that nobody has joined. The others keep their settings."""
    started = log.rows(f"select settings from batches where {_STARTED}")
    in_use = {condition.name for batch in started for condition in settings_of(batch).conditions}
    timetable = timetable_hash(folder, study)
    if started and timetable != log.setting("timetable"):
        raise InputError(
            f"{folder / STUDY_FILE}: timetable has changed since workers began. Restore it, or start a new study."
        )
    recorded = log.conditions()
    for name in recorded.keys() - in_use:
        log.execute("delete from policies where condition = ?", [name])
        log.execute("delete from conditions where name = ?", [name])
    for condition in study.conditions:
        if condition.name in in_use:
            _require_unchanged(log, folder, condition, recorded[condition.name])
        else:
            _record(log, folder, condition)
    in_order = dict.fromkeys([*(condition.name for condition in study.conditions), *log.conditions()])
    for position, name in enumerate(in_order, start=1):
        log.execute("update conditions set position = ? where name = ?", [position, name])
    log.execute(f"update batches set settings = ? where not {_STARTED}", [study.model_dump_json()])
    for key in ("title", "domain", "seed"):
        log.set_setting(key, getattr(study, key))
    log.set_setting("timetable", timetable)


def _record(log: Log, folder: Path, condition: Condition) -> None:
    log.table("conditions").insert(condition.model_dump() | {"position": 0, "learn": json.dumps(condition.learn)})
    if isinstance(policy := make_policy(condition.policy, folder), Learner):
        History(log).save(condition.name, 0, policy)


def _require_unchanged(log: Log, folder: Path, condition: Condition, recorded: Condition) -> None:
    # By repr, because `learn = true` equals `learn = 1`.
    changes = [f"{key} was {old!r}" for key, old in recorded if repr(old) != repr(getattr(condition, key))]
    if not changes and condition.policy.endswith(".npz"):
        current = Learner.from_bytes((folder / condition.policy).read_bytes(), condition.policy)
        if current.to_bytes() != History(log).learner(condition.name, 0).to_bytes():
            changes.append(f"{condition.policy} held another policy")
    if changes:
        raise StudyChanged(
            f"{folder / STUDY_FILE}: condition {condition.name!r} has already run, and {', '.join(changes)}. "
            "Restore that, or give the changed condition a new name."
        )
