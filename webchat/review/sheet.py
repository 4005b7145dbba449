"""A batch's review: each worker's time, pay and flags. It leaves out condition and verdict, which could sway it."""

from typing import TypedDict

from analysis.log.batches import Batch
from analysis.log.database import Log
from analysis.log.exclusions import exclusion_reasons
from analysis.log.problems import ReportedProblem, problems_in
from analysis.progress import tracked
from webchat.pay.accounts import accounts_of, median_hourly, minimum_of
from webchat.pay.budget import budget_of
from webchat.pay.under_way import work_under_way
from webchat.review.signals import flags_of


class ReviewedWorker(TypedDict):
    """One line of a review."""

    visit: int
    worker: str
    status: str
    submission: str | None  # its status on the platform
    minutes: float
    due: int
    paid: int
    hourly: int | None
    top_up: int
    flags: list[dict[str, str]]
    excluded: str | None  # the reason


class BatchReview(TypedDict):
    """A batch's review, as `review_batch` returns it and `batch review --json` prints it. Sums are in cents.

    Example:
        still_to_pay = review["due"] - review["paid"]
    """

    batch: str
    currency: str
    median_hourly: int | None
    minimum_hourly: int
    budget: int
    due: int
    paid: int
    top_up: int
    workers: list[ReviewedWorker]
    under_way: list[dict[str, object]]
    problems: list[ReportedProblem]


def review_batch(log: Log, batch: Batch, minimum_hourly: int | None = None) -> BatchReview:
    """Review the time, pay and flags of a batch's workers.

    Args:
        log: The study's log.
        batch: The batch.
        minimum_hourly: The hourly pay, in cents, to top workers up to. By default, the study's.

    Returns:
        A line for each visit that has ended, the totals, the work under way and the reported problems.

    Example:
        flagged = [row["worker"] for row in review_batch(log, batches.get("main"))["workers"] if row["flags"]]
    """
    name = batch["name"]
    minimum = minimum_of(batch, minimum_hourly)
    accounts = accounts_of(log, batch)
    excluded = exclusion_reasons(log, name)
    workers = [
        ReviewedWorker(
            visit=account.visit["id"],
            worker=account.worker,
            status=account.visit["status"],
            submission=account.submission,
            minutes=round(account.seconds / 60, 1),
            due=account.due,
            paid=account.paid,
            hourly=account.hourly,
            top_up=account.short_of(minimum),
            flags=[flag._asdict() for flag in flags_of(log, account.visit)],
            excluded=excluded.get(account.worker),
        )
        for account in tracked(accounts, len(accounts), "Reviewing")
    ]
    return BatchReview(
        batch=name,
        currency=batch["currency"],
        median_hourly=median_hourly(accounts),
        minimum_hourly=minimum,
        budget=budget_of(log, batch).total,
        due=sum(worker["due"] for worker in workers),
        paid=sum(worker["paid"] for worker in workers),
        top_up=sum(worker["top_up"] for worker in workers),
        workers=workers,
        under_way=[work._asdict() for work in work_under_way(log, batch)],
        problems=problems_in(log, name),
    )
