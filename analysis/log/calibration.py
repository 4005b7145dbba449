"""Queries for the dialogues that the simulated user is fitted to."""

from typing import NamedTuple

from analysis.log.counting import ANALYSED
from analysis.log.database import Log
from dm.pipeline.acts import read_items
from dm.turn import Turn
from simulator.dialogue.record import Dialogue, Outcome
from simulator.tasks.task import task_from_json


class CountedDialogue(NamedTuple):
    """A dialogue that counts, and who had it."""

    id: int
    worker: str


def dialogues_in_acts(log: Log) -> list[CountedDialogue]:
    """List the counted dialogues, apart from those with an outside bot, whose acts are only partly known."""
    has_free_text = "exists (select 1 from turns where dialogue = dialogues.id and heard is not null)"
    rows = log.execute(f"select id, worker from dialogues where not {has_free_text} and {ANALYSED} order by id")
    return list(map(CountedDialogue._make, rows))


def load_acts(log: Log, dialogue: int) -> Dialogue:
    """Read only a dialogue's task, the acts of each turn that had no fault, and how its stages ended."""
    spec = log.value("select spec from dialogues join tasks on tasks.id = task where dialogues.id = ?", dialogue)
    said = "select stage, parse, act from turns where dialogue = ? and fault is null order by number"
    ended = "select stage, ending, turns, success from stages where dialogue = ? order by stage"
    return Dialogue(
        task_from_json(spec),
        turns=[
            Turn(stage, parse=read_items(parse), acts=read_items(acts))
            for stage, parse, acts in log.execute(said, [dialogue])
        ],
        outcomes=[Outcome(*row) for row in log.execute(ended, [dialogue])],
    )
