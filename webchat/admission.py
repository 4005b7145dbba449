"""Places in a batch: taking one, coming back to it, and losing it by staying away."""

from datetime import UTC, datetime, timedelta
from itertools import count

from analysis.log import Row, timestamp
from simulator.storage import dialogue_from_json
from webchat import credentials
from webchat.dialogues import Dialogues
from webchat.protocol import Join, Refusal
from webchat.settings import settings_of


class Admission:
    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues
        self.serving_since = datetime.now(UTC)

    def batch(self, name: str) -> Row:
        if batch := self.log.row("select * from batches where name = ?", name):
            return batch
        raise Refusal("no_batch", "There is no study at this address. Please check your link.", 404)

    def has_begun(self, batch: str, worker: str | None) -> bool:
        return bool(
            self.log.row("select 1 from workers where batch = ? and id = ? and status != 'released'", batch, worker)
        )

    def free_seat(self, batch: Row) -> int:
        """The lowest seat that nobody holds, so that a replacement keeps the conditions balanced."""
        if batch["status"] != "open":
            raise Refusal("closed", "Sorry, this study is not taking new participants at the moment.", 409)
        held = self.log.execute(
            "select seat from workers where batch = ? and status in ('active', 'done')", [batch["name"]]
        )
        taken = {seat for (seat,) in held}
        if len(taken) >= batch["places"]:
            raise Refusal("full", "Sorry, all the places in this study have been taken.", 409)
        return next(seat for seat in count() if seat not in taken)

    def join(self, batch_name: str, request: Join) -> str:
        """A token for a new worker, or for one who comes back with their secret."""
        log, name = self.log, request.worker.strip()
        with log.transaction():
            batch, worker = self.batch(batch_name), log.row("select * from workers where id = ?", name)
            if not request.consent or not name:
                raise Refusal("no_consent", "To take part, please give your worker ID and your consent.")
            if worker and worker["status"] != "released" and worker["batch"] != batch_name:
                raise Refusal("taken_part", "You have already taken part in this study. Thank you!", 409)
            if worker and name not in credentials.holders(log, "secret", request.secret):
                raise Refusal(
                    "wrong_secret",
                    "This worker ID has already started in another browser. Please open the resume link that was "
                    "shown there, or ask the researcher for a new one.",
                    403,
                )
            now = timestamp()
            if not worker or worker["status"] == "released":
                seat = {"id": name, "batch": batch_name, "seat": self.free_seat(batch), "status": "active"}
                log.table("workers").insert(
                    seat | {"code": credentials.completion_code(), "joined_at": now, "seen_at": now},
                    replace=True,
                )
                self.dialogues.start(name, position=1)
            if not worker:
                credentials.remember(log, name, "secret", request.secret)
            log.execute("update workers set seen_at = ? where id = ?", [now, name])
            return credentials.issue(log, name, "token")

    def identify(self, token: object) -> str:
        workers = credentials.holders(self.log, "token", token) if isinstance(token, str) else []
        if not workers:
            raise Refusal("bad_token", "We could not recognise this browser. Please reload the page.")
        return workers[0]

    def expire_idle(self) -> list[str]:
        """Close the work of those who have been silent too long. Our own downtime is not their silence."""
        log, expired = self.log, []
        for batch in log.rows("select name, tasks, settings from batches"):
            cutoff = datetime.now(UTC) - timedelta(minutes=settings_of(batch).idle_minutes)
            if cutoff < self.serving_since:
                continue
            idle = "select id from workers where batch = ? and status = 'active' and seen_at < ?"
            for worker in log.rows(idle, batch["name"], timestamp(cutoff)):
                with log.transaction():
                    self._expire(worker["id"], batch["tasks"])
                expired.append(worker["id"])
        return expired

    def _expire(self, worker: str, tasks: int) -> None:
        """Whoever typed anything keeps their work and gets their code."""
        row = self.dialogues.current(worker)
        if row["status"] == "active":
            self.dialogues.end_stage(row, dialogue_from_json(row["state"]), "left")
        typed = self.log.value(
            "select count(*) from dialogues join turns on turns.dialogue = id where worker = ?", worker
        )
        only_the_survey_is_missing = row["status"] == "finished" and row["position"] == tasks
        status = "done" if only_the_survey_is_missing else "expired" if typed else "released"
        self.log.execute("update workers set status = ?, finished_at = ? where id = ?", [status, timestamp(), worker])
