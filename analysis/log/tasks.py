"""Queries on the tasks that a batch's blocks of workers have been given."""

from analysis.log.database import Log, Row


def find_task(log: Log, batch: str, block: int, position: int) -> Row | None:
    """Find the `id` and `spec` of a block's task, if a worker has reached it."""
    return log.row("select id, spec from tasks where (batch, block, position) = (?, ?, ?)", batch, block, position)


def add_task(log: Log, batch: str, block: int, position: int, spec: str) -> Row:
    """Record a block's task, and give its `id` and `spec`."""
    return {
        "id": log.insert("tasks", {"batch": batch, "block": block, "position": position, "spec": spec}),
        "spec": spec,
    }
