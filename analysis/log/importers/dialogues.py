"""Dialogues from another format, and how a log keeps them. Such a log has no domain, so nothing in it is simulated."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, convert, to_builtins

from analysis.log.conditions import add_condition, order_conditions
from analysis.log.database import Log, Row
from analysis.log.records import PRODUCT_VERSION, turn_columns
from dm.errors import InputError
from dm.saved_state import to_json
from dm.turn import Turn
from simulator.conditions import Condition
from simulator.tasks.task import Stage, Task

UNKNOWN = "unknown"  # a system's kind, or how a stage ended
ONLY_STAGE = "stage 1"
LONGEST_NAME, MOST_CONDITIONS, MOST_STAGES = 60, 50, 50
_NO_CLOCK = datetime(2000, 1, 1)

Verdict = bool | Annotated[int, Meta(ge=0, le=1)] | None


class Origin(Struct):
    """What an imported log says of itself, as its setting `imported`."""

    format: str
    files: list[str]
    stages: list[str]  # none if the files do not say what succeeded
    has_workers: bool
    changed: list[int]  # the dialogues that met a frozen policy which had been changed


class ImportedStage(Struct):
    """How a stage came out, with the keys of our own exports."""

    stage: int = 1
    name: str = ONLY_STAGE
    success: Verdict = None
    ending: str = UNKNOWN
    turns: int = 0
    answer: dict[str, str] | None = None
    answer_right: Verdict = None
    opinion: Verdict = None


@dataclass
class ImportedDialogue:
    """A dialogue, with whatever its file says of it."""

    where: str  # for a message
    identity: object  # equal only for two copies of one dialogue
    condition: str
    batch: str
    task: Task
    turns: Sequence[Turn]
    stages: Sequence[ImportedStage] = ()  # those that have ended, if the file says how
    is_simulated: bool = False
    greeting: str = ""
    prompt: str = ""
    dataset: str = ""  # ConvLab's name for it
    study: str = ""
    worker: str = ""
    status: str = "finished"
    position: int = -1
    started_at: str = ""
    policy_version: int = 0
    phase: str = ""
    control: str = ""
    primary: str = ""
    is_pilot: bool = False
    is_excluded: bool = False
    survey: Mapping[str, Any] | None = None
    scales: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by question: each choice's score

    @property
    def counts(self) -> bool:
        """Whether it has a typed turn and is closed."""
        return bool(self.turns) and self.status not in ("active", "spoiled")


def origin(log: Log) -> Origin | None:
    """Say where a log's dialogues came from, unless it is a study's own or was made from a release of one."""
    return convert(stored, Origin) if (stored := log.setting("imported")) else None


def described_task(name: str, scenario: str = "", stages: Sequence[str] = ()) -> Task:
    """Make a task that is known only by a name and perhaps some prose. Equal ones are one task, repeated."""
    return Task(_NO_CLOCK, tuple(Stage(stage, scenario=scenario) for stage in stages or [ONLY_STAGE]), name=name)


def as_turns(lines: Iterable[tuple[str, str]]) -> tuple[str, list[Turn]]:
    """Pair each of the user's lines with the system's after it. What the system says first is its greeting."""
    turns = [Turn(stage=1)]
    for speaker, text in lines:
        if speaker == "user":
            turns.append(Turn(1, text))
        else:
            turns[-1].reply = "\n\n".join(filter(None, [turns[-1].reply, text]))
    return turns[0].reply, turns[1:]


def store(log: Log, dialogues: Sequence[ImportedDialogue], form: str, files: list[str]) -> None:
    """Write dialogues into an empty log. `form` names their format."""
    _require_one_set(dialogues)
    if len({dialogue.study for dialogue in dialogues}) > 1:  # a batch's name means nothing outside its study
        dialogues = [replace(one, batch=f"{one.batch} ({one.study})") if one.study else one for one in dialogues]
    changed = [number for number, dialogue in enumerate(dialogues, start=1) if dialogue.phase == "changed"]
    about = Origin(form, files, _stage_names(dialogues), all(dialogue.worker for dialogue in dialogues), changed)
    with log.transaction():
        log.set_setting("title", " + ".join(files))
        log.set_setting("simulated", dialogues[0].is_simulated)
        log.set_setting("has pseudonyms", True)
        log.set_setting("imported", to_builtins(about))
        _store_conditions(log, dialogues)
        _store_batches(log, dialogues)
        tasks: dict[str, int] = {}
        for number, dialogue in enumerate(dialogues, start=1):
            if (spec := to_json(dialogue.task)) not in tasks:
                tasks[spec] = log.insert(
                    "tasks", {"batch": dialogue.batch, "block": number, "position": 1, "spec": spec}
                )
            if not about.stages:  # transcripts are shown by stage
                dialogue.stages = [ImportedStage(turns=len(dialogue.turns))]
            try:
                _store_dialogue(log, dialogue, number, tasks[spec])
            except OverflowError:
                raise InputError(f"{dialogue.where}: a number is too large. Correct it.") from None


def _require_one_set(dialogues: Sequence[ImportedDialogue]) -> None:
    first, seen = dialogues[0], dict[object, str]()
    for dialogue in dialogues:
        if (key := (dialogue.condition, dialogue.identity)) in seen:
            raise InputError(
                f"{dialogue.where} is the same dialogue as {seen[key]}, and would count twice. "
                "Give files that do not overlap."
            )
        seen[key] = dialogue.where
        if dialogue.is_simulated != first.is_simulated:
            simulated, real = (first, dialogue) if first.is_simulated else (dialogue, first)
            raise InputError(f"{simulated.where} is simulated, and {real.where} is not. Import them into two logs.")


def _stage_names(dialogues: Sequence[ImportedDialogue]) -> list[str]:
    """Name the stages, which all must agree on. There are none if no dialogue has a verdict."""
    judged = [dialogue for dialogue in dialogues if dialogue.stages]
    if not judged:
        return []
    longest = max(judged, key=lambda dialogue: len(dialogue.task.stages))
    names = [stage.name for stage in longest.task.stages]
    if len(names) > MOST_STAGES:
        raise InputError(f"{longest.where} has over {MOST_STAGES} stages. Check that it is the right file.")
    if other := next((dialogue for dialogue in dialogues if dialogue.counts and not dialogue.stages), None):
        raise InputError(f"{longest.where} has a verdict, and {other.where} has none. Import them into two logs.")
    for dialogue in judged:
        planned = list(enumerate((stage.name for stage in dialogue.task.stages), start=1))
        if [(stage.stage, stage.name) for stage in dialogue.stages] != planned[: len(dialogue.stages)]:
            raise InputError(f"{dialogue.where}: its stages are not its task's, from 1 on. Write the file again.")
        if [name for _, name in planned] != names[: len(planned)]:
            raise InputError(f"{dialogue.where} has other stages than {longest.where}. Import them into two logs.")
    return names


def _store_conditions(log: Log, dialogues: Sequence[ImportedDialogue]) -> None:
    firsts = {dialogue.condition: dialogue for dialogue in reversed(dialogues)}
    learners = {dialogue.condition for dialogue in dialogues if dialogue.phase}
    names = list(dict.fromkeys(dialogue.condition for dialogue in dialogues))
    if len(names) > MOST_CONDITIONS:
        raise InputError(f"{firsts[names[-1]].where}: there are over {MOST_CONDITIONS} conditions. Import fewer.")
    for name, first in firsts.items():
        if not 0 < len(name.strip()) <= len(name) <= LONGEST_NAME:
            raise InputError(
                f"{first.where}: the condition is {name!r:.80}. Name it in 1 to {LONGEST_NAME} characters."
            )
        add_condition(log, Condition(name=name, policy=UNKNOWN, learn=name in learners, control=first.control))
        if first.prompt:
            log.set_setting(f"prompt of {name}", first.prompt)
    order_conditions(log, sorted(names, key=lambda name: bool(firsts[name].control)))


def _store_batches(log: Log, dialogues: Sequence[ImportedDialogue]) -> None:
    lasts = {dialogue.batch: dialogue for dialogue in dialogues}
    for number, (name, last) in enumerate(lasts.items(), start=1):
        questions = [
            {"name": question, "label": question, "choices": list(scores), "scores": scores}
            for question, scores in last.scales.items()
        ]
        terms: Row = {"name": name, "number": number, "places": 0, "tasks": 1, "status": "closed", "created_at": ""}
        own = {
            "settings": json.dumps({"questions": questions}),
            "pilot": last.is_pilot,
            "primary_outcome": last.primary,
        }
        log.insert("batches", terms | own)


def _store_dialogue(log: Log, dialogue: ImportedDialogue, number: int, task: int) -> None:
    visit = {"worker": dialogue.worker or f"{UNKNOWN} {number}", "batch": dialogue.batch}
    plain = ("condition", "status", "position", "started_at", "policy_version", "greeting")
    log.insert(
        "dialogues",
        {"id": number, "task": task, "seed": 0, "product_version": PRODUCT_VERSION, "judge_version": 0}
        | {"explores": dialogue.phase == "learning", "survey": to_json(dialogue.survey) if dialogue.survey else None}
        | {key: getattr(dialogue, key) for key in plain}
        | visit,
    )
    for at, turn in enumerate(dialogue.turns, start=1):
        place = {"dialogue": number, "number": at, "policy_version": dialogue.policy_version, "at": ""}
        columns = turn_columns(turn) | place | {"look_ups": to_json(turn.calls) if turn.calls else None}
        # Most are null, which sqlite3 is slow to bind.
        log.insert("turns", {name: value for name, value in columns.items() if value is not None})
    for stage in dialogue.stages:
        answer = None if stage.answer is None else to_json(stage.answer)
        log.insert("stages", to_builtins(stage) | {"dialogue": number, "answer": answer})
    if dialogue.is_excluded:
        log.insert("exclusions", visit | {"reason": UNKNOWN, "excluded_at": ""}, replace=True)
