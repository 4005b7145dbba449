"""What Prolific says of each worker, and where that differs from what happened here."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from analysis.log.batches import Batch
from analysis.log.database import Log
from analysis.log.payments import LedgerEntry
from analysis.log.submissions import SubmissionRecord, save_submissions, submissions_in
from analysis.log.visits import (
    Visit,
    active_visits,
    stored_spelling,
    visits_in,
)
from webchat.chat.dialogues import Dialogues
from webchat.pay.budget import Budget, budget_of
from webchat.pay.ledger import Ledger
from webchat.platforms.prolific.client import Json, Submission

WAITING, APPROVED = "AWAITING REVIEW", "APPROVED"
UNPAID = ("RETURNED", "TIMED-OUT", "REJECTED")  # Prolific has freed the place, and will pay nothing for it
RECRUITING = ("ACTIVE", "PUBLISHING", "SCHEDULED")  # of a study: it sends people, or will by itself
_ORDINARY = ("RESERVED", "ACTIVE", WAITING, APPROVED, *UNPAID)


class Mismatch(NamedTuple):
    """A difference between the log and Prolific, with what to do about it. One about the whole study has no worker."""

    worker: str
    here: str
    there: str
    payment: str
    advice: str


def record(log: Log, batch: str, submissions: Iterable[Submission]) -> dict[str, Submission]:
    """Store each person's submission, and return them by worker. Of several, the one that can be paid counts."""
    in_order = sorted(submissions, key=lambda entry: (entry.status == APPROVED, entry.status == WAITING))
    as_ours = [entry._replace(worker=stored_spelling(log, entry.worker)) for entry in in_order]
    by_worker = {entry.worker: entry for entry in as_ours}
    save_submissions(
        log,
        (
            SubmissionRecord(s.worker, batch, s.status, s.code, s.seconds, s.return_requested)
            for s in by_worker.values()
        ),
    )
    return by_worker


def returned_visits(log: Log, batch: str) -> list[Visit]:
    """The visits under way whose submissions were returned. One that only timed out there is left to finish."""
    returned = {worker for worker, entry in submissions_in(log, batch).items() if entry.status == "RETURNED"}
    return [visit for visit in active_visits(log, batch) if visit["worker"] in returned]


def free_returned_seats(dialogues: Dialogues, batch: str) -> list[int]:
    """End the visits whose submissions were returned, and return their IDs."""
    with dialogues.log.transaction():
        for visit in (returned := returned_visits(dialogues.log, batch)):
            dialogues.leave(visit, "returned")
    return [visit["id"] for visit in returned]


def mismatches(log: Log, batch: Batch, study: Json, submissions: dict[str, Submission]) -> Iterator[Mismatch]:
    """Compare a batch with its study on Prolific."""
    visits = {visit["worker"]: visit["status"] for visit in visits_in(log, batch["name"])}
    entries: dict[str, list[LedgerEntry]] = {}
    for entry in Ledger(log, batch["name"]).entries():
        entries.setdefault(entry["worker"], []).append(entry)
    for worker in {**visits, **submissions}:
        here = visits.get(worker, "absent")
        there = submissions[worker].status if worker in submissions else "absent"
        if advice := _advice(here, there, theirs := entries.get(worker, [])):
            states = ", ".join(f"{entry['kind']} {entry['state']}" for entry in theirs)
            yield Mismatch(worker, here, there, states or "none", advice)
    if advice := _advice_on_recruiting(budget_of(log, batch), study["status"], submissions):
        yield Mismatch("", batch["status"], study["status"], "", advice)


def _advice(here: str, there: str, entries: list[LedgerEntry]) -> str | None:
    for_the_work = [entry for entry in entries if entry["kind"] in ("reward", "partial")]
    if any(entry["state"] == "sending" for entry in entries):
        return "A bonus may or may not have gone through. Sync again later, or look on Prolific and `batch settle`."
    if len(for_the_work) > 1:
        return "Approved on Prolific after being paid in another way."
    if there == "absent":
        return None if here == "released" or for_the_work else "Prolific has no such submission, so cannot pay them."
    if there not in _ORDINARY:
        return "Look at this one on Prolific."
    if here == "done":
        if there in UNPAID and not for_the_work:
            return "Finished here, but unpaid there. `batch pay` sends the reward as a bonus."
        return "Finished here, but has not submitted yet." if there == "ACTIVE" else None
    if there == WAITING:
        return "Submitted, but did not finish here. `batch request-return`, or pay in full with `batch approve`."
    return "Approved, but did not finish here." if there == APPROVED else None


def _advice_on_recruiting(budget: Budget, there: str, submissions: dict[str, Submission]) -> str | None:
    here = budget.batch["status"]
    free_there = budget.batch["places"] - sum(entry.status not in UNPAID for entry in submissions.values())
    if there in RECRUITING:
        if free_there > 0 and here == "open" and budget.has_stopped_recruiting:
            return "Prolific is sending people whom the budget cannot pay. `batch budget` raises it."
        if free_there > 0 and (here != "open" or not budget.free_places):
            return "Prolific is sending people whom this batch turns away. `batch close` it, or `batch resume`."
    elif here == "open":
        if there == "PAUSED":
            return (
                "Prolific has paused it, as it does when a full study loses a submission. "
                "`batch resume` offers any free places again, and `batch close` ends it."
            )
        if there == "UNPUBLISHED":
            return "Prolific has only a draft, so sends nobody. `batch publish` it."
        if min(free_there, budget.free_places) > 0:
            return "Prolific has stopped with places unfilled. Reopen it with `batch add-places`, or `batch close`."
    elif (here, there) == ("closed", "PAUSED"):
        return "People were still at work when it closed. Run `batch close` again to end it on Prolific."
    return None
