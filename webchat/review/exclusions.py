"""Leaving a worker's dialogues out of the analysis. It has a reason, can be undone, and never touches pay."""

from analysis.log.database import Log
from analysis.log.exclusions import add_exclusion, lift_exclusion
from analysis.log.visits import Visit, visits_of
from dm.errors import InputError


def exclude(log: Log, visit: Visit, reason: str) -> None:
    """Leave a worker's dialogues in one batch out of the report.

    Args:
        log: The study's log.
        visit: The worker's visit to that batch.
        reason: What was wrong. It replaces any earlier reason, which stays in the log as lifted.

    Example:
        exclude(batches.log, batches.visit("main", "ann"), "pasted every message")
    """
    if not reason.strip():
        raise InputError("An exclusion needs a reason. Say in a few words what was wrong.")
    with log.transaction():
        for theirs in _under_any_spelling(log, visit):
            lift_exclusion(log, theirs)
            add_exclusion(log, theirs, reason.strip())


def include(log: Log, visit: Visit) -> None:
    """Undo an exclusion.

    Args:
        log: The study's log.
        visit: The visit that was excluded.

    Example:
        include(batches.log, batches.visit("main", "ann"))
    """
    with log.transaction():
        lifted = [lift_exclusion(log, theirs) for theirs in _under_any_spelling(log, visit)]
    if not any(lifted):
        raise InputError(f"{visit['worker']!r} is not excluded from batch {visit['batch']!r}.")


def _under_any_spelling(log: Log, visit: Visit) -> list[Visit]:
    return [other for other in visits_of(log, visit["worker"]) if other["batch"] == visit["batch"]]
