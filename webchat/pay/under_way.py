"""Work that is under way: earned in part, but not owed until its visit ends."""

from collections.abc import Collection
from typing import NamedTuple

from analysis.log.batches import Batch
from analysis.log.database import Log
from analysis.log.visits import active_visits
from webchat.chat.visits import earnings_so_far
from webchat.pay.accounts import known_workers


class WorkUnderWay(NamedTuple):
    """A visit that has not ended, as `work_under_way` lists it.

    Args:
        visit: Its ID.
        worker: The worker's ID.
        earned: The cents that it would earn if it ended now.
        progress: How far it has got, in words.

    Example:
        WorkUnderWay(7, "ann", 240, "only the last survey left")
    """

    visit: int
    worker: str
    earned: int
    progress: str


def work_under_way(log: Log, batch: Batch, workers: Collection[str] = ()) -> list[WorkUnderWay]:
    """List the visits of a batch that have not ended.

    Args:
        log: The study's log.
        batch: The batch.
        workers: Only these workers' visits. By default, everyone's.

    Returns:
        Each visit, with what it has earned so far.

    Example:
        not_yet_owed = sum(work.earned for work in work_under_way(batches.log, batches.get("main")))
    """
    chosen, found = known_workers(log, batch, workers), []
    for visit in active_visits(log, batch["name"]):
        if not chosen or visit["worker"] in chosen:
            cents, has_begun, has_finished = earnings_so_far(log, batch, visit)
            progress = "only the last survey left" if has_finished else "in mid-task" if has_begun else "not begun"
            found.append(WorkUnderWay(visit["id"], visit["worker"], cents, progress))
    return found
