"""Paying through Prolific, so that each payment happens once.

Approving twice is harmless, so an approval in doubt is simply sent again. Paying a bonus twice pays twice, so one in
doubt is never sent again until Prolific shows it, or the researcher says that it failed.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from analysis.progress import tracked
from dm.errors import InputError
from webchat.chat.dialogues import Dialogues
from webchat.pay.accounts import owed, require_known
from webchat.pay.ledger import BY_HAND, Ledger, Payment
from webchat.platforms.prolific import submissions
from webchat.platforms.prolific.client import ProlificError, Submission
from webchat.platforms.prolific.posting import STOPPED_EARLY, Posting
from webchat.platforms.prolific.submissions import APPROVED, UNPAID, WAITING, Mismatch
from webchat.study.resources import StudyResources
from webchat.study.study_file import load_study

APPROVAL = "approval"  # the reason of a reward that is paid by approving its submission
BONUSES_A_REQUEST = 200


class Plan(NamedTuple):
    payments: list[Payment]
    held_back: list[tuple[Payment, str]]  # each with why


class Payroll:
    """Use it under `one_payer_at_a_time`, and `sync` before anything else."""

    def __init__(self, posting: Posting) -> None:
        self.posting, self.client, self.log, self.study = posting, posting.client, posting.log, posting.id
        self.ledger = Ledger(self.log, posting.name)
        self.submissions: dict[str, Submission] = {}
        self._shown: dict[str, list[int]] = {}  # each worker's bonuses on Prolific, as they are asked for

    def sync(self) -> list[Mismatch]:
        """Bring the log up to date with Prolific. It moves no money."""
        name, folder, study = self.posting.name, self.posting.batches.folder, self.posting.refresh()
        self.submissions = submissions.by_worker(self.client.submissions(self.study))
        self._shown.clear()
        submissions.record(self.log, name, self.submissions.values())
        if submissions.returned_visits(self.log, name):  # judging their dialogues needs the domain, which loads slowly
            submissions.free_returned_seats(Dialogues(self.log, StudyResources(folder, load_study(folder))), name)
        self._settle_approvals()
        self._settle_bonuses()
        return list(submissions.mismatches(self.log, self.posting.batch, study, self.submissions))

    def approvals(self, workers: Collection[str] = ()) -> Plan:
        """Of all who finished here and submitted there; or of the named workers, whether or not they finished."""
        require_known(self.log, self.posting.batch, workers)
        finished = [payment.worker for payment in owed(self.log, self.posting.batch, 0) if payment.kind == "reward"]
        wanted = [self._approval(worker) for worker in dict.fromkeys(workers or finished)]
        return self._plan([payment for payment in wanted if not self.ledger.has(payment)])

    def plan(self, payments: Sequence[Payment]) -> Plan:
        """A reward is paid by approval where that is possible. Everything else goes as a bonus."""
        return self._plan(
            [
                self._approval(p.worker) if p.kind == "reward" and self._status(p.worker) == WAITING else p
                for p in payments
            ]
        )

    def pay(self, payments: Sequence[Payment]) -> Iterator[Payment]:
        """Yields each once it is sent. After an interruption, sync and plan again."""
        for payment in filter(_is_approval, payments):
            self.ledger.begin([(payment, None)])
            self.client.approve(self.submissions[payment.worker].id)
            self.ledger.mark([payment], "paid")
            yield payment
        for kind in ("reward", "partial", "top_up", "bonus"):  # so that a request names each worker once
            bonuses = [payment for payment in payments if payment.kind == kind and not _is_approval(payment)]
            for start in range(0, len(bonuses), BONUSES_A_REQUEST):
                yield from self._send_bonuses(bonuses[start : start + BONUSES_A_REQUEST])

    def returnable(self, workers: Collection[str] = ()) -> list[Submission]:
        """The named workers' submissions; or all that await review though the work was not finished here."""
        require_known(self.log, self.posting.batch, workers)
        finishing = "select worker from visits where batch = ? and status in ('active', 'done')"
        spared = {worker for (worker,) in self.log.execute(finishing, [self.posting.name])}
        chosen = workers or [w for w in self.submissions if w not in spared and self._status(w) == WAITING]
        if stuck := [worker for worker in chosen if self._status(worker) not in (WAITING, "ACTIVE")]:
            raise InputError(f"{stuck[0]!r} is {self._status(stuck[0])} on Prolific, so has nothing to return.")
        return [self.submissions[worker] for worker in chosen if not self.submissions[worker].return_requested]

    def request_returns(self, chosen: Sequence[Submission], reason: str | None = None) -> None:
        for submission in chosen:
            self.client.request_return(submission.id, reason or STOPPED_EARLY)

    def _plan(self, payments: Sequence[Payment]) -> Plan:
        in_doubt = {payment.worker for payment in self.ledger.in_doubt()}
        approving = {p.worker for p in payments if _is_approval(p)}
        known = Counter((e["worker"], e["amount"]) for e in self.ledger.entries() if not _is_approval(Payment.of(e)))
        reasons = [
            (payment, self._why_not(payment, in_doubt, approving) or self._paid_already(payment, known))
            for payment in tracked(payments, len(payments), "Checking with Prolific")
        ]
        return Plan([payment for payment, why in reasons if not why], [(p, why) for p, why in reasons if why])

    def _why_not(self, payment: Payment, in_doubt: set[str], approving: set[str]) -> str | None:
        status = self._status(payment.worker)
        if _is_approval(payment):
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
        if _is_approval(payment) or self._bonuses_shown(payment) <= known[payment.worker, payment.amount]:
            return None
        return "Prolific shows a bonus of this sum that the ledger lacks: record it with --by-hand"

    def _send_bonuses(self, payments: Sequence[Payment]) -> Sequence[Payment]:
        before = [(payment, self._bonuses_before(payment)) for payment in payments]
        amounts = {self.submissions[payment.worker].id: payment.amount for payment in payments}
        prepared, total = self.client.prepare_bonuses(self.study, amounts), sum(amounts.values())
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
                raise InputError(f"{error} These bonuses were not paid. Run the command again.") from None
            raise InputError(
                f"It is not known whether {len(payments)} bonus(es) went through, so they will not be sent again. "
                "Run `crowdstage batch sync` in a few minutes."
            ) from None
        self.ledger.mark(payments, "sent")
        return payments

    def _bonuses_before(self, payment: Payment) -> int:
        """Those of this sum that Prolific shows, or will show once those on their way have arrived."""
        on_their_way = self.log.value(
            "select max(bonuses_before) + 1 from payments"
            " where batch = ? and worker = ? and amount = ? and state = 'sent'",
            self.posting.name,
            payment.worker,
            payment.amount,
        )
        return max(self._bonuses_shown(payment), on_their_way or 0)

    def _bonuses_shown(self, payment: Payment) -> int:
        if (worker := payment.worker) not in self._shown:
            self._shown[worker] = self.client.submission(self.submissions[worker].id).get("bonus_payments") or []
        return self._shown[worker].count(payment.amount)

    def _settle_approvals(self) -> None:
        """Prolific's word is final. It also covers approvals made on its site, or by its 21-day rule."""
        self.ledger.cancel(filter(_is_approval, self.ledger.in_doubt()))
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
            if self._bonuses_shown(Payment.of(entry)) > entry["bonuses_before"]
        ]
        self.ledger.mark(arrived, "paid")

    def _approval(self, worker: str) -> Payment:
        return Payment(worker, "reward", self.posting.batch["reward"], APPROVAL)

    def _status(self, worker: str) -> str:
        return self.submissions[worker].status if worker in self.submissions else "absent"


def _is_approval(payment: Payment) -> bool:
    return (payment.kind, payment.reason) == ("reward", APPROVAL)
