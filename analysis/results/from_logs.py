"""Results from one log, or from several that are pooled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.log import outcomes
from analysis.log.database import Log
from analysis.log.importers.dialogues import Origin, origin
from analysis.log.learners import met_a_changed_policy
from analysis.log.simulated_dialogues import has_opinions
from analysis.log.visits import person_of
from analysis.results.analysis_set import CHANGED, FROZEN, LEARNING
from analysis.results.measures import EFFORT, MINUTES
from analysis.results.model import (
    KEYS_FOR_A_LOG,
    Results,
    require_one_kind,
    stacked,
    with_success,
)
from analysis.results.questions import scored_questions
from dm.errors import InputError
from simulator.conditions import Condition


def read_logs(logs: Sequence[Log], names: Sequence[str]) -> Results:
    """Read the logs' results. Conditions of one name are pooled, and an ID in several logs is one worker."""
    _require_different(logs, names)
    imported = _origin(logs, names)
    simulated = require_one_kind({name: log.is_simulated for log, name in zip(logs, names, strict=True)})
    conditions, stage_names = _conditions(logs, names), _stage_names(logs, names)
    if imported:
        stage_names = dict(enumerate(imported.stages, start=1))
    stages = stacked([(outcomes.stages(log), number * KEYS_FOR_A_LOG) for number, log in enumerate(logs)])
    dialogues, batches = [], []
    for number, log in enumerate(logs):
        offset, suffix = number * KEYS_FOR_A_LOG, f" (log {number + 1})" if len(logs) > 1 else ""
        own = outcomes.dialogues(log)
        changed = imported.changed if imported else met_a_changed_policy(log)
        own["frozen_phase"] = np.where(own["dialogue"].isin(changed), CHANGED, FROZEN)
        dialogues.append((own.assign(task=own["task"] + offset, batch=own["batch"] + suffix), offset))
        batches.append(outcomes.batches(log).set_index("batch").add_suffix(suffix, axis=0))
    everyone = stacked(dialogues).set_index("dialogue")

    # A forgotten worker has no ID, so each of their dialogues stands alone.
    people = everyone["worker_id"].map(person_of).mask(everyone["worker_id"] == "", " " + everyone.index.astype(str))
    learns = everyone["condition"].isin([name for name, condition in conditions.items() if condition.learn])
    everyone = everyone.assign(
        worker=pd.factorize(people)[0],
        task_id=everyone["task"] % KEYS_FOR_A_LOG,
        task=pd.factorize(everyone["task"])[0],
        phase=np.where(
            learns, np.where(everyone["explores"] | everyone["pilot"], LEARNING, everyone["frozen_phase"]), ""
        ),
    )
    title = " + ".join(dict.fromkeys(log.setting("title") or name for log, name in zip(logs, names, strict=True)))
    everyone = with_success(everyone, stages, list(stage_names))
    questions = scored_questions(every_batch := pd.concat(batches))
    effort = [measure for measure in EFFORT if not imported or measure.name == "turns"]
    ratings = [question.measure for question in questions if question.is_outcome]
    return Results(
        title,
        simulated,
        conditions,
        stage_names,
        everyone,
        stages,
        logs,
        every_batch,
        measures=[*effort, *ratings],
        meaningless=[MINUTES, *([] if all(map(has_opinions, logs)) else ratings)] if simulated and not imported else [],
        questions=questions,
        has_workers=not imported or imported.has_workers,
        imported_from=imported.format if imported else None,
    )


def _origin(logs: Sequence[Log], names: Sequence[str]) -> Origin | None:
    """Say where the dialogues were imported from, if they came without their study. Such a log is pooled with none."""
    origins = {name: found for log, name in zip(logs, names, strict=True) if (found := origin(log))}
    if origins and len(logs) > 1:
        raise InputError(
            f"{next(iter(origins))} was imported, and cannot be pooled with another log. Import all the files at once."
        )
    return next(iter(origins.values()), None)


def _require_different(logs: Sequence[Log], names: Sequence[str]) -> None:
    """A copy would count its dialogues twice. Two logs that began with the same visit are one log."""
    seen: dict[str | None, str] = {}
    for log, name in zip(logs, names, strict=True):
        if (first := outcomes.fingerprint(log)) and first in seen:
            raise InputError(f"{seen[first]} and {name} are the same log, or copies of it. Give only the newer.")
        seen[first] = name


def _conditions(logs: Sequence[Log], names: Sequence[str]) -> dict[str, Condition]:
    conditions: dict[str, Condition] = {}
    for log, source in zip(logs, names, strict=True):
        for name, condition in log.conditions().items():
            first = conditions.setdefault(name, condition).without_access()
            this = condition.without_access()
            if changed := [key for key, value in first if (key, value) not in this]:
                raise InputError(
                    f"{source}: condition {name!r} has another {changed[0]} than in an earlier log, so the two "
                    "cannot be pooled. Report on these logs one at a time."
                )
    return conditions


def _stage_names(logs: Sequence[Log], names: Sequence[str]) -> dict[int, str]:
    plans = [(log.setting("metadata") or {"task": {"stages": []}})["task"]["stages"] for log in logs]
    for plan, name in zip(plans, names, strict=True):
        if plan != plans[0]:
            raise InputError(f"{name} has other stages than {names[0]}. Report on these logs one at a time.")
    return dict(enumerate(plans[0], start=1))
