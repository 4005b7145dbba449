"""Paying through Prolific, so that each payment happens once.

Approving twice is harmless, so an approval in doubt is simply sent again. Paying a bonus twice pays twice, so one in
doubt is never sent again until Prolific shows it, or the researcher says that it failed.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, get_args

from analysis.log.payments import PaymentKind, bonuses_expected
from analysis.log.visits import visits_in
from analysis.progress import tracked
from dm.errors import InputError
from webchat.chat.ending import end_visits
from webchat.pay.accounts import known_workers, owed
from webchat.pay.ledger import APPROVAL, BY_HAND, Ledger, Payment
from webchat.pay.money import shown
from webchat.platforms.prolific import submissions
from webchat.platforms.prolific.client import ProlificError, Submission
from webchat.platforms.prolific.posting import Posting
from webchat.platforms.prolific.submissions import APPROVED, UNPAID, WAITING, Mismatch

BONUSES_A_REQUEST = 200
MOST_UNANSWERED = 3  # approvals in a row; after that, it is Prolific that is down


class PaymentPlan(NamedTuple):
    """Payments, split by whether Prolific can take them now.

    Args:
        payments: Those to send.
        held_back: The others, each with why.

    Example:
        sent = list(payroll.pay(payroll.approvals().payments))
    """

    payments: list[Payment]
    held_back: list[tuple[Payment, str]]  # each with why


class Payroll:
    """Pays a batch's workers through Prolific. Use it under `one_payer_at_a_time`, and `sync` before anything else.

    Args:
        posting: The batch's study on Prolific.

    Example:
        payroll = Payroll(Posting(batches, "main", Prolific()))
        payroll.sync()
        sent = list(payroll.pay(payroll.plan(owed(batches.log, batches.get("main"))).payments))
    """

    def __init__(self, posting: Posting) -> None:
        self.posting = posting
        self.client = posting.client
        self.log = posting.log
        self.study = posting.id
        self.ledger = Ledger(self.log, posting.name)
        self.submissions: dict[str, Submission] = {}
        self._shown: dict[str, list[int]] = {}  # each worker's bonuses on Prolific, as they are asked for
        self._failures: list[tuple[Payment, ProlificError]] = []

    def sync(self) -> list[Mismatch]:
        """Bring the log up to date with Prolific. It moves no money."""
        name, study = self.posting.name, self.posting.refresh()
        self.submissions = submissions.record(self.log, name, self.client.submissions(self.study))
        self._shown.clear()
        end_visits(
            self.posting.batches, [visit["id"] for visit in submissions.returned_visits(self.log, name)], "returned"
        )
        self._settle_approvals()
        self._settle_bonuses()
        return list(submissions.mismatches(self.log, self.posting.batch, study, self.submissions))

    def approvals(self, workers: Collection[str] = ()) -> PaymentPlan:
        """Plan to approve all who finished here and submitted there; or the named workers, whatever they did."""
        workers = known_workers(self.log, self.posting.batch, workers)
        finished = [payment.worker for payment in owed(self.log, self.posting.batch, 0) if payment.kind == "reward"]
        wanted = [self._approval(worker) for worker in dict.fromkeys(workers or finished)]
        return self._plan([payment for payment in wanted if not self.ledger.has(payment)])

    def plan(self, payments: Sequence[Payment]) -> PaymentPlan:
        """Plan how to send payments: a reward by approval where that is possible, and all else as a bonus."""
        return self._plan(
            [
                self._approval(p.worker) if p.kind == "reward" and self._status(p.worker) == WAITING else p
                for p in payments
            ]
        )

    def pay(self, payments: Sequence[Payment]) -> Iterator[Payment]:
        """Send payments, and yield each once it is sent. After an interruption, sync and plan again.

        One that Prolific refuses holds up no other worker's. An error at the end names all that failed.
        """
        self._failures.clear()
        try:
            yield from self._approve([payment for payment in payments if payment.is_approval])
            unapproved = {payment.worker for payment, _ in self._failures}
            bonuses = [payment for payment in payments if not payment.is_approval and payment.worker not in unapproved]
            for kind in get_args(PaymentKind):  # so that a request names each worker once
                of_a_kind = [payment for payment in bonuses if payment.kind == kind]
                for start in range(0, len(of_a_kind), BONUSES_A_REQUEST):
                    yield from self._send_bonuses(of_a_kind[start : start + BONUSES_A_REQUEST])
        except InputError as error:
            raise InputError("\n".join([*self._describe_failures(), str(error)])) from None
        if self._failures:
            summary = f"{len(self._failures)} payment(s) were not paid, and can be sent again by the same command."
            raise InputError("\n".join([summary, *self._describe_failures()]))

    def returnable(self, workers: Collection[str] = ()) -> list[Submission]:
        """The submissions to ask back: the named workers', or all that await review but were not finished here."""
        workers = known_workers(self.log, self.posting.batch, workers)
        spared = {v["worker"] for v in visits_in(self.log, self.posting.name) if v["status"] in ("active", "done")}
        chosen = workers or [w for w in self.submissions if w not in spared and self._status(w) == WAITING]
        if stuck := [worker for worker in chosen if self._status(worker) not in (WAITING, "ACTIVE")]:
            raise InputError(f"{stuck[0]!r} is {self._status(stuck[0])} on Prolific, so has nothing to return.")
        return [self.submissions[worker] for worker in chosen if not self.submissions[worker].return_requested]

    def request_returns(self, chosen: Sequence[Submission], reason: str | None = None) -> None:
        """Ask these participants to return their submissions."""
        for submission in chosen:
            self.client.request_return(submission.id, reason or self.posting.return_reason)

    def _approve(self, payments: Sequence[Payment]) -> Iterator[Payment]:
        unanswered = 0
        for payment in payments:
            self.ledger.begin([(payment, None)])
            try:
                self.client.approve(self.submissions[payment.worker].id)
            except ProlificError as error:
                self.ledger.cancel([payment])  # if it went through after all, the next sync will record it
                self._failures.append((payment, error))
                unanswered = 0 if error.is_about_the_request else unanswered + 1
                if unanswered == MOST_UNANSWERED:
                    raise InputError("Prolific is not taking payments. Run the command again later.") from None
            else:
                unanswered = 0
                self.ledger.mark([payment], "paid")
                yield payment

    def _describe_failures(self) -> list[str]:
        currency = self.posting.batch["currency"]
        return [f"Not paid: {shown(p.amount, currency)} for {p.worker}. {error}" for p, error in self._failures]

    def _plan(self, payments: Sequence[Payment]) -> PaymentPlan:
        in_doubt = {payment.worker for payment in self.ledger.in_doubt()}
        approving = {p.worker for p in payments if p.is_approval}
        known = Counter((e["worker"], e["amount"]) for e in self.ledger.entries() if not Payment.of(e).is_approval)
        reasons = [
            (payment, self._why_not(payment, in_doubt, approving) or self._paid_already(payment, known))
            for payment in tracked(payments, len(payments), "Checking with Prolific")
        ]
        return PaymentPlan([payment for payment, why in reasons if not why], [(p, why) for p, why in reasons if why])

    def _why_not(self, payment: Payment, in_doubt: set[str], approving: set[str]) -> str | None:
        status = self._status(payment.worker)
        if payment.is_approval:
            is_ready = status == WAITING
        elif payment.worker in in_doubt:
            return "an earlier bonus is in doubt: see `batch sync`"
        elif payment.kind == "bonus":
            is_ready = payment.worker in self.submissions
        else:  # a submission that is still open may yet be approved, which would pay for the same work again
            is_ready = status in (*UNPAID, APPROVED) or payment.worker in approving
        return None if is_ready else f"{status} on Prolific"

    def _paid_already(self, payment: Payment, known: Counter[tuple[str, int]]) -> str | None:
        """The ledger lacks a bonus that was paid on Prolific's site, or after the backup that it was restored from."""
        try:
            if payment.is_approval or self._bonuses_shown(payment) <= known[payment.worker, payment.amount]:
                return None
        except ProlificError as error:
            if not error.is_about_the_request:
                raise
            return str(error)
        return "Prolific shows a bonus of this sum that the ledger lacks: record it with --by-hand"

    def _send_bonuses(self, payments: Sequence[Payment]) -> Sequence[Payment]:
        before = [(payment, self._bonuses_before(payment)) for payment in payments]
        amounts = {self.submissions[payment.worker].id: payment.amount for payment in payments}
        try:
            prepared, total = self.client.prepare_bonuses(self.study, amounts), sum(amounts.values())
        except ProlificError as error:
            if not error.is_about_the_request:
                raise
            if len(payments) > 1:  # one bad line spoils the request, and no money has moved
                return [sent for payment in payments for sent in self._send_bonuses([payment])]
            self._failures.append((payments[0], error))
            return []
        if not total <= prepared["total_amount"] <= 2 * total + len(amounts):  # fees and VAT are well under 100%
            raise InputError(
                f"Prolific would charge {prepared['total_amount']} cents for {total}. None of it was sent."
            )
        self.ledger.begin(before, prepared["id"])
        try:
            self.client.pay_bonuses(prepared["id"])
        except ProlificError as error:
            if error.was_refused:
                self.ledger.cancel(payments)
                self._failures += [(payment, error) for payment in payments]
                return []
            raise InputError(
                f"It is not known whether {len(payments)} bonus(es) went through, so they will not be sent again. "
                "Run `crowdstage batch sync` in a few minutes."
            ) from None
        self.ledger.mark(payments, "sent")
        return payments

    def _bonuses_before(self, payment: Payment) -> int:
        """Those of this sum that Prolific shows, or will show once those on their way have arrived."""
        expected = bonuses_expected(self.log, self.posting.name, payment.worker, payment.amount)
        return max(self._bonuses_shown(payment), expected)

    def _bonuses_shown(self, payment: Payment) -> int:
        if (worker := payment.worker) not in self._shown:
            self._shown[worker] = self.client.submission(self.submissions[worker].id).get("bonus_payments") or []
        return self._shown[worker].count(payment.amount)

    def _settle_approvals(self) -> None:
        """Prolific's word is final. It also covers approvals made on its site, or by its 21-day rule."""
        self.ledger.cancel(payment for payment in self.ledger.in_doubt() if payment.is_approval)
        approved = [self._approval(worker) for worker in self.submissions if self._status(worker) == APPROVED]
        # A reward that was recorded by hand was this very approval, unless it went as a bonus.
        by_hand = {e["worker"] for e in self.ledger.entries() if (e["kind"], e["reference"]) == ("reward", BY_HAND)}
        unknown = [
            p for p in approved if not self.ledger.has(p) and (p.worker not in by_hand or self._bonuses_shown(p))
        ]
        self.ledger.record(unknown, "seen on Prolific")

    def _settle_bonuses(self) -> None:
        pending = [entry for entry in self.ledger.entries("sending", "sent") if entry["worker"] in self.submissions]
        arrived = [
            Payment.of(entry)
            for entry in tracked(pending, len(pending), "Looking for bonuses")
            if self._bonuses_shown(Payment.of(entry)) > (entry["bonuses_before"] or 0)
        ]
        self.ledger.mark(arrived, "paid")

    def _approval(self, worker: str) -> Payment:
        return Payment(worker, "reward", self.posting.batch["reward"], APPROVAL)

    def _status(self, worker: str) -> str:
        return self.submissions[worker].status if worker in self.submissions else "absent"
