"""The log's record of the settings that batches run under, kept in step with `study.toml`."""

import json
import logging
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from analysis.log.database import JSON_KEYS, Log, Row
from analysis.log.learners import LearnerHistory
from dm.errors import InputError
from dm.files import read_text
from dm.pipeline.policies import for_domain, is_own
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.learner import Learner
from simulator.conditions import Condition
from webchat.study.resources import BatchFiles, StudyResources
from webchat.study.study_file import STUDY_FILE, Study

_STARTED = (
    "(exists (select 1 from visits where visits.batch = batches.name)"
    " or (status = 'open' and name in (select batch from prolific_studies)))"
)

logger = logging.getLogger(__name__)


class StudyChanged(InputError):
    """`study.toml` now gives another meaning to a condition that workers have already met."""


def settings_of(batch: Mapping[str, Any]) -> Study:
    return _parsed(batch["settings"])


def files_of(batch: Mapping[str, Any]) -> BatchFiles:
    return BatchFiles(**json.loads(batch["files"]))


def batch_columns(resources: StudyResources) -> Row:
    """The columns of `batches` that come from the study's folder."""
    study, files = resources.study, json.dumps(resources.files._asdict())
    return {"settings": study.model_dump_json(), "files": files, "primary_outcome": str(study.primary)}


def changed_design(log: Log, resources: StudyResources) -> str | None:
    """The first part of the study's design that is not as the log has it."""
    recorded = log.setting("design") or resources.design
    return next((part for part, digest in resources.design.items() if recorded[part] != digest), None)


def edited_code(log: Log, resources: StudyResources) -> Path | None:
    """The first file of a researcher's own that is not as the log has it."""
    return next(filter(None, (_if_edited(log, resources, one) for one in log.conditions().values())), None)


def apply_study_file(log: Log, resources: StudyResources) -> None:
    """Apply the study file to the batches that nobody has joined. The others keep their settings."""
    study, path = resources.study, resources.folder / STUDY_FILE
    started = log.rows(f"select settings from batches where {_STARTED}")
    in_use = {condition.name for batch in started for condition in settings_of(batch).conditions}
    if isinstance(study.primary, int) and study.primary > len(resources.metadata.task.stages):
        raise InputError(f"{path}: primary is {study.primary}, but there is no such stage. Choose one that there is.")
    if started and (part := changed_design(log, resources)):
        raise InputError(f"{path}: {part} has changed since workers began. Restore it, or start a new study.")
    recorded = log.conditions()
    for name in in_use:
        _require_same_code(log, resources, recorded[name])
    for name in recorded.keys() - in_use:
        LearnerHistory(log).discard(name)
        log.execute("delete from conditions where name = ?", [name])
    for condition in study.conditions:
        if condition.name in in_use:
            _require_unchanged(log, resources, condition, recorded[condition.name])
            access = {"url": condition.url, "settings": json.dumps(condition.settings)}
            log.table("conditions").update(condition.name, access)
        else:
            _record(log, resources, condition)
    in_order = dict.fromkeys([*(condition.name for condition in study.conditions), *log.conditions()])
    for position, name in enumerate(in_order, start=1):
        log.execute("update conditions set position = ? where name = ?", [position, name])
    current = batch_columns(resources)
    for batch in log.rows(f"select * from batches where not {_STARTED}"):
        if 0 < (listed := len(resources.files.tasks)) < batch["tasks"]:
            raise InputError(
                f"{path}: task_list has {listed} task(s), but each worker of batch {batch['name']} does "
                f"{batch['tasks']}. Add tasks, or lower --tasks."
            )
        if not current.items() <= batch.items():
            log.table("batches").update(batch["name"], current)
            logger.warning("Nobody has joined batch %s yet, so it takes the changes to the study.", batch["name"])
    for key in ("title", "domain", "seed"):
        log.set_setting(key, getattr(study, key))
    log.set_setting("design", resources.design)
    log.set_setting("sketch", resources.domain.snapshot())
    log.set_setting("metadata", resources.metadata.model_dump(mode="json"))


def record_condition(log: Log, condition: Condition) -> None:
    as_json = {key: json.dumps(getattr(condition, key)) for key in JSON_KEYS}
    log.table("conditions").insert(condition.model_dump() | as_json | {"position": 0})


@lru_cache(maxsize=64)
def _parsed(settings: str) -> Study:
    return Study.model_validate_json(settings)


def _record(log: Log, resources: StudyResources, condition: Condition) -> None:
    record_condition(log, condition)
    if source := _source(condition):
        log.set_setting(f"code of {condition.name}", resources.digest(source))
    if condition.prompt:
        log.set_setting(f"prompt of {condition.name}", read_text(resources.folder / condition.prompt))
    if not condition.is_bot and isinstance(policy := _policy(resources, condition), Learner):
        LearnerHistory(log).save(condition.name, 0, policy)


def _policy(resources: StudyResources, condition: Condition) -> Policy:
    try:
        return for_domain(condition.make_policy(resources.folder), resources.domain.ontology)
    except InputError as error:
        raise InputError(f"{resources.folder / STUDY_FILE}: condition {condition.name!r}, policy: {error}") from None


def _source(condition: Condition) -> str | None:
    """The file of a researcher's own policy, bot or prompt."""
    code = condition.function or condition.policy
    return f"{code.rpartition(':')[0].removesuffix('.py')}.py" if is_own(code) else condition.prompt or None


def _if_edited(log: Log, resources: StudyResources, condition: Condition) -> Path | None:
    if (source := _source(condition)) and resources.digest(source) != log.setting(f"code of {condition.name}"):
        return resources.folder / source
    return None


def _require_same_code(log: Log, resources: StudyResources, condition: Condition) -> None:
    """The log cannot hold code, so a batch could not go on with the version that it began with."""
    if path := _if_edited(log, resources, condition):
        raise InputError(
            f"{path} has changed since condition {condition.name!r} began to run. Restore it, "
            "and give the new version a file and a condition of its own."
        )


def _require_unchanged(log: Log, resources: StudyResources, condition: Condition, recorded: Condition) -> None:
    recorded, condition = recorded.without_access(), condition.without_access()
    # By repr, because `learn = true` equals `learn = 1`.
    changes = [f"{key} was {old!r}" for key, old in recorded if repr(old) != repr(getattr(condition, key))]
    if not changes and condition.policy.endswith(".npz"):
        current = _policy(resources, condition)
        if (
            isinstance(current, Learner)
            and current.to_bytes() != LearnerHistory(log).learner(condition.name, 0).to_bytes()
        ):
            changes.append(f"{condition.policy} held another policy")
    if changes:
        raise StudyChanged(
            f"{resources.folder / STUDY_FILE}: condition {condition.name!r} has already run, and "
            f"{', '.join(changes)}. Restore that, or give the changed condition a new name."
        )
