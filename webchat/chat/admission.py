"""Places in a batch: taking one, and coming back to it."""

import json
from typing import cast

from analysis.log.batches import Batch, find_batch
from analysis.log.database import timestamp
from analysis.log.visits import (
    Visit,
    note_activity,
)
from webchat.chat import credentials
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import Join, Refusal
from webchat.chat.rate_limit import RateLimit
from webchat.chat.visits import visit_by_id
from webchat.platforms.links import blanks_in
from webchat.study.settings import settings_of


class Admission:
    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues
        self._joins = RateLimit()  # each adds a token to the log

    def batch(self, name: str) -> Batch:
        if batch := find_batch(self.log, name):
            return batch
        raise Refusal("no_batch", "There is no study at this address. Please check your link.", 404)

    def begun(self, batch: Batch, worker: str | None) -> Visit | None:
        """The visit that this worker would come back to."""
        return next((visit for visit in self._visits(worker) if visit["batch"] == batch["name"]), None)

    def require_first_time(self, batch: Batch, worker: str | None) -> None:
        """Or, if the study allows several batches, that they have one left and are not in another."""
        others = [visit["status"] for visit in self._visits(worker)]
        if len(others) >= settings_of(batch).batches_per_worker:
            raise Refusal("taken_part", "You have already taken part in this study. Thank you!", 409)
        if "active" in others:
            raise Refusal("taken_part", "Please finish the part of this study that you have already begun.", 409)

    def free_seat(self, batch: Batch) -> int:
        """The lowest seat that nobody holds, so that a replacement keeps the conditions balanced."""
        if batch["status"] != "open":
            raise Refusal("closed", "Sorry, this study is not taking new participants at the moment.", 409)
        log, name = self.log, batch["name"]
        seat: int | None = log.value("select min(seat) from vacancies where batch = ?", name)
        if seat is None:
            seat = log.value("select coalesce(max(seat) + 1, 0) from visits where batch = ?", name)
        if seat >= batch["places"]:
            raise Refusal("full", "Sorry, all the places in this study have been taken.", 409)
        at_work = "select count(*) from visits where batch = ? and status = 'active'"
        if batch["at_once"] and log.value(at_work, name) >= batch["at_once"]:
            raise Refusal("busy", "Only a few people can take part at a time. A place should come free soon.", 409)
        return seat

    def join(self, batch_name: str, request: Join) -> str:
        """A token for a new worker, or for one who comes back with their secret."""
        log, worker = self.log, request.worker
        with log.transaction():
            batch = self.batch(batch_name)
            if not request.consent or not worker:
                raise Refusal("no_consent", "To take part, please give your worker ID and your consent.")
            earlier = self.begun(batch, worker)
            visit = earlier["id"] if earlier else self._seat(batch, worker, request)
            if visit not in credentials.holders(log, "secret", request.secret):
                raise Refusal(
                    "wrong_secret",
                    "This worker ID has already started in another browser. Please open the resume link that was "
                    "shown there, or ask the researcher for a new one.",
                    403,
                )
            self._joins.spend(worker)
            note_activity(log, visit)
            return credentials.issue(log, visit, "token")

    def _visits(self, worker: str | None) -> list[Visit]:
        return cast(
            list[Visit], self.log.rows("select * from visits where worker = ? and status != 'released'", worker)
        )

    def _seat(self, batch: Batch, worker: str, request: Join) -> int:
        log, now = self.log, timestamp()
        self.require_first_time(batch, worker)
        needed = {name: value for name, value in request.parameters.items() if name in blanks_in(batch["return_url"])}
        visit: int = log.value("select coalesce(max(id), 0) + 1 from visits")
        seat = {"id": visit, "worker": worker, "batch": batch["name"], "seat": self.free_seat(batch)}
        start = {"status": "active", "code": credentials.completion_code(), "joined_at": now, "seen_at": now}
        # One who was released did nothing that a secret could guard, so they start afresh from any browser.
        if released := log.value("select id from visits where worker = ? and batch = ?", worker, batch["name"]):
            for table in ("credentials", "messages"):
                log.execute(f"delete from {table} where visit = ?", [released])
        log.insert("visits", seat | start | {"parameters": json.dumps(needed)}, replace=True)
        log.execute("delete from vacancies where batch = :batch and seat = :seat", seat)
        credentials.remember(log, visit, "secret", request.secret)
        self.dialogues.start(visit_by_id(log, visit), position=1)
        return visit
