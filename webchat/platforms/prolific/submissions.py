"""What Prolific says of each worker, and where that differs from what happened here."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from analysis.log.batches import Batch
from analysis.log.database import Log, Row, timestamp
from analysis.log.visits import (
    Visit,
    active_visits,
)
from webchat.chat.dialogues import Dialogues
from webchat.pay.ledger import Ledger
from webchat.platforms.prolific.client import Json, Submission

WAITING, APPROVED = "AWAITING REVIEW", "APPROVED"
UNPAID = ("RETURNED", "TIMED-OUT", "REJECTED")  # Prolific has freed the place, and will pay nothing for it
_ORDINARY = ("RESERVED", "ACTIVE", WAITING, APPROVED, *UNPAID)


class Mismatch(NamedTuple):
    worker: str
    here: str
    there: str
    payment: str
    advice: str


def by_worker(submissions: Iterable[Submission]) -> dict[str, Submission]:
    """Of one person's submissions, the one that can be paid, or else the latest."""
    return {
        entry.worker: entry for entry in sorted(submissions, key=lambda s: (s.status == APPROVED, s.status == WAITING))
    }


def record(log: Log, batch: str, submissions: Iterable[Submission]) -> None:
    with log.transaction():
        for entry in submissions:
            log.execute(
                "replace into submissions values (?, ?, ?, ?, ?, ?, ?)",
                [entry.worker, batch, entry.status, entry.code, entry.seconds, entry.return_requested, timestamp()],
            )


def returned_visits(log: Log, batch: str) -> list[Visit]:
    """They have left, but still hold a seat. One whom Prolific timed out may be typing yet, so is left to finish."""
    statuses = dict(log.execute("select worker, status from submissions where batch = ?", [batch]))
    return [visit for visit in active_visits(log, batch) if statuses.get(visit["worker"]) == "RETURNED"]


def free_returned_seats(dialogues: Dialogues, batch: str) -> list[int]:
    with dialogues.log.transaction():
        for visit in (returned := returned_visits(dialogues.log, batch)):
            dialogues.leave(visit, "returned")
    return [visit["id"] for visit in returned]


def mismatches(log: Log, batch: Batch, study: Json, submissions: dict[str, Submission]) -> Iterator[Mismatch]:
    visits = dict(log.execute("select worker, status from visits where batch = ?", [batch["name"]]))
    entries: dict[str, list[Row]] = {}
    for entry in Ledger(log, batch["name"]).entries():
        entries.setdefault(entry["worker"], []).append(entry)
    for worker in {**visits, **submissions}:
        here, there = visits.get(worker, "absent"), submissions[worker].status if worker in submissions else "absent"
        if advice := _advice(here, there, theirs := entries.get(worker, [])):
            states = ", ".join(f"{entry['kind']} {entry['state']}" for entry in theirs)
            yield Mismatch(worker, here, there, states or "none", advice)
    if advice := _advice_on_places(batch, study, list(visits.values()), submissions):
        yield Mismatch("", batch["status"], study["status"], "", advice)


def _advice(here: str, there: str, entries: list[Row]) -> str | None:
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


def _advice_on_places(batch: Batch, study: Json, visits: list[str], submissions: dict[str, Submission]) -> str | None:
    free_there = batch["places"] - sum(entry.status not in UNPAID for entry in submissions.values())
    free_here = batch["places"] - sum(status in ("active", "done") for status in visits)
    if study["status"] == "ACTIVE" and free_there > 0 and (free_here <= 0 or batch["status"] != "open"):
        return "Prolific is sending people whom this batch turns away. `batch close` it, or `batch resume`."
    if study["status"] == WAITING and min(free_there, free_here) > 0 and batch["status"] == "open":
        return "Places came free after the study filled. `batch resume` offers them again."
    if study["status"] == "PAUSED" and batch["status"] == "closed":
        return "People were still at work when it closed. Run `batch close` again to end it on Prolific."
    return None
