"""Rehearsals are kept by the name of their simulated user, and a batch's tasks no longer follow from its number."""

from sqlite3 import Connection

_SCHEMA = """
create table runs (
    name text primary key, model text not null default '', function text not null default '',
    prompt text not null default '', settings text not null default '{}', is_finished integer not null default 1,
    prompt_tokens integer not null default 0, completion_tokens integer not null default 0, stored_at text,
    log blob not null
);
insert into runs (name, log) select 'rules', log from rehearsal limit 1;
drop table rehearsal;
create table simulated_dialogues (
    dialogue integer primary key references dialogues, persona text not null default '', model text,
    prompt_tokens integer not null default 0, completion_tokens integer not null default 0, spoiled_by text, reason text
);
alter table batches add column task_seed integer not null default 0;
update batches set task_seed = number
"""


def apply(db: Connection) -> None:
    """Move the rehearsal to `runs`, as the rule-based user's, and add `simulated_dialogues` and `batches.task_seed`."""
    for statement in _SCHEMA.split(";"):
        db.execute(statement)
