"""The thresholds of `tuned`, which the first release kept only in its code."""

import json
from sqlite3 import Connection

_RELEASED = {
    "offer_from": 0.15,
    "insist_from": 0.6,
    "patience": 3,
    "questions": ["review", "request", "select", "confirm"],
    "tracker": "bayes",
}


def apply(db: Connection) -> None:
    """Give each `tuned` condition the thresholds that it has run with."""
    db.execute(
        "insert or ignore into study select 'thresholds of ' || name, ? from conditions where policy = 'tuned'",
        [json.dumps(_RELEASED)],
    )
