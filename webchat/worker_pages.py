"""What a worker's browser asks for over plain HTTP."""

import logging
import sqlite3

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from webchat.admission import Admission
from webchat.materials import Materials
from webchat.protocol import MAX_COMMENT, MAX_TEXT, Join, Refusal, read, unavailable
from webchat.settings import settings_of

WORKER_PARAMETERS = ("worker", "PROLIFIC_PID", "participantId", "user_id")

logger = logging.getLogger(__name__)


def worker_pages(admission: Admission, materials: Materials) -> Blueprint:
    plans = materials.metadata.stages
    stages = [(plans[name].step or name.capitalize(), plans[name]) for name in materials.metadata.task.stages]
    pages = Blueprint("worker", __name__)

    @pages.get("/")
    def index() -> str:
        return render_template(
            "notice.html",
            title="Welcome",
            message="To take part, please open the link that you were given.",
            root=".",
        )

    @pages.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "ready"}

    @pages.get("/task/<name>")
    def task(name: str) -> ResponseReturnValue:
        try:
            batch = admission.batch(name)
        except Refusal as refusal:
            return render_template("notice.html", title="Study not found", message=refusal.message, root=".."), 404
        settings = {
            "batch": name,
            "worker": next(filter(None, map(request.args.get, WORKER_PARAMETERS)), None),
            "secret": request.args.get("SESSION_ID"),  # Prolific's unguessable submission ID
            "unavailable": None,
        }
        try:
            if not admission.has_begun(name, settings["worker"]):
                admission.free_seat(batch)
        except Refusal as refusal:
            settings["unavailable"] = refusal.message
        study = settings_of(batch)
        limits = {"max_text": MAX_TEXT, "max_comment": MAX_COMMENT, "idle_minutes": study.idle_minutes}
        return render_template(
            "task.html",
            title=study.title,
            tasks=batch["tasks"],
            credit=materials.service.credit,
            stages=stages,
            settings=settings,
            root="..",
            **limits,
        )

    @pages.post("/api/batches/<name>/join")
    def join(name: str) -> ResponseReturnValue:
        return {"token": admission.join(name, read(Join, request.get_json(silent=True)))}

    @pages.errorhandler(Refusal)
    def refuse(refusal: Refusal) -> ResponseReturnValue:
        return refusal.as_json(), refusal.status

    @pages.errorhandler(sqlite3.Error)
    def apologise(error: sqlite3.Error) -> ResponseReturnValue:
        logger.error("The log could not be used: %s", error)
        return refuse(unavailable())

    return pages
