"""Places in a batch: taking one, and coming back to it."""

from analysis.log import credentials
from analysis.log.batches import Batch, find_batch, next_seat, visit_counts
from analysis.log.visits import (
    Visit,
    add_visit,
    note_activity,
    stored_spelling,
    visits_of,
)
from webchat.chat.dialogues import Dialogues
from webchat.chat.protocol import Join, Refusal
from webchat.chat.rate_limit import RateLimit
from webchat.pay.budget import budget_of, warn_if_stopped
from webchat.platforms.links import blanks_in
from webchat.study.settings import settings_of
from webchat.translation.translator import N_


class Admission:
    """Decides who gets a place in a batch, and lets them back in."""

    def __init__(self, dialogues: Dialogues) -> None:
        self.log, self.dialogues = dialogues.log, dialogues
        self._joins = RateLimit()  # each adds a token to the log

    def batch(self, name: str) -> Batch:
        """The batch that a link names."""
        if batch := find_batch(self.log, name):
            return batch
        raise Refusal("no_batch", N_("There is no study at this address. Please check your link."), 404)

    def begun(self, batch: Batch, worker: str | None) -> list[Visit]:
        """The visit that this person would come back to, if any. A log from the first release may have several."""
        return [visit for visit in self._visits(worker) if visit["batch"] == batch["name"]]

    def require_first_time(self, batch: Batch, worker: str | None) -> None:
        """Refuse a person who has had all the batches that the study allows, was screened out, or is at work."""
        others = [visit["status"] for visit in self._visits(worker)]
        if "active" in others:
            raise Refusal(
                "taken_part", N_("You have begun another part of this study. Please finish it at its link."), 409
            )
        if "screened" in others or len(others) >= settings_of(batch).batches_per_worker:
            raise Refusal("taken_part", N_("You have already taken part in this study. Thank you!"), 409)

    def free_seat(self, batch: Batch) -> int:
        """The lowest seat that nobody holds, which keeps the conditions balanced. Refuses if there is no room."""
        if batch["status"] != "open":
            raise Refusal("closed", N_("Sorry, this study is not taking new participants at the moment."), 409)
        seat = next_seat(self.log, batch["name"])
        if seat >= batch["places"] or (batch["reward"] and not budget_of(self.log, batch).covers(1)):
            raise Refusal("full", N_("Sorry, all the places in this study have been taken."), 409)
        if batch["at_once"] and visit_counts(self.log, batch["name"]).working >= batch["at_once"]:
            raise Refusal("busy", N_("Only a few people can take part at a time. A place should come free soon."), 409)
        return seat

    def join(self, batch_name: str, request: Join) -> str:
        """Admit a new worker, or one who comes back with their secret. Returns a token for their socket."""
        log, worker = self.log, request.worker
        with log.transaction():
            batch = self.batch(batch_name)
            if not request.consent or not worker:
                raise Refusal("no_consent", N_("To take part, please give your worker ID and your consent."))
            theirs = self.begun(batch, worker) or [self._seat(batch, worker, request)]
            opened = credentials.holders(log, "secret", request.secret)
            if not (visit := next((one["id"] for one in theirs if one["id"] in opened), None)):
                raise _elsewhere(theirs[0])
            self._joins.spend(theirs[0]["worker"])
            note_activity(log, visit)
            return credentials.issue(log, visit, "token")

    def _visits(self, worker: str | None) -> list[Visit]:
        return [visit for visit in visits_of(self.log, worker or "") if visit["status"] != "released"]

    def _seat(self, batch: Batch, worker: str, request: Join) -> Visit:
        """One who was released did nothing that a secret could guard, so they start afresh from any browser."""
        log = self.log
        self.require_first_time(batch, worker)
        browser = f"{batch['name']} {request.browser}"
        if request.browser and 0 < batch["reward"] <= credentials.earned_by_drop_outs(log, browser):
            raise Refusal(
                "taken_part",
                N_(
                    "This study was already begun and left unfinished in this browser. "
                    "If that was someone else, please ask the researcher."
                ),
                409,
            )
        needed = {name: value for name, value in request.parameters.items() if name in blanks_in(batch["return_url"])}
        worker = stored_spelling(log, worker)
        visit = add_visit(log, batch["name"], self.free_seat(batch), worker, credentials.completion_code(), needed)
        credentials.remember(log, visit["id"], "secret", request.secret)
        if request.browser:
            credentials.remember(log, visit["id"], "browser", browser)
        if not any(question.when == "before" for question in settings_of(batch).questions):
            self.dialogues.start(visit, position=1)
        warn_if_stopped(log, batch)
        return visit


def _elsewhere(visit: Visit) -> Refusal:
    """The refusal for someone whose visit is in another browser."""
    if visit["status"] == "active":
        message = N_(
            "This worker ID has already started in another browser or session. To carry on, go back there, open the "
            "resume link that was shown there, or ask the researcher for a new one."
        )
    else:
        message = N_(
            "This worker ID has already taken part in another browser or session. To see your code, go back there, "
            "open the resume link that was shown there, or ask the researcher for a new one."
        )
    return Refusal("wrong_secret", message, 403)
