"""Queries on outages: the parts of a visit in which the server was not running, which are not time worked."""

from datetime import datetime, timedelta

from analysis.log.database import Log, timestamp

GRACE = timedelta(minutes=1)  # after a worker's last sign of life, for reading and for trying again
SHORTEST = timedelta(seconds=1)


def record_outage(log: Log, ended: datetime, began_by: datetime | None = None) -> None:
    """Record an outage for each visit under way. Call it in a transaction.

    A killed server cannot say when it stopped, so each outage starts just after the worker was last seen.
    """
    for visit, joined_at, seen_at, last_ended in log.execute(
        "select id, joined_at, seen_at, (select max(ended_at) from outages where visit = id)"
        " from visits where status = 'active'"
    ).fetchall():
        began = min(datetime.fromisoformat(seen_at) + GRACE, began_by or ended)
        began = max(began, datetime.fromisoformat(last_ended or joined_at))
        if ended - began >= SHORTEST:
            log.insert("outages", {"visit": visit, "started_at": timestamp(began), "ended_at": timestamp(ended)})


def downtime_by_visit(log: Log) -> dict[int, float]:
    """The seconds of outage between joining and the last sign of life, for each visit that had any."""
    overlap = _overlap("joined_at", "seen_at")
    return dict(log.execute(f"select id, {overlap} from outages join visits on id = visit group by id"))


def downtime_by_dialogue(log: Log) -> dict[int, float]:
    """The seconds of outage within each dialogue that had any. An unfinished one ends with its last turn."""
    end = (
        "iif(dialogues.status = 'finished', closed_at,"
        " coalesce((select max(at) from turns where turns.dialogue = dialogues.id), dialogues.started_at))"
    )
    return dict(
        log.execute(
            f"select dialogues.id, {_overlap('dialogues.started_at', end)} from outages"
            " join visits on visits.id = visit join dialogues using (worker, batch) group by dialogues.id"
        )
    )


def _overlap(start: str, end: str) -> str:
    days = f"min(julianday({end}), julianday(ended_at)) - max(julianday({start}), julianday(outages.started_at))"
    return f"round(86400 * sum(max(0, {days})), 3)"
