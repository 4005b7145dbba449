"""The turns of a run that our SLU missed, which a researcher can put right before anyone is paid."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from analysis.log.simulated_dialogues import ParsedTurn
from dm.pipeline.acts import read_items
from dm.slots import Query
from simulator.tasks.sources import TaskSource
from simulator.tasks.task import task_from_json

_SAID_IN_PASSING = ("yes", "no", "any", "now")  # a card's values that are also everyday words


class MissedTurn(NamedTuple):
    """A message that the SLU did not fully understand."""

    dialogue: int
    text: str
    problem: str


def slu_misses(turns: Iterable[ParsedTurn], tasks: TaskSource) -> list[MissedTurn]:
    """List the turns in which the SLU found nothing, met an unknown name, or missed a value typed as on the card."""
    missed = []
    for (spec, number), own in groupby(turns, attrgetter("task", "stage")):
        task = task_from_json(spec)
        stage = task.stages[number - 1]
        facts = tasks.card(task, stage)["facts"]
        for turn in own:
            if problem := "; ".join(problems_in(turn, stage.goal, facts)):
                missed.append(MissedTurn(turn.dialogue, turn.text, problem))
    return missed


def problems_in(turn: ParsedTurn, goal: Query, facts: list[dict[str, str]]) -> Iterator[str]:
    """Say what the SLU missed in one turn, given the stage's goal and the facts on its card."""
    if not turn.went_to_a_bot and turn.parse == "null()":
        yield "understood nothing"
        return
    if not turn.went_to_a_bot and "unknown(" in turn.reply_acts:
        yield "met a name that it does not know"
    items = read_items(turn.parse)
    read = {(item.slot, item.value) for item in items}
    denied = {item.value for item in items if item.act == "deny"}  # "not Phoenix" may be of any slot
    for fact in facts:
        slot, text = fact["slot"], fact["text"]
        if (slot, goal[slot]) in read or goal[slot] in denied or text.casefold() in _SAID_IN_PASSING:
            continue
        # One value may be a word of another, as in "from the Bus Station".
        others = [*(other["text"] for other in facts), *(item.value for item in items)]
        rest = turn.text
        for longer in (other for other in others if len(other) > len(text)):
            rest = _as_whole_words(longer).sub(" ", rest)
        if _as_whole_words(text).search(rest):
            yield f"missed {fact['label']}: {text}"


def _as_whole_words(text: str) -> re.Pattern[str]:
    """Match a value, but not within a word, or within a number such as 4.5 or 5:30."""
    return re.compile(rf"(?i)(?<!\w)(?<!\d[.,:]){re.escape(text)}(?!\w|[.,:]\d)")
