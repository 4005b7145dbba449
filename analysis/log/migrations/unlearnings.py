"""A record of each time that a learner was made to forget a worker."""

from sqlite3 import Connection


def apply(db: Connection) -> None:
    """Add the table `unlearnings`."""
    db.execute(
        "create table unlearnings (condition text not null references conditions,"
        " version integer not null, at text not null)"
    )
