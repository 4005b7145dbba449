"""Which batches still follow `study.toml`, and which keep the settings that they began with."""

from analysis.log.database import Log, Row

_STARTED = (
    "(exists (select 1 from visits where visits.batch = batches.name)"
    " or (status = 'open' and name in (select batch from prolific_studies)))"
)


def started_batches(log: Log) -> list[Row]:
    """The batches that someone has joined, or that are open on Prolific."""
    return log.rows(f"select * from batches where {_STARTED}")


def unstarted_batches(log: Log) -> list[Row]:
    """The batches whose settings can still change."""
    return log.rows(f"select * from batches where not {_STARTED}")
