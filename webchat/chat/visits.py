"""Ending a visit, which is one worker's time in one batch, with what they have earned."""

from math import ceil
from typing import Literal, NamedTuple

from analysis.log.batches import Batch, get_batch
from analysis.log.database import Log
from analysis.log.visits import Visit, close_visit, find_visit, vacate_seat
from analysis.log.work import work_done
from webchat.chat.protocol import released
from webchat.pay.budget import warn_if_stopped
from webchat.pay.screening import screening_pay

Leaving = Literal["expired", "withdrawn", "returned"]


class Earnings(NamedTuple):
    """What a visit would earn if it ended now."""

    cents: int
    has_begun: bool
    has_finished: bool  # all but the last questions


def visit_by_id(log: Log, visit: int) -> Visit:
    """The visit with this ID. One that is gone was released, and its worker has joined again."""
    if row := find_visit(log, visit):
        return row
    raise released()


def earnings_so_far(log: Log, batch: Batch, visit: Visit) -> Earnings:
    """Each stage that was begun earns its share of the reward, rounded up to a cent."""
    work, reward = work_done(log, visit), batch["reward"]
    if work.tasks_finished >= batch["tasks"]:
        return Earnings(reward, has_begun=True, has_finished=True)
    share = ceil(reward * work.tasks_begun / batch["tasks"])
    return Earnings(min(share, reward), has_begun=work.tasks_begun > 0, has_finished=False)


def finish(log: Log, visit: Visit) -> None:
    """End a visit with the whole reward."""
    close_visit(log, visit["id"], "done", get_batch(log, visit["batch"])["reward"])


def screen_out(log: Log, visit: Visit) -> None:
    """End a visit at its first questions, with the pay for those, and free its place."""
    vacate_seat(log, visit)
    close_visit(log, visit["id"], "screened", screening_pay(batch := get_batch(log, visit["batch"])))
    warn_if_stopped(log, batch)


def leave(log: Log, visit: Visit, how: Leaving) -> None:
    """End a visit early, and free its place. With only the last questions left, it counts as done."""
    earnings = earnings_so_far(log, batch := get_batch(log, visit["batch"]), visit)
    if earnings.has_finished:
        finish(log, visit)
        return
    vacate_seat(log, visit)
    close_visit(log, visit["id"], how if earnings.has_begun else "released", earnings.cents)
    warn_if_stopped(log, batch)
