"""Scores get a table, and `dialogues.state` becomes the system's own state alone, with a version.

The first release kept a dump of the whole dialogue there. Its other parts move to the columns that judges and
learners now read.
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
        db.execute(
            "update dialogues set state = ? where id = ?", [json.dumps({"version": 2, "system": system}), dialogue]
        )
        _move_decisions(db, dialogue, old["stage_index"] + 1, old["progress"])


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
