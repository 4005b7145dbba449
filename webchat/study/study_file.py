"""A study's folder, and the settings in its `study.toml`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from analysis.results import scales
from analysis.results.measures import EFFORT, WHOLE_TASK
from dm.domains import names_code
from dm.errors import InputError, command_line, suggest
from dm.files.settings import Settings, read_toml, validated
from dm.pipeline.policies.learner import Learner
from simulator.conditions import Condition
from simulator.users.config import SimulatedUserConfigs
from webchat.pay.money import cents
from webchat.study.survey import DEFAULT_QUESTIONS, Questions
from webchat.translation.translator import N_, Translator, locale_of

STUDY_FILE = "study.toml"
MAX_CONDITIONS = 50
SHIPPED_DOMAINS = ("transit", "travel")
DEFAULT_TITLE = N_("Chat with an assistant")
DEFAULT_DESCRIPTION = N_(
    "Chat with an automated assistant to do a few short tasks. Your pay does not depend on success."
)

_FIXES = {
    "version": "This release reads version 1. Upgrade crowdstage for a later one.",
    "title": 'Write 1 to 200 characters in quotes, such as title = "Plan a trip".',
    "language": 'Write the code of a language in quotes, such as language = "de" or "pt-BR".',
    "domain": 'Write "transit", "travel", the path of a domain\'s folder, or module:name, in quotes.',
    "templates": 'Write a path in quotes, such as templates = "understanding.toml".',
    "weather": 'Write "scenario" or "open-meteo".',
    "primary": 'Write the number of a stage without quotes, or an outcome in quotes, such as "whole_task".',
    "users": 'Write a path in quotes, such as users = "users.toml".',
    "stages": 'Write a list of names, such as stages = ["connection", "details"].',
    "timetable": 'Write a path in quotes, such as timetable = "city.npz".',
    "seed": "Write a whole number from 0 up, of at most 18 digits, without quotes.",
    "idle_minutes": "Write a number of minutes above 0, without quotes.",
    "currency": 'Write three capital letters in quotes, such as currency = "GBP".',
    "conditions": "Give each condition a table of its own, headed [[conditions]].",
    "name": 'Write 1 to 60 characters in quotes, such as name = "baseline".',
    "policy": 'Write a name in quotes, such as policy = "gpsarsa".',
    "settings": 'Write a table, such as settings = { kernel = "sum" }.',
    "confusions": 'Write "sound" or "uniform".',
    "error_rate": "Write a fraction from 0 to 1, without quotes: 0.15 for 15%.",
    "learn": "Write true, false, or a number of dialogues, without quotes.",
    "url": 'Write an address in quotes, such as url = "http://127.0.0.1:8080/v1".',
    "model": "Write the model's name in quotes.",
    "prompt": 'Write a path in quotes, such as prompt = "prompt.txt".',
    "function": 'Write module:name in quotes, such as function = "bot:reply".',
    "control": 'Write another condition\'s name in quotes, such as control = "baseline".',
    "reward": 'Write "judge" or "opinion".',
}


def _in_whole_cents(amount: float) -> float:
    return cents(amount) / 100


def _a_known_language(language: str) -> str:
    locale_of(language)
    return language


Minutes = Annotated[float, Field(gt=0, le=10**6)]
Money = Annotated[float, AfterValidator(_in_whole_cents)]


class ProlificSettings(Settings):
    """The `[prolific]` table of `study.toml`."""

    description: str = DEFAULT_DESCRIPTION
    workspace: str | None = None
    project: str | None = None
    filters: list[dict[str, Any]] = Field(default_factory=list)  # as Prolific's API takes them


class Study(BaseModel):
    """The settings in a `study.toml`. docs/study.md describes each key, and `load_study` reads one::

    study = load_study(Path("my-study"))
    print(study.title, [condition.name for condition in study.conditions])
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    version: Literal[1] = 1
    title: Annotated[str, Field(min_length=1, max_length=200)] = DEFAULT_TITLE
    language: Annotated[str, AfterValidator(_a_known_language)] = "en"
    domain: str = "transit"
    timetable: str | None = None
    templates: str | None = None
    weather: Literal["scenario", "open-meteo"] = "scenario"
    users: str | None = None
    stages: list[str] = []
    primary: str | Annotated[int, Field(ge=1)] = "whole_task"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    idle_minutes: Minutes = 30
    start_minutes: Minutes = 5
    batches_per_worker: Annotated[int, Field(ge=1, le=10**6)] = 1
    consent: str | None = None
    instructions: str | None = None
    contact: Annotated[str, Field(max_length=300)] = ""
    task_list: str | None = None
    questions: Questions = DEFAULT_QUESTIONS
    currency: Annotated[str, Field(pattern="^[A-Z]{3}$")] = "USD"
    pay_per_task: Money = 0
    minimum_hourly: Money = 0
    screening_pay: Money | None = None
    allow_ai: bool = True
    allow_pasting: bool = True
    prolific: ProlificSettings = ProlificSettings()
    simulated_users: SimulatedUserConfigs = Field(default=[], exclude=True)  # no batch keeps them, so they may change
    conditions: Annotated[list[Condition], Field(min_length=1, max_length=MAX_CONDITIONS)] = [
        Condition(name="baseline")
    ]

    def title_in(self, translator: Translator) -> str:
        """Give the title for workers. Only our default is translated."""
        return translator.gettext(DEFAULT_TITLE) if self.title == DEFAULT_TITLE else self.title

    @property
    def screens(self) -> bool:
        """Whether its first questions turn some people away."""
        return any(question.require for question in self.questions)

    @property
    def minutes_to_start(self) -> float:
        """How long a worker who has typed nothing keeps their place."""
        return min(self.start_minutes, self.idle_minutes)


def load_study(folder: Path) -> Study:
    """Read and check the `study.toml` in `folder`. An `InputError` names any fault and its remedy::

    study = load_study(Path("my-study"))
    """
    path = folder / STUDY_FILE
    if not path.is_file():
        raise InputError(f"{path}: no such file. Start a study with `{command_line('init', folder)}`.")
    study = _read(path)
    if study.task_list and study.batches_per_worker > 1:
        raise InputError(f"{path}: task_list with batches_per_worker would show a worker a task twice. Remove one.")
    if study.timetable and not (folder / study.timetable).is_file():
        raise InputError(
            f"{path}: timetable {study.timetable!r} is not there. Make it with `crowdstage timetable import`."
        )
    if not (study.domain in SHIPPED_DOMAINS or names_code(study.domain) or (folder / study.domain).is_dir()):
        raise InputError(f"{path}: domain {study.domain!r} is not a folder there. {_FIXES['domain']}")
    for number, condition in enumerate(study.conditions, start=1):
        if problem := _condition_problem(condition, study.conditions[: number - 1], folder):
            raise InputError(f"{path}: condition {number}, {problem}")
    if problem := _comparison_problem(study) or _scale_problem(study):
        raise InputError(f"{path}: {problem}")
    return study


def _comparison_problem(study: Study) -> str | None:
    ratings = [question.name for question in study.questions if question.is_outcome]
    outcomes = [WHOLE_TASK, *(measure.name for measure in EFFORT), *ratings]
    if isinstance(study.primary, str) and study.primary not in outcomes:
        return f"primary cannot be {study.primary!r:.60}. {_FIXES['primary']} {suggest(study.primary, outcomes)}"
    controls = {condition.name: condition.control for condition in study.conditions}
    for number, (name, control) in enumerate(controls.items(), start=1):
        if control and control not in controls:
            return f"condition {number}, control: there is no condition {control!r}. {suggest(control, controls)}"
        if control and controls[control] == name:
            return f"condition {number}, control: {name!r} is compared with itself, or both ways. Remove one `control`."
    return None


def _scale_problem(study: Study) -> str | None:
    locale = locale_of(study.language)
    if locale.language in scales.LANGUAGES or study.questions == DEFAULT_QUESTIONS:
        return None
    for question in study.questions:
        if question.is_outcome and not question.scores and scales.may_hide_an_opt_out(question.choices):
            in_order = ", ".join(f"{json.dumps(one, ensure_ascii=False)} = {n:g}" for one, n in question.scale.items())
            return (
                f"question {question.name!r} needs scores, since we cannot tell which choices decline to answer in "
                f"{locale.english_name}. Write scores = {{ {in_order} }}, without any that do."
            )
    return None


def _read(path: Path) -> Study:
    data = read_toml(path)
    try:
        return Study.model_validate(data)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(dict(problem)) for problem in error.errors())
    if None in problems:  # a key with no advice of its own
        return validated(Study, data, path)
    raise InputError("\n".join(f"{path}: {problem}" for problem in problems))


def _condition_problem(condition: Condition, earlier: Sequence[Condition], folder: Path) -> str | None:
    if condition.name.strip().casefold() in [other.name.strip().casefold() for other in earlier]:
        return f"name: {condition.name!r} is used twice. Give each condition its own."
    try:
        policy = condition.make_system(folder).policy
    except InputError as error:
        return f"policy: {error}"
    if condition.learn and not isinstance(policy, Learner):
        return f'learn: {condition.policy} cannot learn. Remove `learn`, or write policy = "gpsarsa".'
    return None


def _explain(problem: dict[str, Any]) -> str | None:
    location = problem["loc"]
    if location[0] in ("questions", "prolific", "simulated_users") or problem["type"] == "too_long":
        return None
    in_condition = location[0] == "conditions" and len(location) > 2
    where, key = (f"condition {location[1] + 1}, ", location[2]) if in_condition else ("", location[0])
    if problem["type"] == "extra_forbidden":
        if key in (Study if in_condition else Condition).model_fields:
            there = "above the first" if in_condition else "under a"
            return f"{where}{key} is in the wrong place. Move it {there} [[conditions]]."
        return f"{where}{key} is not a key. {suggest(key, (Condition if in_condition else Study).model_fields)}"
    found = "is missing" if problem["type"] == "missing" else f"cannot be {problem['input']!r:.60}"
    return f"{where}{key} {found}. {_FIXES[key]}" if key in _FIXES else None
