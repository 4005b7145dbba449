"""Room for the keys of a condition that have no column of their own."""

from analysis.sqlite import Database


def apply(db: Database) -> None:
    """Add `conditions.other_keys`."""
    db.execute("alter table conditions add column other_keys text not null default '{}'")
