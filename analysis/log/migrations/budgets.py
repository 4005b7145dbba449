"""Budgets, our own downtime, IDs that ignore case, and what outlasts an erasure."""

import json
from datetime import datetime, timedelta
from itertools import pairwise
from sqlite3 import Connection

_SCHEMA = """
alter table batches add column budget integer;
alter table batches add column earlier_drop_out_pay integer not null default 0;
update batches set earlier_drop_out_pay =
    (select coalesce(sum(earned), 0) from visits where batch = name and visits.status != 'done');
alter table visits add column person text;
alter table visits add column erased_summary text;
create index visits_by_person on visits (person);
create table outages (visit integer not null references visits, started_at text not null, ended_at text not null);
create index outages_by_visit on outages (visit)
"""
_LONGEST_WARNING = timedelta(minutes=2)
_GRACE = timedelta(minutes=1)


def apply(db: Connection) -> None:
    """Add the columns. A batch that is already running keeps its whole allowance for drop-outs."""
    for statement in _SCHEMA.split(";"):
        db.execute(statement)
    for visit, worker in db.execute("select id, worker from visits").fetchall():
        db.execute("update visits set person = ? where id = ?", [worker.casefold(), visit])
    for batch, settings in db.execute("select name, settings from batches").fetchall():
        _infer_outages(db, batch, timedelta(minutes=json.loads(settings).get("idle_minutes", 30)) + _LONGEST_WARNING)


def _infer_outages(db: Connection, batch: str, idle_limit: timedelta) -> None:
    """A running server would have ended any silence longer than the limit."""
    for visit, worker, joined_at, seen_at in db.execute(
        "select id, worker, joined_at, seen_at from visits where batch = ? and forgotten_at is null"
        " and julianday(seen_at) - julianday(joined_at) > ?",
        [batch, idle_limit / timedelta(days=1)],
    ).fetchall():
        actions = db.execute(
            "with theirs as (select * from dialogues where worker = ?1 and batch = ?2 and started_at >= ?3)"
            " select at from turns where dialogue in (select id from theirs) union select started_at from theirs"
            " union select closed_at from theirs where status = 'finished' union values (?3), (?4)",
            [worker, batch, joined_at, seen_at],
        )
        for before, after in pairwise(sorted(datetime.fromisoformat(moment) for (moment,) in actions)):
            if after - before > idle_limit:
                span = [moment.isoformat(timespec="milliseconds") for moment in (before + _GRACE, after)]
                db.execute("insert into outages values (?, ?, ?)", [visit, *span])
