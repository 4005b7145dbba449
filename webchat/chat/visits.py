"""A visit is one worker's time in one batch. However it ends, it ends here, with what they have earned."""

from typing import Literal

from analysis.log.database import Log, timestamp
from analysis.log.visits import Visit, find_visit
from webchat.chat.protocol import released

Leaving = Literal["expired", "withdrawn", "returned"]


def visit_by_id(log: Log, visit: int) -> Visit:
    if row := find_visit(log, visit):
        return row
    raise released()


def finish(log: Log, visit: Visit) -> None:
    _close(log, visit, "done", log.value("select reward from batches where name = ?", visit["batch"]))


def leave(log: Log, visit: Visit, how: Leaving) -> None:
    """Each stage that was begun earns its share of the reward. With only the last survey left, the visit is done."""
    last = log.rows(
        "select dialogues.status, dialogues.position, batches.tasks, reward, json_array_length(spec, '$.stages') stages"
        " from dialogues join batches on name = dialogues.batch join tasks on tasks.id = task where dialogues.id = ?",
        visit["dialogue"],
    )[0]
    if last["status"] == "finished" and last["position"] == last["tasks"]:
        return finish(log, visit)
    begun = log.value(
        "with theirs as (select id from dialogues where worker = ? and batch = ?) select count(*) from ("
        " select dialogue, stage from turns where dialogue in theirs union"
        " select dialogue, stage from stages where dialogue in theirs and ending in ('skipped', 'system_error'))",
        visit["worker"],
        visit["batch"],
    )
    log.insert("vacancies", {"batch": visit["batch"], "seat": visit["seat"]})
    rounded_up = -(-last["reward"] * begun // (last["tasks"] * last["stages"]))
    return _close(log, visit, how if begun else "released", rounded_up)


def _close(log: Log, visit: Visit, status: str, earned: int) -> None:
    log.execute(
        "update visits set status = ?, earned = ?, finished_at = ? where id = ?",
        [status, earned, timestamp(), visit["id"]],
    )
