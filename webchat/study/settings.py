"""The log's record of the settings that batches run under, kept in step with `study.toml`."""

import json
import logging
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from analysis.log.batches import all_batches, started_batches, unstarted_batches, update_batch
from analysis.log.conditions import add_condition, delete_condition, order_conditions, update_access
from analysis.log.database import Log, Row
from analysis.log.learners import LearnerHistory
from dm.errors import InputError
from dm.files import read_text
from dm.files.plugins import file_of
from dm.pipeline.policies import for_domain, is_own
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.learner import Learner
from simulator.conditions import Condition
from simulator.tasks.task import task_from_json
from webchat.pay.money import cents
from webchat.study.design import changed_design
from webchat.study.resources import BatchFiles, StudyResources
from webchat.study.study_file import STUDY_FILE, Study
from webchat.study.wording import keep_images
from webchat.translation.translator import Translator, translator_for

logger = logging.getLogger(__name__)


class StudyChanged(InputError):
    """`study.toml` now gives another meaning to a condition that workers have already met."""


def settings_of(batch: Mapping[str, Any]) -> Study:
    """The study's settings as this batch runs them."""
    return _parsed(batch["settings"])


def files_of(batch: Mapping[str, Any]) -> BatchFiles:
    """The batch's own copy of the consent text, instructions and tasks."""
    return BatchFiles(**json.loads(batch["files"]))


def translator_of(batch: Mapping[str, Any]) -> Translator:
    """The translator into the batch's language, with its own copy of the researcher's translation."""
    return translator_for(settings_of(batch).language, files_of(batch).translation)


def newest_translator(log: Log) -> Translator:
    """The translator of the newest batch, or else the English one."""
    return translator_of(batches[-1]) if (batches := all_batches(log)) else translator_for()


def batch_columns(resources: StudyResources) -> Row:
    """The columns of `batches` that come from the study's folder."""
    study, files = resources.study, json.dumps(resources.files._asdict())
    return {"settings": study.model_dump_json(), "files": files, "primary_outcome": str(study.primary)}


def follows_study_file(batch: Mapping[str, Any], resources: StudyResources) -> bool:
    """Whether a batch's settings mean what the study's folder now says, whichever release stored them."""
    stored, current = (
        (files._replace(tasks=()), [*map(task_from_json, files.tasks)]) for files in (files_of(batch), resources.files)
    )
    return (
        settings_of(batch).model_dump_json() == resources.study.model_dump_json()  # as text, since True == 1
        and stored == current
    )


def edited_code(log: Log, resources: StudyResources) -> Path | None:
    """The first file of a researcher's own that is not as the log has it."""
    return next(filter(None, (_if_edited(log, resources, one) for one in log.conditions().values())), None)


def apply_study_file(log: Log, resources: StudyResources) -> None:
    """Apply the study file to the batches that nobody has joined. The others keep their settings."""
    study, path = resources.study, resources.folder / STUDY_FILE
    started = started_batches(log)
    in_use = {condition.name for batch in started for condition in settings_of(batch).conditions}
    if isinstance(study.primary, int) and study.primary > len(resources.metadata.task.stages):
        raise InputError(f"{path}: primary is {study.primary}, but there is no such stage. Choose one that there is.")
    if study.batches_per_worker > 1 and resources.tasks.listed:
        raise InputError(f"{path}: batches_per_worker would show a worker one of the domain's tasks twice. Remove it.")
    if started and (part := changed_design(log, resources.design)):
        raise InputError(f"{path}: {part} has changed since workers began. Restore it, or start a new study.")
    recorded = log.conditions()
    for name in in_use:
        _require_same_code(log, resources, recorded[name])
    for name in recorded.keys() - in_use:
        LearnerHistory(log).discard(name)
        delete_condition(log, name)
    for condition in study.conditions:
        if condition.name in in_use:
            _require_unchanged(log, resources, condition, recorded[condition.name])
            update_access(log, condition)
        else:
            _record(log, resources, condition)
    order_conditions(log, dict.fromkeys([*(condition.name for condition in study.conditions), *log.conditions()]))
    for batch in unstarted_batches(log):
        if 0 < (listed := len(resources.files.tasks)) < batch["tasks"]:
            raise InputError(
                f"{path}: task_list has {listed} task(s), but each worker of batch {batch['name']} does "
                f"{batch['tasks']}. Add tasks, or lower --tasks."
            )
        if 0 < (listed := len(resources.tasks.listed)) < batch["tasks"]:
            logger.warning(f"The domain has {listed} task(s), so each worker of batch {batch['name']} meets one twice.")
        _warn_about_questions(study, batch)
        _warn_about_language(resources)
        keep_images(log, resources.images)
        if not follows_study_file(batch, resources):
            update_batch(log, batch["name"], **batch_columns(resources))
            logger.warning("Nobody has joined batch %s yet, so it takes the changes to the study.", batch["name"])
    for key in ("title", "seed"):
        log.set_setting(key, getattr(study, key))
    resources.design.save(log)


@lru_cache(maxsize=64)
def _parsed(settings: str) -> Study:
    return Study.model_validate_json(settings)


def _warn_about_questions(study: Study, batch: Mapping[str, Any]) -> None:
    if batch["tasks"] == 1 and any(question.type for question in study.questions):
        logger.warning("Workers of batch %s have one chat, so they are asked for no preference.", batch["name"])
    if study.screens and cents(study.screening_pay or 0) > batch["reward"]:
        logger.warning("screening_pay is above the reward of batch %s, so it pays the reward.", batch["name"])


def _warn_about_language(resources: StudyResources) -> None:
    study = resources.study
    if translator_for(study.language).is_english:
        return
    if not resources.tasks.listed:
        logger.warning("Only the page is translated: this domain's cards, and our own policies, are in English.")
    elif any(condition.error_rate for condition in study.conditions):
        logger.warning("The noise replaces words with English ones, whatever the study's language.")


def _record(log: Log, resources: StudyResources, condition: Condition) -> None:
    add_condition(log, condition)
    if source := _source(condition):
        log.set_setting(f"code of {condition.name}", resources.digest(source))
    if condition.prompt:
        log.set_setting(f"prompt of {condition.name}", read_text(resources.folder / condition.prompt))
    LearnerHistory(log).begin(condition.name, _policy(resources, condition))


def _policy(resources: StudyResources, condition: Condition) -> Policy | None:
    try:
        if policy := (system := condition.make_system(resources.folder)).policy:
            system.check(resources.domain)
        return policy and for_domain(policy, resources.domain.ontology)
    except InputError as error:
        raise InputError(f"{resources.folder / STUDY_FILE}: condition {condition.name!r}, policy: {error}") from None


def _source(condition: Condition) -> str | None:
    """The file of a researcher's own policy, bot or prompt."""
    code = condition.function or condition.policy
    return file_of(code) if is_own(code) else condition.prompt or None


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
