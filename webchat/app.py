"""One study's web application."""

import logging
import secrets
from functools import partial

from flask import Flask, Response
from flask_socketio import SocketIO

from analysis.log import Log
from dm.chance import stream
from webchat.admin_pages import admin_pages
from webchat.admission import Admission
from webchat.batches import Batches
from webchat.desk import Desk
from webchat.dialogues import Dialogues
from webchat.materials import Materials
from webchat.settings import StudyChanged, adopt, settings_of
from webchat.sockets import Sockets
from webchat.worker_pages import worker_pages

CHORE_SECONDS = 2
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
    dialogues = Dialogues(log, materials)
    admission = Admission(dialogues)

    app = Flask(__name__)
    app.config.update(
        BATCHES=batches,
        ADMIN_KEY=secrets.token_urlsafe(18),
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=2**16,
    )
    app.register_blueprint(worker_pages(admission, materials))
    app.register_blueprint(admin_pages(batches, app.config["ADMIN_KEY"]))
    app.after_request(_add_headers)
    socketio = SocketIO(app, async_mode="gevent", async_handlers=False)
    app.config["CHORES"] = partial(_do_chores, Sockets(socketio, admission, Desk(dialogues)), dialogues)
    return app


def _record_settings(log: Log, materials: Materials) -> None:
    try:
        with log.transaction():
            adopt(log, materials)
    except StudyChanged as change:  # workers may be under way, so this must not stop a restart
        logger.warning("%s", change)
    for batch in log.rows("select name, settings from batches where status = 'open'"):
        if settings_of(batch) != materials.study:
            logger.warning(
                "Batch %s began under an earlier study.toml, and keeps it. Open a new batch for the changes.",
                batch["name"],
            )


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _do_chores(sockets: Sockets, dialogues: Dialogues) -> None:
    while True:
        sockets.socketio.sleep(CHORE_SECONDS)
        try:
            for worker in sockets.admission.expire_idle():
                sockets.push_state(worker)
            dialogues.history.save_long_replays()
            dialogues.log.execute("pragma wal_checkpoint(passive)")  # so that study.db by itself is never far behind
        except Exception:
            logger.exception("Housekeeping failed, and will be tried again")
