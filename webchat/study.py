"""A study's folder, and the settings in its `study.toml`."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dm.domains.transit.timetable import Timetable
from dm.errors import InputError, suggest
from dm.files import write_whole
from dm.policies import make_policy
from dm.policies.learner import Learner
from simulator.conditions import Condition

STUDY_FILE = "study.toml"
TEMPLATE = Path(__file__).with_name("study_template.toml")

_FIXES = {
    "version": "This release reads version 1. Upgrade crowdstage for a later one.",
    "title": 'Write 1 to 200 characters in quotes, such as title = "Plan a trip".',
    "domain": 'Write domain = "transit".',
    "timetable": 'Write a path in quotes, such as timetable = "city.npz".',
    "seed": "Write a whole number from 0 up, without quotes.",
    "idle_minutes": "Write a number of minutes above 0, without quotes.",
    "conditions": "Give each condition a table of its own, headed [[conditions]].",
    "name": 'Write 1 to 60 characters in quotes, such as name = "baseline".',
    "policy": 'Write a name in quotes, such as policy = "gpsarsa".',
    "error_rate": "Write a fraction from 0 to 1, without quotes: 0.15 for 15%.",
    "learn": "Write true, false, or a number of dialogues, without quotes.",
    "reward": 'Write "judge" or "opinion".',
}


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    version: Literal[1] = 1
    title: Annotated[str, Field(min_length=1, max_length=200)] = "Plan a trip"
    domain: Literal["transit"] = "transit"
    timetable: str | None = None
    seed: Annotated[int, Field(ge=0)] = 1
    idle_minutes: Annotated[float, Field(gt=0, le=10**6)] = 30
    conditions: Annotated[list[Condition], Field(min_length=1)] = [Condition(name="baseline")]


def init_study(folder: Path) -> Path:
    path = folder / STUDY_FILE
    if path.exists():
        raise InputError(f"{path} already exists. Edit it, or choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder ({error.strerror}). Choose another.") from error
    write_whole(path, TEMPLATE.read_bytes())
    return path


def load_study(folder: Path) -> Study:
    path = folder / STUDY_FILE
    try:
        study = Study.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Start a study with `crowdstage init {folder}`.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: {error}{_quoted_line(path, error)}. "
            "Write each key once, as key = value, with text in straight quotes."
        ) from None
    except ValidationError as error:
        problems = dict.fromkeys(_explain(dict(problem)) for problem in error.errors())
        raise InputError("\n".join(f"{path}: {problem}" for problem in problems)) from None
    if study.timetable and not (folder / study.timetable).is_file():
        raise InputError(
            f"{path}: timetable {study.timetable!r} is not there. Make it with `crowdstage timetable import`."
        )
    if study.timetable:
        Timetable.load(folder / study.timetable)
    for number, condition in enumerate(study.conditions, start=1):
        if problem := _condition_problem(condition, study.conditions[: number - 1], folder):
            raise InputError(f"{path}: condition {number}, {problem}")
    return study


def _condition_problem(condition: Condition, earlier: Sequence[Condition], folder: Path) -> str | None:
    if condition.name.strip().casefold() in [other.name.strip().casefold() for other in earlier]:
        return f"name: {condition.name!r} is used twice. Give each condition its own."
    try:
        policy = make_policy(condition.policy, folder)
    except InputError as error:
        return f"policy: {error}"
    if condition.learn and not isinstance(policy, Learner):
        return f'learn: {condition.policy} cannot learn. Remove `learn`, or write policy = "gpsarsa".'
    return None


def _explain(problem: dict[str, Any]) -> str:
    location = problem["loc"]
    in_condition = len(location) > 2
    where, key = (f"condition {location[1] + 1}, ", location[2]) if in_condition else ("", location[0])
    if problem["type"] == "extra_forbidden":
        if key in (Study if in_condition else Condition).model_fields:
            there = "above the first" if in_condition else "under a"
            return f"{where}{key} is in the wrong place. Move it {there} [[conditions]]."
        return f"{where}{key} is not a key. {suggest(key, (Condition if in_condition else Study).model_fields)}"
    found = "is missing" if problem["type"] == "missing" else f"cannot be {problem['input']!r:.60}"
    return f"{where}{key} {found}. {_FIXES[key]}"


def _quoted_line(path: Path, error: tomllib.TOMLDecodeError) -> str:
    """The line that the parser stopped at, since its message gives a number but not the key."""
    number = str(error).rpartition("at line ")[2].partition(",")[0]
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    return f", in `{lines[int(number) - 1 if number.isdigit() else -1].strip():.80}`"
