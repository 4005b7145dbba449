"""The ledger. A payment is written down before it is sent, and can be written down only once.

sending   committed here; whether the platform got it is not known
sent      the platform accepted it
paid      the platform shows it, or the researcher says so
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout

from analysis.log.database import Log, Row, timestamp
from dm.errors import InputError

Kind = Literal["reward", "partial", "top_up", "bonus"]
State = Literal["sending", "sent", "paid"]

BY_HAND = "by hand"  # the reference of a payment that the researcher made

_THIS_ONE = "batch = ? and worker = ? and kind = ? and reason = ?"


class Payment(NamedTuple):
    """In a batch, its worker, kind and reason are its identity."""

    worker: str
    kind: Kind
    amount: int
    reason: str = ""

    @classmethod
    def of(cls, entry: Row) -> "Payment":
        return cls(*(entry[field] for field in cls._fields))


class Ledger:
    def __init__(self, log: Log, batch: str) -> None:
        self.log, self.batch = log, batch

    def entries(self, *states: State) -> list[Row]:
        entries = self.log.rows("select * from payments where batch = ? order by id", self.batch)
        return [entry for entry in entries if not states or entry["state"] in states]

    def has(self, payment: Payment) -> bool:
        return bool(self.log.value(f"select 1 from payments where {_THIS_ONE}", *self._key(payment)))

    def begin(self, payments: Iterable[tuple[Payment, int | None]], reference: str | None = None) -> None:
        """With each bonus, how many of that sum the worker has had before: one more will prove that it arrived."""
        self._insert(payments, "sending", reference)

    def mark(self, payments: Iterable[Payment], state: State) -> None:
        update, settled_at = f"update payments set state = ?, settled_at = ? where {_THIS_ONE}", _settled_at(state)
        self._for_each(update, [[state, settled_at, *self._key(payment)] for payment in payments])

    def cancel(self, payments: Iterable[Payment]) -> None:
        """Only for what certainly moved no money. It is then owed again."""
        self._for_each(f"delete from payments where {_THIS_ONE} and state != 'paid'", list(map(self._key, payments)))

    def record(self, payments: Iterable[Payment], reference: str = BY_HAND) -> None:
        """Payments that were made without us."""
        self._insert(((payment, None) for payment in payments), "paid", reference)

    def in_doubt(self, workers: Iterable[str] = ()) -> list[Payment]:
        """With no workers named, all whose fate is unknown. A named worker's `sent` ones can be doubted too."""
        if not (named := set(workers)):
            return [Payment.of(entry) for entry in self.entries("sending")]
        return [Payment.of(entry) for entry in self.entries("sending", "sent") if entry["worker"] in named]

    def _insert(self, payments: Iterable[tuple[Payment, int | None]], state: State, reference: str | None) -> None:
        shared = state, reference, timestamp(), _settled_at(state)
        self._for_each(
            "insert into payments (batch, worker, kind, reason, amount, bonuses_before, state, reference, created_at,"
            " settled_at) values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [[*self._key(payment), payment.amount, before, *shared] for payment, before in payments],
        )

    def _for_each(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        """The rows are ready beforehand, since every chat waits while the log is locked."""
        if rows:
            with self.log.transaction():
                self.log.conn.executemany(sql, rows)

    def _key(self, payment: Payment) -> list[str]:
        return [self.batch, payment.worker, payment.kind, payment.reason]


@contextmanager
def one_payer_at_a_time(folder: Path) -> Iterator[None]:
    try:
        with FileLock(folder / ".paying", timeout=0):
            yield
    except Timeout:
        raise InputError(f"Another command is handling the payments of {folder}. Let it finish first.") from None


def _settled_at(state: State) -> str | None:
    return timestamp() if state == "paid" else None
