"""What a worker was asked about open options and took; each verdict's judge; and verdicts beside the judge's."""

from sqlite3 import Connection

_SCHEMA = """
alter table turns add column options text;
alter table stages add column taken text;
alter table stages add column judge_version integer not null default 1;
create table earlier_verdicts (
    dialogue integer not null references dialogues, stage integer not null, judge_version integer not null,
    success integer, answer_right integer, replaced_at text not null
);
create table rulings (
    dialogue integer not null references dialogues, stage integer not null, success integer,
    is_sampled integer not null, ruled_at text not null, primary key (dialogue, stage)
)
"""


def apply(db: Connection) -> None:
    """Add the columns and the tables. Every stage so far was judged by version 1."""
    for statement in _SCHEMA.split(";"):
        db.execute(statement)
