"""Queries on the ledger of payments, and on what workers are due. Sums are in cents."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict, cast

from analysis.log.database import Log, timestamp

PaymentKind = Literal["reward", "partial", "top_up", "bonus"]
PaymentState = Literal["sending", "sent", "paid"]
PaymentKey = tuple[str, str, PaymentKind, str]  # its batch, worker, kind and reason

_BY_KEY = "batch = ? and worker = ? and kind = ? and reason = ?"


class LedgerEntry(TypedDict):
    """A row of `payments`."""

    worker: str
    batch: str
    kind: PaymentKind
    reason: str
    amount: int
    state: PaymentState
    reference: str | None
    bonuses_before: int | None  # how many bonuses of this sum Prolific had already paid the worker
    created_at: str
    settled_at: str | None


class Balance(NamedTuple):
    """What a visit is due in all, with top-ups and bonuses, and how much of that has been paid."""

    due: int
    paid: int


def ledger_entries(log: Log, batch: str) -> list[LedgerEntry]:
    """A batch's payments, the oldest first."""
    return cast(list[LedgerEntry], log.rows("select * from payments where batch = ? order by id", batch))


def has_payment(log: Log, key: PaymentKey) -> bool:
    """Whether the ledger holds this payment, in any state."""
    return bool(log.value(f"select 1 from payments where {_BY_KEY}", *key))


def add_payments(
    log: Log, payments: Iterable[tuple[PaymentKey, int, int | None]], state: PaymentState, reference: str | None
) -> None:
    """Insert payments, each given as its key, its amount and its `bonuses_before`."""
    shared = state, reference, timestamp(), _settled_at(state)
    _for_each(
        log,
        "insert into payments (batch, worker, kind, reason, amount, bonuses_before, state, reference, created_at,"
        " settled_at) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [[*key, amount, bonuses_before, *shared] for key, amount, bonuses_before in payments],
    )


def set_payment_states(log: Log, keys: Iterable[PaymentKey], state: PaymentState) -> None:
    """Move payments to another state."""
    update = f"update payments set state = ?, settled_at = ? where {_BY_KEY}"
    _for_each(log, update, [[state, _settled_at(state), *key] for key in keys])


def delete_unpaid(log: Log, keys: Iterable[PaymentKey]) -> None:
    """Delete those of these payments that are not marked as paid."""
    _for_each(log, f"delete from payments where {_BY_KEY} and state != 'paid'", list(keys))


def bonuses_expected(log: Log, batch: str, worker: str, amount: int) -> int:
    """How many bonuses of this sum Prolific will show once those that were sent have arrived; 0 if none is awaited."""
    sql = "select max(bonuses_before) + 1 from payments where (batch, worker, amount, state) = (?, ?, ?, 'sent')"
    return log.value(sql, batch, worker, amount) or 0


def balances(log: Log, batch: str) -> dict[str, Balance]:
    """The balance of each of a batch's visits, by worker."""
    rows = log.execute("select worker, due, paid from accounts where batch = ?", [batch])
    return {worker: Balance(due, paid) for worker, due, paid in rows}


def erased_costs(log: Log) -> dict[int, float]:
    """Share erased workers' pay, in cents with fees, among the nameless dialogues of the conditions that they met."""
    nameless: dict[tuple[str, str | None], list[int]] = {}
    for dialogue, batch, condition in log.execute("select id, batch, condition from dialogues where worker = ''"):
        nameless.setdefault((batch, condition), []).append(dialogue)
        nameless.setdefault((batch, None), []).append(dialogue)
    costs: dict[int, float] = defaultdict(float)
    for batch, met, cents in log.execute(
        "select batch, json_extract(erased_summary, '$.dialogues'), due * (1 + fee_rate) from accounts"
        " join visits using (worker, batch) join batches on name = batch where forgotten_at not null"
    ):
        counts = json.loads(met or "{}") or {None: 1}  # the first release did not keep the conditions
        for condition, count in counts.items():
            for dialogue in (sharing := nameless.get((batch, condition), [])):
                costs[dialogue] += cents * count / sum(counts.values()) / len(sharing)
    return dict(costs)


def _for_each(log: Log, sql: str, rows: Sequence[Sequence[object]]) -> None:
    """The rows are ready beforehand, since every chat waits while the log is locked."""
    if rows:
        with log.transaction():
            log.conn.executemany(sql, rows)


def _settled_at(state: PaymentState) -> str | None:
    return timestamp() if state == "paid" else None
