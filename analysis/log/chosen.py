"""Asking a log about some of its dialogues, and getting the answer as a data frame."""

import json
import sqlite3
from collections.abc import Sequence

import pandas as pd

from analysis.log.database import Log

CHOSEN = "(select value from json_each(:chosen))"  # in SQL, the IDs of the dialogues that are asked about

Ids = Sequence[int]


def about(log: Log, sql: str, ids: Ids) -> sqlite3.Cursor:
    """Run a query in which CHOSEN stands for these IDs."""
    return log.execute(sql, {"chosen": json.dumps(ids)})


def as_frame(cursor: sqlite3.Cursor) -> pd.DataFrame:
    """Read a query's rows into a data frame with the query's column names."""
    return pd.DataFrame(cursor.fetchall(), columns=[column for column, *_ in cursor.description])
