"""Each worker's time and money, and so what is still owed."""

import math
from collections.abc import Collection
from datetime import datetime
from statistics import median
from typing import NamedTuple

from analysis.log.batches import Batch
from analysis.log.database import Log, Row
from analysis.log.visits import (
    HAS_A_CODE,
)
from dm.errors import InputError
from webchat.pay.ledger import Ledger, Payment
from webchat.pay.money import cents, units
from webchat.study.settings import settings_of

LONGEST_REASON = 200


class Account(NamedTuple):
    worker: str
    status: str
    seconds: float
    earned: int
    due: int  # with top-ups and bonuses
    paid: int

    @property
    def hourly(self) -> int | None:
        return round(self.due * 3600 / self.seconds) if self.seconds else None

    def short_of(self, minimum_hourly: int) -> int:
        return max(0, math.ceil(minimum_hourly * self.seconds / 3600) - self.due)


def accounts_of(log: Log, batch: Batch) -> list[Account]:
    """Of those who have ended their visit with work done."""
    rows = log.rows(
        "select worker, visits.status, joined_at, visits.seen_at, seconds, earned, due, paid from visits"
        " join accounts using (worker, batch) left join submissions using (worker, batch)"
        f" where batch = ? and {HAS_A_CODE} order by joined_at",
        batch["name"],
    )
    return [Account(r["worker"], r["status"], _time_worked(r), r["earned"], r["due"], r["paid"]) for r in rows]


def median_hourly(accounts: Collection[Account]) -> int | None:
    rates = [account.hourly for account in accounts if account.hourly is not None]
    return round(median(rates)) if rates else None


def minimum_of(batch: Batch, stated: int | None) -> int:
    return cents(settings_of(batch).minimum_hourly) if stated is None else stated


def owed(log: Log, batch: Batch, minimum_hourly: int | None = None, workers: Collection[str] = ()) -> list[Payment]:
    """What has been earned and is not in the ledger. Verdicts, flags and exclusions play no part."""
    ledger, minimum = Ledger(log, batch["name"]), minimum_of(batch, minimum_hourly)
    seen_to = {entry["worker"] for entry in ledger.entries() if entry["kind"] in ("reward", "partial")}
    require_known(log, batch, workers)
    payments = []
    for account in accounts_of(log, batch):
        if account.worker not in seen_to:
            payments.append(
                Payment(account.worker, "reward" if account.status == "done" else "partial", account.earned)
            )
        # The time is part of its identity, since the platform may later show a longer one.
        reason = f"to {units(minimum)} an hour, for {account.seconds:.0f} s"
        payments.append(Payment(account.worker, "top_up", account.short_of(minimum), reason))
    return [p for p in payments if p.amount and not ledger.has(p) and (not workers or p.worker in workers)]


def bonuses(log: Log, batch: Batch, workers: Collection[str], amount: int, reason: str) -> list[Payment]:
    """For the named workers, or all who finished; but not for those who have had a bonus for this reason."""
    require_known(log, batch, workers)
    if not 0 < len(reason := " ".join(reason.split())) <= LONGEST_REASON:
        raise InputError(f"A bonus needs a --reason of 1 to {LONGEST_REASON} characters, which tells it from others.")
    entries = Ledger(log, batch["name"]).entries()
    had_it = {e["worker"] for e in entries if (e["kind"], e["reason"].casefold()) == ("bonus", reason.casefold())}
    chosen = workers or [account.worker for account in accounts_of(log, batch) if account.status == "done"]
    return [
        Payment(worker, "bonus", amount, reason) for worker in dict.fromkeys(chosen) if amount and worker not in had_it
    ]


def require_known(log: Log, batch: Batch, workers: Collection[str]) -> None:
    listing = "select worker from visits where batch = ?1 union select worker from submissions where batch = ?1"
    if unknown := sorted(set(workers) - {worker for (worker,) in log.execute(listing, [batch["name"]])}):
        raise InputError(f"Batch {batch['name']!r} has no worker {unknown[0]!r}. See `crowdstage batch workers`.")


def _time_worked(visit: Row) -> float:
    """Up to their last action. The platform's clock also covers reading the instructions, so it wins if longer."""
    ours = (datetime.fromisoformat(visit["seen_at"]) - datetime.fromisoformat(visit["joined_at"])).total_seconds()
    return max(ours, visit["seconds"] or 0) if visit["status"] == "done" else ours
