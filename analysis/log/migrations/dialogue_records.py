"""Scores get a table, and so does the system's own state, which has a version.

The first release kept a dump of the whole dialogue in `dialogues.state`. Its other parts move to the columns that
judges and learners now read. A message can point at the record, in place of repeating it in its answer.
"""

import json
from sqlite3 import Connection
from typing import Any

_SCHEMA = """
create table scores (
    dialogue integer not null references dialogues, stage integer not null, name text not null,
    judge_version integer not null, value real, evidence text not null,
    primary key (dialogue, stage, name, judge_version)
) without rowid;
create table system_states (dialogue integer primary key references dialogues, state text not null);
alter table messages add column dialogue integer references dialogues;
alter table messages add column turns integer not null default 0;
alter table messages add column stage integer not null default 0;
alter table dialogues add column reports_offers integer not null default 1;
alter table dialogues add column key text not null default '';
alter table turns add column other_offers text;
alter table turns add column steps text;
alter table turns add column ends_episode integer not null default 0;
update dialogues set reports_offers = coalesce(json_extract(state, '$.bot.always_reports'), 1) where state != '';
update dialogues set state = '' where status != 'active';
update dialogues set key = coalesce(json_extract(state, '$.bot.sender'), lower(hex(randomblob(16)))) where state != ''
"""


def apply(db: Connection) -> None:
    """Add the columns, and convert each dialogue that is under way."""
    for statement in _SCHEMA.split(";"):
        db.execute(statement)
    for dialogue, dump in db.execute("select id, state from dialogues where state != ''").fetchall():
        old = json.loads(dump)
        system = {"memory": old["bot"]["memory"]} if old["bot"] else old["system"]
        db.execute("insert into system_states values (?, ?)", [dialogue, json.dumps({"version": 2, "system": system})])
        _move_decisions(db, dialogue, old["stage_index"] + 1, old["progress"])
    db.execute("alter table dialogues drop column state")


def _move_decisions(db: Connection, dialogue: int, stage: int, progress: dict[str, Any]) -> None:
    """Put the open episode's steps on the last turn that they cover, which is then charged to the last of them."""
    if not (steps := [list(step) for step in zip(*progress["episode"], strict=True)]):
        return
    steps[-1][2] -= 1
    last = "max(number) from turns where"
    if has_ended := progress["first_offer_right"] is not None:
        last = "min(number) from turns where (act like '%offer(%' or act like '%no_match(%') and"
    db.execute(
        "update turns set steps = ?1, ends_episode = ?2"
        f" where dialogue = ?3 and number = (select {last} dialogue = ?3 and stage = ?4)",
        [json.dumps(steps), has_ended, dialogue, stage],
    )
