"""Who meets which task under which condition.

With C conditions, seats come in blocks of C. A block shares its tasks, and its seats meet the conditions as
the rows of a shuffled Latin square: each task runs once under each condition, each condition is as often
first as last, and a worker meets a new condition with each task until all have been met.
"""

from typing import NamedTuple

from dm.chance import stream
from simulator.conditions import Condition
from webchat.study.study_file import Study


class Assignment(NamedTuple):
    """The block whose task a worker does, and the condition that they meet in it."""

    block: int
    condition: Condition


def assign(study: Study, batch_number: int, seat: int, position: int) -> Assignment:
    """Assign one of a worker's tasks. `seat` counts from 0, and `position` (their first task, ...) from 1."""
    count = len(study.conditions)
    block, row = divmod(seat, count)
    cycle, column = divmod(position - 1, count)
    rng = stream(study.seed, "assignment", batch_number, block, cycle)
    rows, columns = rng.permutation(count), rng.permutation(count)
    return Assignment(block, study.conditions[(rows[row] + columns[column]) % count])
