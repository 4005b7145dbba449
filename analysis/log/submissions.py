"""Queries on submissions: what a platform last said about each worker."""

from collections.abc import Iterable
from typing import NamedTuple

from analysis.log.database import Log, timestamp


class SubmissionRecord(NamedTuple):
    """A row of `submissions`. `seconds` is the time taken by the platform's clock."""

    worker: str
    batch: str
    status: str
    code: str | None
    seconds: float | None = None
    return_requested: bool = False


_COLUMNS = ", ".join(SubmissionRecord._fields)


def save_submissions(log: Log, submissions: Iterable[SubmissionRecord]) -> None:
    """Insert or replace submissions, in one transaction."""
    rows = [(*submission, timestamp()) for submission in submissions]
    with log.transaction():
        log.conn.executemany(f"replace into submissions ({_COLUMNS}, seen_at) values (?, ?, ?, ?, ?, ?, ?)", rows)


def submissions_in(log: Log, batch: str) -> dict[str, SubmissionRecord]:
    """A batch's submissions, by worker."""
    rows = log.execute(f"select {_COLUMNS} from submissions where batch = ?", [batch])
    return {submission.worker: submission for submission in map(SubmissionRecord._make, rows)}
