"""Queries on acknowledged messages. Each keeps its first answer, so that sending it again changes nothing."""

import json
from typing import Any, NamedTuple

from analysis.log.database import Log
from dm.saved_state import to_json


class Acknowledged(NamedTuple):
    """The kind of a message, and the answer that it got."""

    event: str
    answer: dict[str, Any]


def find_message(log: Log, visit: int, message_id: str) -> Acknowledged | None:
    """Find a worker's earlier message with this ID."""
    row = log.row("select event, answer from messages where visit = ? and id = ?", visit, message_id)
    return Acknowledged(row["event"], json.loads(row["answer"])) if row else None


def add_message(log: Log, visit: int, message_id: str, event: str, answer: dict[str, Any]) -> None:
    """Record a message with its answer."""
    log.insert("messages", {"visit": visit, "id": message_id, "event": event, "answer": to_json(answer)})
