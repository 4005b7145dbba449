"""The name of the model that answered each turn."""

from sqlite3 import Connection


def apply(db: Connection) -> None:
    """Add `turns.model`."""
    db.execute("alter table turns add column model text")
