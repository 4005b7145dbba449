"""The ledger. A payment is written down before it is sent, and can be written down only once.

sending   committed here; whether the platform got it is not known
sent      the platform accepted it
paid      the platform shows it, or the researcher says so
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from analysis.log import payments as queries
from analysis.log.database import Log
from analysis.log.payments import LedgerEntry, PaymentKey, PaymentKind, PaymentState
from analysis.log.visits import person_of
from dm.errors import InputError

BY_HAND = "by hand"  # the reference of a payment that the researcher made
APPROVAL = "approval"  # the reason of a reward that is paid by approving its submission


class Payment(NamedTuple):
    """A sum for one worker. In a batch, its worker, kind and reason are its identity.

    Args:
        worker: The worker's ID.
        kind: `reward`, `partial`, `top_up` or `bonus`.
        amount: In cents.
        reason: What tells it from the worker's other payments of that kind.

    Example:
        Payment("ann", "bonus", 50, "slow server")
    """

    worker: str
    kind: PaymentKind
    amount: int
    reason: str = ""

    @classmethod
    def of(cls, entry: LedgerEntry) -> "Payment":
        """The payment that a ledger entry records."""
        return cls(entry["worker"], entry["kind"], entry["amount"], entry["reason"])

    @property
    def is_approval(self) -> bool:
        """Whether it is paid by approving a submission on Prolific."""
        return (self.kind, self.reason) == ("reward", APPROVAL)


class Ledger:
    """A batch's record of payments.

    Args:
        log: The study's log.
        batch: The batch's name.

    Example:
        Ledger(log, "main").record(owed(log, batches.get("main")))
    """

    def __init__(self, log: Log, batch: str) -> None:
        self.log, self.batch = log, batch

    def entries(self, *states: PaymentState) -> list[LedgerEntry]:
        """The entries in any of these states, or all of them."""
        entries = queries.ledger_entries(self.log, self.batch)
        return [entry for entry in entries if not states or entry["state"] in states]

    def has(self, payment: Payment) -> bool:
        """Whether a payment has been written down."""
        return queries.has_payment(self.log, self._key(payment))

    def begin(self, payments: Iterable[tuple[Payment, int | None]], reference: str | None = None) -> None:
        """Write down payments that are about to be sent.

        With each bonus comes how many of that sum the worker has had before: one more will prove that it arrived.
        """
        rows = [(self._key(payment), payment.amount, before) for payment, before in payments]
        queries.add_payments(self.log, rows, "sending", reference)

    def mark(self, payments: Iterable[Payment], state: PaymentState) -> None:
        """Move payments to another state."""
        queries.set_payment_states(self.log, map(self._key, payments), state)

    def cancel(self, payments: Iterable[Payment]) -> None:
        """Strike out payments that certainly moved no money. They are then owed again."""
        queries.delete_unpaid(self.log, map(self._key, payments))

    def record(self, payments: Iterable[Payment], reference: str = BY_HAND) -> None:
        """Write down payments that were made without us."""
        queries.add_payments(self.log, [(self._key(p), p.amount, None) for p in payments], "paid", reference)

    def in_doubt(self, workers: Iterable[str] = ()) -> list[Payment]:
        """The payments whose fate is unknown. If workers are named, only theirs, and their `sent` ones too."""
        if not (named := set(map(person_of, workers))):
            return [Payment.of(entry) for entry in self.entries("sending")]
        return [Payment.of(entry) for entry in self.entries("sending", "sent") if person_of(entry["worker"]) in named]

    def _key(self, payment: Payment) -> PaymentKey:
        return self.batch, payment.worker, payment.kind, payment.reason


@contextmanager
def one_payer_at_a_time(folder: Path) -> Iterator[None]:
    """Hold a study's lock on payments, or fail at once if another command has it.

    Args:
        folder: The study's folder.

    Example:
        with one_payer_at_a_time(batches.folder):
            payroll.sync()
    """
    try:
        with FileLock(folder / ".paying", timeout=0):
            yield
    except Timeout:
        raise InputError(f"Another command is handling the payments of {folder}. Let it finish first.") from None
