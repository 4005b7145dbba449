"""The metadata file: goals, stages, users, noise and reward (the thesis's Tables 2.3 and 2.5)."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from numpy.random import Generator
from pydantic import AfterValidator, Field, model_validator

from dm.chance import choose
from dm.files import plugins
from dm.files.settings import Chance, Settings, WrittenItem
from dm.files.tables import read_tables
from dm.pipeline.acts import Item
from dm.provider import Tables

K = TypeVar("K")


def _require_whole(chances: Iterable[float]) -> None:
    if abs((total := sum(chances)) - 1) > 0.015:  # thirds may be written 0.33
        raise ValueError(f"the chances add up to {total:g}. Make them add up to 1.")


def _whole(chances: dict[K, float]) -> dict[K, float]:
    _require_whole(chances.values())
    return chances


Distribution = Annotated[dict[K, Chance], AfterValidator(_whole)]
Positive = Annotated[float, Field(gt=0, le=1000)]
Points = Annotated[float, Field(ge=-1e6, le=1e6)]
Count = Annotated[int, Field(ge=1, le=1000)]
Hook = Annotated[str, Field(pattern=r"^(.+:\w+)?$")]  # module:function
Situation = Literal["right", "wrong", "incomplete", "off_topic"]
Manner = Literal["direct", "over", "complete"]


class FileRelative(Settings):
    """A table that may name code or data. They are in the folder of the file that names them."""

    folder: Path = Field(default=Path(), exclude=True)

    def load(self, hook: str) -> Callable[..., Any]:
        """Import the function that `hook` names, as module:function."""
        function: Callable[..., Any] = plugins.load(hook, self.folder)
        return function


class Case(Settings):
    """A set of slots that a goal may have, and how their values are drawn."""

    chance: Chance = 0
    fixed: dict[str, str] = Field(default_factory=dict)
    sampled: list[str] = Field(default_factory=list)
    optional: dict[str, Chance] = Field(default_factory=dict)
    sources: dict[str, str] = Field(default_factory=dict)  # slot -> "table.field"


class Goal(Case, FileRelative):
    """A `goals.NAME` table: one kind of goal."""

    one_of: dict[str, list[Case]] = Field(default_factory=dict)
    same_row: bool = False  # slots from one table share a row
    post_process: Hook = ""

    @model_validator(mode="after")
    def _cases_are_whole(self) -> Self:
        for cases in self.one_of.values():
            _require_whole(case.chance for case in cases)
        return self


class StagePlan(Settings):
    """A `stages.NAME` table: a stage with a goal, or one that asks for details."""

    goal: str = ""
    ask: Annotated[int, Field(ge=0, le=10)] = 0
    among: list[str] = Field(default_factory=list)
    step: str = ""  # in the worker's list of steps
    title: str = ""  # on the card

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.goal) == bool(self.ask) or self.ask > len(set(self.among)):
            raise ValueError("give either a goal, or a number to ask and at least as many details to ask among.")
        return self


class TaskPlan(Settings):
    """The `task` table: the stages of a staged task."""

    stages: list[str] = Field(default_factory=list, max_length=50)
    turn_limit: Count = 20  # in each stage


class ReplyRule(Settings):
    """One thing that a user may say to a system act, with its chance and the case that it is for."""

    goal: str = ""
    when: Situation | None = None
    chance: Chance = 1
    say: str
    answer: Distribution[Manner] = Field(default={"direct": 1.0})
    again: bool = False  # whether slots that were already told may be volunteered

    @cached_property
    def parts(self) -> list[Item]:
        """The items of `say`, with their selectors still in place."""
        return [Item.read(part) for part in re.split(r"&(?![^()]*\))", self.say) if part.strip()]

    @cached_property
    def volunteers(self) -> bool:
        """Whether the reply may add slots that were not asked for."""
        return self.answer.get("direct") != 1

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        _ = self.parts
        return self


def alternatives(replies: list[ReplyRule]) -> dict[tuple[str, Situation | None], list[ReplyRule]]:
    """The replies that are drawn between, by the goal and situation that they are for."""
    groups: dict[tuple[str, Situation | None], list[ReplyRule]] = {}
    for reply in replies:
        groups.setdefault((reply.goal, reply.when), []).append(reply)
    return groups


def _each_is_whole(replies: list[ReplyRule]) -> list[ReplyRule]:
    for group in alternatives(replies).values():
        _require_whole(reply.chance for reply in group)
    return replies


Replies = dict[str, Annotated[list[ReplyRule], AfterValidator(_each_is_whole)]]  # by the system's act


class UserSettings(FileRelative):
    """The `user` table: how a simulated user behaves, apart from its replies."""

    patience: Distribution[Count]
    hang_up: Chance  # each time that a reply goes past the user's patience
    over_answer: Chance  # of each other slot being added, in an over answer
    details_at_once: Chance = 0.5
    accept_wrong: Chance = 0  # of taking an offer that has a wrong value
    let_pass: Chance = 0  # of answering a confirmation of wrong values as if they were right
    leave_early: Chance = 0  # of giving up in any turn, however patient
    answer_other: Chance = 0  # of meeting a question with another slot's value
    slu_error: Chance = 0  # of a value reaching the system wrong before any noise
    typos: Chance = 0.02  # for each word, at text level
    defaults: dict[str, str] = Field(default_factory=dict)
    equivalent: list[list[str]] = Field(default_factory=list)
    order: list[str] = Field(default_factory=list)
    agenda: Distribution[Count] | None = None  # how many pending acts a turn takes from the stack
    post_process: Hook = ""


class UserKind(Settings):
    """One kind in a mixture of users. Loading fills its tables in from the file's own `user` and `replies`."""

    chance: Chance
    user: UserSettings
    replies: Replies


def _kinds_are_whole(kinds: dict[str, UserKind]) -> dict[str, UserKind]:
    if kinds:
        _require_whole(kind.chance for kind in kinds.values())
    return kinds


class Mix(Settings):
    """The chance of each kind of confusion, as a multiple of the error rate. The rest is correct."""

    offlist: Annotated[float, Field(ge=0)] = 0
    onlist: Annotated[float, Field(ge=0)] = 0
    silence: Annotated[float, Field(ge=0)] = 0


class Noise(Settings):
    """The `noise` table: how items are misheard and scored. The defaults are section 4.2 of the thesis."""

    values: Mix = Mix(offlist=1, onlist=0.5)
    acts: Mix = Mix(onlist=1)
    confused_acts: dict[str, list[str]] = Field(default={"affirm": ["negate"], "negate": ["affirm"]})
    longest_list: Annotated[int, Field(ge=1, le=50)] = 5
    beta: tuple[Positive, Positive] = (0.75, 1.5)
    # Table 4.6: how a score is split between the top of the list, the rest of it, and what is not listed.
    correct: tuple[Positive, Positive, Positive] = (6, 1, 3)
    onlist: tuple[Positive, Positive, Positive] = (2.5, 1, 2.5)
    offlist: tuple[Positive, Positive, Positive] = (3, 1, 6)
    correct_act: tuple[Positive, Positive] = (6, 1)

    @model_validator(mode="after")
    def _confuses_with_others(self) -> Self:
        for act, others in self.confused_acts.items():
            if len({act, *others}) <= len(others):
                raise ValueError(f"confused_acts.{act} names an act twice, or {act} itself. List each other act once.")
        return self


class Reward(FileRelative):
    """The `reward` table: what success earns, and what a turn costs."""

    success: Points = 20
    turn: Points = -1
    last_turn_free: bool = False  # for the learner, as in the thesis
    function: Hook = ""  # in place of `success`: what a stage's outcome earns


class Metadata(FileRelative):
    """A whole metadata file, read over the defaults and the domain's own."""

    version: Literal[1] = 1
    data: str = ""
    task: TaskPlan = TaskPlan()
    stages: dict[str, StagePlan] = Field(default_factory=dict)
    goals: dict[str, Goal] = Field(default_factory=dict)
    sources: dict[str, str] = Field(default_factory=dict)
    values: dict[str, dict[str, Chance]] = Field(default_factory=dict)
    user: UserSettings
    replies: Replies
    kinds: Annotated[dict[str, UserKind], AfterValidator(_kinds_are_whole)] = Field(default_factory=dict)
    noise: Noise = Noise()
    reward: Reward = Reward()
    phrasings: dict[WrittenItem, Annotated[list[str], Field(min_length=1)]]

    @cached_property
    def tables(self) -> Tables | None:
        """The tables of `data`, which goals are drawn from in place of the domain's."""
        return Tables(read_tables(self.folder / self.data)) if self.data else None

    def replies_to(self, act: str, goal: str, when: Situation | None) -> list[tuple[ReplyRule, float]]:
        """The first group of replies that is for this goal and situation, or for any."""
        if (key := (act, goal, when)) not in self._applicable:
            groups = alternatives(self.replies.get(act, [])).items()
            fitting = (group for (kind, case), group in groups if kind in ("", goal) and case in (None, when))
            self._applicable[key] = [(reply, reply.chance) for reply in next(fitting, [])]
        return self._applicable[key]

    @cached_property
    def _applicable(self) -> dict[tuple[str, str, Situation | None], list[tuple[ReplyRule, float]]]:
        return {}

    def draw_kind(self, rng: Generator) -> "Metadata":
        """Draw the metadata that one user of a mixture follows. With no `kinds`, it is this, and nothing is drawn."""
        return choose(self._by_kind, rng.random()) if self.kinds else self

    @cached_property
    def _by_kind(self) -> list[tuple["Metadata", float]]:
        common = {key: getattr(self, key) for key in Metadata.model_fields.keys() - {"user", "replies", "kinds"}}
        return [(Metadata(**common, user=kind.user, replies=kind.replies), kind.chance) for kind in self.kinds.values()]

    def without_code(self) -> Self:
        """A copy for a log to keep, with no functions or data files, so that reading the log never opens one."""
        no_hook = {"post_process": ""}
        return self.model_copy(
            update={
                "data": "",
                "goals": {name: goal.model_copy(update=no_hook) for name, goal in self.goals.items()},
                "user": self.user.model_copy(update=no_hook),
                "kinds": {
                    name: kind.model_copy(update={"user": kind.user.model_copy(update=no_hook)})
                    for name, kind in self.kinds.items()
                },
                "reward": self.reward.model_copy(update={"function": ""}),
            }
        )
