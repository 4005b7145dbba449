"""Answers to questions before the work, on each reply and at the end."""

from sqlite3 import Connection


def apply(db: Connection) -> None:
    """Add the table `answers`, and `turns.rating`."""
    db.execute(
        "create table answers (visit integer not null references visits, moment text not null,"
        " answers text not null, at text not null, primary key (visit, moment))"
    )
    db.execute("alter table turns add column rating text")
