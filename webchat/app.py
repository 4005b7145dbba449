"""One study's web application."""

import logging
import secrets
from functools import partial

from flask import Flask, Response, request
from flask_socketio import SocketIO

from analysis.log import Log
from dm.chance import stream
from webchat.admin_pages import admin_pages
from webchat.batches import Batches
from webchat.chat.pages import worker_pages
from webchat.chat.sockets import Sockets
from webchat.chat.venues import Venues
from webchat.chores import do_chores
from webchat.materials import Materials
from webchat.settings import StudyChanged, adopt, kept_by_a_batch

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

logger = logging.getLogger(__name__)


def create_app(materials: Materials, log: Log) -> Flask:
    """A study's app. Its config holds the batches, the researcher's key, and the chores for a server to run."""
    study = materials.study
    if study.timetable or study.domain != "transit":
        # With far fewer tries than a worker's task gets, so that thin data fails here, not there.
        materials.goals.staged_task(stream(study.seed, "trial"), tries=500)
    batches = Batches(materials.folder, log)
    _record_settings(log, materials)
    venues = Venues(log, materials)

    app = Flask(__name__)
    app.config.update(
        BATCHES=batches,
        ADMIN_KEY=secrets.token_urlsafe(18),
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=2**16,
    )
    app.register_blueprint(worker_pages(venues, materials))
    app.register_blueprint(admin_pages(batches, app.config["ADMIN_KEY"]))
    app.context_processor(lambda: {"root": _way_to_the_root()})
    app.after_request(_add_headers)
    socketio = SocketIO(app, async_mode="gevent", async_handlers=False)
    app.config["CHORES"] = partial(do_chores, Sockets(socketio, venues))
    return app


def _record_settings(log: Log, materials: Materials) -> None:
    try:
        with log.transaction():
            adopt(log, materials)
    except StudyChanged as change:  # workers may be under way, so this must not stop a restart
        logger.warning("%s", change)
    current = kept_by_a_batch(materials)
    for batch in log.rows("select * from batches where status != 'closed'"):
        if not current.items() <= batch.items():
            logger.warning(
                "Batch %s began under an earlier study.toml, and keeps it. Open a new batch for the changes.",
                batch["name"],
            )


def _way_to_the_root() -> str:
    """Every address in a page is relative, so that the pages also work behind a proxy's sub-path."""
    return "/".join([".."] * (request.path.count("/") - 1)) or "."


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
