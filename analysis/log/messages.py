"""Queries on acknowledged messages. Each keeps its first answer, so that sending it again changes nothing."""

import json
from typing import Any, NamedTuple

from analysis.log.database import Log
from dm.saved_state import to_json


class Acknowledged(NamedTuple):
    """A message's kind and its answer. With a `dialogue`, `answer` leaves out what that record can give again."""

    event: str
    answer: dict[str, Any]
    dialogue: int | None = None
    turns: int = 0  # that the dialogue had after the message
    stage: int = 0  # that was then under way


def find_message(log: Log, visit: int, message_id: str) -> Acknowledged | None:
    """Find a worker's earlier message with this ID."""
    sql = "select event, answer, dialogue, turns, stage from messages where visit = ? and id = ?"
    row = log.execute(sql, [visit, message_id]).fetchone()
    return Acknowledged(row[0], json.loads(row[1]), *row[2:]) if row else None


def add_message(log: Log, visit: int, message_id: str, message: Acknowledged) -> None:
    """Record a message with its answer."""
    log.insert("messages", {"visit": visit, "id": message_id, **message._asdict(), "answer": to_json(message.answer)})


def delete_messages(log: Log) -> None:
    """Forget every message's first answer."""
    log.execute("delete from messages")
