"""A stage keeps what a tool domain's own code made of it, so that it can be judged again without that code."""

from sqlite3 import Connection


def apply(db: Connection) -> None:
    """Add the column."""
    db.execute("alter table stages add column review text")
