"""Writing the study's conditions. `Log.conditions` reads them."""

import json
from collections.abc import Iterable

from analysis.log.database import CONDITION_COLUMNS, JSON_COLUMNS, Log
from simulator.conditions import Condition


def add_condition(log: Log, condition: Condition) -> None:
    """Store a condition. Keys with no column of their own go together into `other_keys`."""
    keys = condition.model_dump(mode="json")
    row = {column: keys.pop(column) for column in CONDITION_COLUMNS}
    as_json = {column: json.dumps(row[column]) for column in JSON_COLUMNS}
    log.insert("conditions", row | as_json | {"other_keys": json.dumps(keys), "position": 0})


def delete_condition(log: Log, name: str) -> None:
    """Remove a condition that no dialogue has run under."""
    log.execute("delete from conditions where name = ?", [name])


def update_access(log: Log, condition: Condition) -> None:
    """Store how an outside bot is now reached: its address and its settings."""
    access = [condition.url, json.dumps(condition.settings), condition.name]
    log.execute("update conditions set url = ?, settings = ? where name = ?", access)


def set_lesson_limit(log: Log, name: str, dialogues: int) -> None:
    """Make a condition freeze once it has learnt from this many dialogues."""
    log.execute("update conditions set learn = ? where name = ?", [dialogues, name])


def order_conditions(log: Log, names: Iterable[str]) -> None:
    """Put the conditions in this order. The first is the control."""
    log.conn.executemany("update conditions set position = ? where name = ?", enumerate(names, start=1))
