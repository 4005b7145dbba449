"""Batches that close themselves once their comparisons are decided."""

from sqlite3 import Connection


def apply(db: Connection) -> None:
    """Add `batches.stop_early` and `batches.decided_at`."""
    db.execute("alter table batches add column stop_early integer not null default 0")
    db.execute("alter table batches add column decided_at text")
