"""Tasks: what a user is asked to do, stage by stage."""

from dataclasses import dataclass, field
from datetime import datetime

from dm.domain import Query

STAGE_TURN_LIMIT = 20
TURNS_BEFORE_FOUND = 1
TURNS_BEFORE_GIVING_UP = 3


@dataclass(frozen=True)
class Stage:
    """Either a goal to be offered, or details to `ask` about the goal of the stage before."""

    name: str
    goal: Query = field(default_factory=dict)
    ask: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    now: datetime  # the story's clock, which the dialogue runs on
    stages: tuple[Stage, ...]
    turn_limit: int = STAGE_TURN_LIMIT
