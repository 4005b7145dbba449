"""Queries on exclusions. One stands until it is lifted, and stays in the log after that."""

from analysis.log.database import Log, timestamp
from analysis.log.visits import Visit


def add_exclusion(log: Log, visit: Visit, reason: str) -> None:
    """Exclude a visit that is not excluded now."""
    about = {"worker": visit["worker"], "batch": visit["batch"]}
    log.insert("exclusions", about | {"reason": reason, "excluded_at": timestamp()})


def lift_exclusion(log: Log, visit: Visit) -> bool:
    """Lift a visit's exclusion, and say whether it had one."""
    lifting = "update exclusions set lifted_at = ? where worker = ? and batch = ? and lifted_at is null"
    return bool(log.execute(lifting, [timestamp(), visit["worker"], visit["batch"]]).rowcount)


def exclusion_reasons(log: Log, batch: str) -> dict[str, str]:
    """The reason for each standing exclusion in a batch, by worker."""
    return dict(log.execute("select worker, reason from exclusions where batch = ? and lifted_at is null", [batch]))
