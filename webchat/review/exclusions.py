"""Leaving a worker's dialogues out of the analysis. It has a reason, can be undone, and never touches pay."""

from analysis.log.database import Log, timestamp
from analysis.log.visits import Visit
from dm.errors import InputError

_STANDING = "worker = ? and batch = ? and lifted_at is null"


def exclude(log: Log, visit: Visit, reason: str) -> None:
    """A new reason replaces the old, which stays in the log as lifted."""
    if not reason.strip():
        raise InputError("An exclusion needs a reason. Say in a few words what was wrong.")
    with log.transaction():
        _lift(log, visit)
        exclusion = {"worker": visit["worker"], "batch": visit["batch"], "reason": reason.strip()}
        log.insert("exclusions", exclusion | {"excluded_at": timestamp()})


def include(log: Log, visit: Visit) -> None:
    with log.transaction():
        was_excluded = _lift(log, visit)
    if not was_excluded:
        raise InputError(f"{visit['worker']!r} is not excluded from batch {visit['batch']!r}.")


def reasons(log: Log, batch: str) -> dict[str, str]:
    return dict(log.execute("select worker, reason from exclusions where batch = ? and lifted_at is null", [batch]))


def _lift(log: Log, visit: Visit) -> bool:
    lifting = f"update exclusions set lifted_at = ? where {_STANDING}"
    return bool(log.execute(lifting, [timestamp(), visit["worker"], visit["batch"]]).rowcount)
