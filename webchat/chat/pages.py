"""What a worker's browser asks for over plain HTTP."""

import logging
import sqlite3

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from markdown_it import MarkdownIt
from markupsafe import Markup

from analysis.log import Row
from webchat.chat.protocol import MAX_COMMENT, MAX_TEXT, Join, Json, Refusal, read, unavailable
from webchat.chat.venues import Venue, Venues
from webchat.materials import Materials
from webchat.pay.money import shown
from webchat.platforms.links import way_back_with_no_place, worker_in
from webchat.settings import files_of, settings_of

_MARKDOWN = MarkdownIt("js-default")  # in this preset, HTML stays text

logger = logging.getLogger(__name__)


def worker_pages(venues: Venues, materials: Materials) -> Blueprint:
    plans = materials.metadata.stages
    stages = [(plans[name].step or name.capitalize(), plans[name]) for name in materials.metadata.task.stages]
    pages = Blueprint("worker", __name__)

    @pages.get("/")
    def index() -> str:
        message = "To take part, please open the link that you were given."
        return render_template("notice.html", title="Welcome", message=message)

    @pages.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "ready"}

    @pages.get("/task/<name>")
    def task(name: str) -> ResponseReturnValue:
        venue = venues.of_batch(name)
        try:
            batch = venue.admission.batch(name)
        except Refusal as refusal:
            return render_template("notice.html", title="Study not found", message=refusal.message), 404
        study, files, worker = settings_of(batch), files_of(batch), worker_in(request.args, batch)
        settings = {
            "batch": name,
            "worker": worker,
            "secret": request.args.get("SESSION_ID") if worker else None,  # Prolific's unguessable submission ID
            "unavailable": _why_not(venue, batch, worker),
            "noPlaceUrl": way_back_with_no_place(venue.log, name),
        }
        return render_template(
            "task.html",
            title=study.title,
            study=study,
            batch=batch,
            reward=shown(batch["reward"], batch["currency"]) if batch["reward"] else None,
            consent=Markup(_MARKDOWN.render(files.consent)),
            instructions=Markup(_MARKDOWN.render(files.instructions)),
            is_noisy=any(condition.error_rate for condition in study.conditions) or venue is venues.previews,
            is_preview=venue is venues.previews,
            credit=materials.service.credit,
            stages=stages,
            settings=settings,
            max_text=MAX_TEXT,
            max_comment=MAX_COMMENT,
        )

    @pages.post("/api/batches/<name>/join")
    def join(name: str) -> ResponseReturnValue:
        return {"token": venues.of_batch(name).admission.join(name, read(Join, request.get_json(silent=True)))}

    @pages.errorhandler(Refusal)
    def refuse(refusal: Refusal) -> ResponseReturnValue:
        return refusal.as_json(), refusal.status

    @pages.errorhandler(sqlite3.Error)
    def apologise(error: sqlite3.Error) -> ResponseReturnValue:
        logger.error("The log could not be used: %s", error)
        return refuse(unavailable())

    return pages


def _why_not(venue: Venue, batch: Row, worker: str | None) -> Json | None:
    """So that nobody reads the instructions for nothing. It tells no one who has taken part in other batches."""
    try:
        if not venue.admission.begun(batch, worker):
            venue.admission.free_seat(batch)
    except Refusal as refusal:
        return refusal.as_json()
    return None
