"""Tasks: what a user is asked to do, stage by stage."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from msgspec import json

from dm.slot_domain import SlotDomain
from dm.slots import TASK, Query
from simulator.metadata.schema import Metadata

TURNS_BEFORE_FOUND = 1
TURNS_BEFORE_GIVING_UP = 3


@dataclass(frozen=True)
class Stage:
    """A goal to be offered, details to `ask` about the goal of the stage before, or a tool domain's `scenario`."""

    name: str
    goal: Query = field(default_factory=dict)
    ask: tuple[str, ...] = ()
    kind: str = ""  # the goal's name in the metadata
    scenario: str = ""


@dataclass(frozen=True)
class Task:
    """What one dialogue is for: a story's clock, and the stages to go through."""

    now: datetime  # the story's clock, which the dialogue runs on
    stages: tuple[Stage, ...]
    turn_limit: int = 20  # in each stage
    name: str = ""  # a tool domain's ID for it


task_from_json = json.Decoder(Task).decode  # the log keeps tasks so, and a change of shape needs a migration


def card(task: Task, stage: Stage, domain: SlotDomain, metadata: Metadata) -> dict[str, Any]:
    """Make a stage's card: labelled facts, not a sentence to copy."""
    return {
        "title": metadata.stages[stage.name].title or stage.name.capitalize(),
        "now": f"{task.now:%A} {clock(task.now)}",
        "facts": [
            {"slot": slot, "label": domain.label(slot), "text": domain.show(slot, value)}
            for slot, value in stage.goal.items()
            if slot != TASK
        ],
        "ask": [{"slot": slot, "label": domain.label(slot)} for slot in stage.ask],
    }


def clock(now: datetime) -> str:
    """Write a time of day as a card shows it, such as 8:05 am."""
    return f"{(now.hour - 1) % 12 + 1}:{now:%M} {'am' if now.hour < 12 else 'pm'}"
