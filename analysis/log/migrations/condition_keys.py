"""Room for the keys of a condition that have no column of their own."""

from sqlite3 import Connection


def apply(db: Connection) -> None:
    """Add `conditions.other_keys`."""
    db.execute("alter table conditions add column other_keys text not null default '{}'")
