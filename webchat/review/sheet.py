"""A batch's review: each worker's time, pay and flags. It leaves out condition and verdict, which could sway it."""

from analysis.log.batches import Batch
from analysis.log.database import Log, Row
from analysis.log.visits import visits_in
from analysis.progress import tracked
from webchat.pay.accounts import accounts_of, median_hourly, minimum_of
from webchat.review import exclusions
from webchat.review.signals import flags_of


def review_batch(log: Log, batch: Batch, minimum_hourly: int | None = None) -> Row:
    """Sums are in cents."""
    name, minimum, accounts = batch["name"], minimum_of(batch, minimum_hourly), accounts_of(log, batch)
    visits = {visit["worker"]: visit for visit in visits_in(log, name)}
    submitted = dict(log.execute("select worker, status from submissions where batch = ?", [name]))
    excluded = exclusions.reasons(log, name)
    workers: list[Row] = [
        {
            "visit": visits[account.worker]["id"],
            "worker": account.worker,
            "status": account.status,
            "submission": submitted.get(account.worker),
            "minutes": round(account.seconds / 60, 1),
            "due": account.due,
            "paid": account.paid,
            "hourly": account.hourly,
            "top_up": account.short_of(minimum),
            "flags": [flag._asdict() for flag in flags_of(log, visits[account.worker])],
            "excluded": excluded.get(account.worker),
        }
        for account in tracked(accounts, len(accounts), "Reviewing")
    ]
    return {
        "batch": name,
        "currency": batch["currency"],
        "median_hourly": median_hourly(accounts),
        "minimum_hourly": minimum,
        **{total: sum(worker[total] for worker in workers) for total in ("due", "paid", "top_up")},
        "workers": workers,
        "problems": log.rows("select worker, at, text from problems where batch = ? order by id", name),
    }
