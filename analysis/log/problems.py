"""Queries on the problems that workers report."""

from typing import TypedDict, cast

from analysis.log.database import Log, timestamp
from analysis.log.visits import Visit

_PROBLEMS = "select visits.id as visit, worker, at, text from problems join visits using (worker, batch)"


class ReportedProblem(TypedDict):
    """What a worker reported, and when."""

    visit: int
    worker: str
    at: str
    text: str


def add_problem(log: Log, visit: Visit, text: str) -> None:
    """Record a report against the visit's current dialogue."""
    about = {"worker": visit["worker"], "batch": visit["batch"], "dialogue": visit["dialogue"]}
    log.insert("problems", about | {"text": text, "at": timestamp()})


def problems_in(log: Log, batch: str) -> list[ReportedProblem]:
    """A batch's reports, the oldest first."""
    return cast(list[ReportedProblem], log.rows(f"{_PROBLEMS} where batch = ? order by problems.id", batch))


def problems_of(log: Log, visit: int) -> list[ReportedProblem]:
    """A visit's reports, the oldest first."""
    return cast(list[ReportedProblem], log.rows(f"{_PROBLEMS} where visits.id = ? order by problems.id", visit))


def latest_problems(log: Log, most: int) -> list[ReportedProblem]:
    """The last reports in any batch, the newest first."""
    return cast(list[ReportedProblem], log.rows(f"{_PROBLEMS} order by problems.id desc limit ?", most))


def count_problems(log: Log) -> int:
    """How many reports there are in all."""
    return int(log.value("select count(*) from problems"))
