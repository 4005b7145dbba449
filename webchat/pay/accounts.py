"""Each worker's time and money, and so what is still owed."""

import math
from collections.abc import Collection
from datetime import datetime
from statistics import median
from typing import NamedTuple

from analysis.log.batches import Batch
from analysis.log.database import Log
from analysis.log.outages import downtime_by_visit
from analysis.log.payments import balances
from analysis.log.submissions import submissions_in
from analysis.log.visits import Visit, active_visits, ended_visits, person_of, visits_in
from dm.errors import InputError
from webchat.chat.visits import earnings_so_far
from webchat.pay.ledger import Ledger, Payment
from webchat.pay.money import cents, units
from webchat.study.settings import settings_of

LONGEST_REASON = 200


class Account(NamedTuple):
    """The time worked in one visit, and its pay in cents."""

    visit: Visit
    submission: str | None  # its status on the platform
    seconds: float
    due: int  # with top-ups and bonuses
    paid: int

    @property
    def worker(self) -> str:
        """The worker's ID."""
        return self.visit["worker"]

    @property
    def hourly(self) -> int | None:
        """What is due for each hour worked."""
        return round(self.due * 3600 / self.seconds) if self.seconds else None

    def short_of(self, minimum_hourly: int) -> int:
        """The top-up that would bring the worker to this hourly pay."""
        return max(0, math.ceil(minimum_hourly * self.seconds / 3600) - self.due)


def accounts_of(log: Log, batch: Batch) -> list[Account]:
    """The accounts of all who have ended their visit with work done."""
    name, accounts = batch["name"], []
    visits = ended_visits(log, name)  # first, so that each has its final balance below
    balance = balances(log, name)
    submissions = submissions_in(log, name)
    downtime = downtime_by_visit(log)
    for visit in visits:
        submission = submissions.get(visit["worker"])
        elapsed = _time_elapsed(visit, submission.seconds if submission else None)
        seconds = max(0, round(elapsed - downtime.get(visit["id"], 0), 3))
        accounts.append(Account(visit, submission.status if submission else None, seconds, *balance[visit["worker"]]))
    return accounts


def median_hourly(accounts: Collection[Account]) -> int | None:
    """The median hourly pay, in cents."""
    rates = [account.hourly for account in accounts if account.hourly is not None]
    return round(median(rates)) if rates else None


def minimum_of(batch: Batch, stated: int | None) -> int:
    """The hourly minimum in cents: the stated one, or else the study's."""
    return cents(settings_of(batch).minimum_hourly) if stated is None else stated


def owed(log: Log, batch: Batch, minimum_hourly: int | None = None, workers: Collection[str] = ()) -> list[Payment]:
    """List what ended visits have earned and have not been sent. Verdicts, flags and exclusions play no part.

    Once a batch is closed, those with only the last survey left are owed their reward too.

    Args:
        log: The study's log.
        batch: The batch.
        minimum_hourly: The hourly pay, in cents, to top workers up to. By default, the study's.
        workers: Only these workers. By default, everyone.

    Returns:
        Rewards, pay for partial work, and top-ups.

    Example:
        total = sum(payment.amount for payment in owed(batches.log, batches.get("main")))
    """
    ledger, minimum = Ledger(log, batch["name"]), minimum_of(batch, minimum_hourly)
    # An approval that was cut off stays owed: sending it again is harmless.
    sent = {Payment.of(entry) for entry in ledger.entries()} - {p for p in ledger.in_doubt() if p.is_approval}
    paid_for_work = {payment.worker for payment in sent if payment.kind in ("reward", "partial")}
    chosen, payments = known_workers(log, batch, workers), []
    for account in accounts_of(log, batch):
        if account.worker not in paid_for_work:
            is_done = account.visit["status"] == "done"
            payments.append(Payment(account.worker, "reward" if is_done else "partial", account.visit["earned"]))
        # The time is part of its identity, since the platform may later show a longer one.
        reason = f"to {units(minimum)} an hour, for {account.seconds:.0f} s"
        payments.append(Payment(account.worker, "top_up", account.short_of(minimum), reason))
    if batch["status"] == "closed":  # it may never be served again, and a survey cannot change the reward
        for visit in active_visits(log, batch["name"]):
            if visit["worker"] not in paid_for_work and earnings_so_far(log, batch, visit).has_finished:
                payments.append(Payment(visit["worker"], "reward", batch["reward"]))
    return [p for p in payments if p.amount and not ledger.has(p) and (not chosen or p.worker in chosen)]


def bonuses(log: Log, batch: Batch, workers: Collection[str], amount: int, reason: str) -> list[Payment]:
    """List a bonus for each person who has not had one for this reason.

    Args:
        log: The study's log.
        batch: The batch.
        workers: Who gets it. If empty, all who finished.
        amount: Cents for each.
        reason: What tells this bonus from others.

    Returns:
        The bonuses, which are not yet in the ledger.

    Example:
        Ledger(log, "main").record(bonuses(log, batches.get("main"), ["ann"], 50, "slow server"))
    """
    chosen = known_workers(log, batch, workers)
    if not 0 < len(reason := " ".join(reason.split())) <= LONGEST_REASON:
        raise InputError(f"A bonus needs a --reason of 1 to {LONGEST_REASON} characters, which tells it from others.")
    chosen = chosen or [visit["worker"] for visit in visits_in(log, batch["name"]) if visit["status"] == "done"]
    by_person = {person_of(worker): worker for worker in chosen}
    for entry in Ledger(log, batch["name"]).entries():
        if (entry["kind"], entry["reason"].casefold()) == ("bonus", reason.casefold()):
            by_person.pop(person_of(entry["worker"]), None)
    return [Payment(worker, "bonus", amount, reason) for worker in by_person.values() if amount]


def known_workers(log: Log, batch: Batch, workers: Collection[str]) -> list[str]:
    """These workers' IDs as the batch holds them, whatever case they were given in. An unknown one is an error."""
    if not workers:
        return []
    name, spellings = batch["name"], dict[str, list[str]]()
    for worker in (*(visit["worker"] for visit in visits_in(log, name)), *submissions_in(log, name)):
        spellings.setdefault(person_of(worker), []).append(worker)
    if unknown := [worker for worker in workers if person_of(worker) not in spellings]:
        raise InputError(f"Batch {name!r} has no worker {unknown[0]!r}. See `crowdstage batch workers`.")
    return list(dict.fromkeys(spelling for worker in workers for spelling in spellings[person_of(worker)]))


def _time_elapsed(visit: Visit, on_the_platform: float | None) -> float:
    """Up to their last action. The platform's clock also covers reading the instructions, so it wins if longer."""
    ours = (datetime.fromisoformat(visit["seen_at"]) - datetime.fromisoformat(visit["joined_at"])).total_seconds()
    return max(ours, on_the_platform or 0) if visit["status"] == "done" else ours
