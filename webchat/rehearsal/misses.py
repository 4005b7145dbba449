"""The turns of a run that our SLU missed, which a researcher can put right before anyone is paid."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.simulated_dialogues import ParsedTurn, parsed_turns
from dm.pipeline.acts import read_items
from dm.slots import Query
from simulator.tasks.sources import TaskSource
from simulator.tasks.task import task_from_json
from simulator.users.model import FILLER

_SAID_IN_PASSING = ("yes", "no", "any", "now")  # a card's values that are also everyday words


class MissedTurn(NamedTuple):
    """A message that the SLU did not fully understand."""

    dialogue: int
    text: str
    problem: str


def slu_misses(log: Log, tasks: TaskSource) -> list[MissedTurn]:
    """List the turns in which the SLU found nothing, met an unknown name, or missed a value typed as on the card."""
    missed = []
    for (spec, number), turns in groupby(parsed_turns(log), attrgetter("task", "stage")):
        task = task_from_json(spec)
        stage = task.stages[number - 1]
        facts = tasks.card(task, stage)["facts"]
        for turn in turns:
            if turn.text != FILLER and (problem := "; ".join(_problems(turn, stage.goal, facts))):
                missed.append(MissedTurn(turn.dialogue, turn.text, problem))
    return missed


def _problems(turn: ParsedTurn, goal: Query, facts: list[dict[str, str]]) -> Iterator[str]:
    if not turn.went_to_a_bot and turn.parse == "null()":
        yield "understood nothing"
        return
    if not turn.went_to_a_bot and "unknown(" in turn.reply_acts:
        yield "met a name that it does not know"
    rest, read = turn.text, {(item.slot, item.value) for item in read_items(turn.parse)}
    # The longest first, since one value may be a word of another, as in "by bus to the Bus Station".
    for fact in sorted(facts, key=lambda fact: -len(fact["text"])):
        rest, times = re.subn(rf"(?i)(?<!\w){re.escape(fact['text'])}(?!\w)", " ", rest)
        is_read = (fact["slot"], goal[fact["slot"]]) in read
        if times and not is_read and fact["text"].casefold() not in _SAID_IN_PASSING:
            yield f"missed {fact['label']}: {fact['text']}"
