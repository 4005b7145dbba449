"""One study's web application."""

import logging
import secrets
from pathlib import Path

from flask import Flask, Response
from flask_socketio import SocketIO

from analysis.log import Log
from dm.chance import stream
from dm.domains.transit.city import City, load_city
from simulator.trips import staged_task
from webchat.admin_pages import admin_pages
from webchat.admission import Admission
from webchat.batches import Batches
from webchat.desk import Desk
from webchat.dialogues import Dialogues
from webchat.settings import StudyChanged, adopt, settings_of
from webchat.sockets import Sockets
from webchat.study import Study
from webchat.worker_pages import worker_pages

CHORE_SECONDS = 2
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

logger = logging.getLogger(__name__)


def create_app(folder: Path, study: Study) -> Flask:
    """The app for a study's folder. Its config holds the batches and the researcher's key."""
    city = load_city(folder / study.timetable if study.timetable else None)
    if study.timetable:  # with far fewer tries than a worker's task gets, so that a thin one fails here, not there
        staged_task(city, stream(study.seed, "trial"), tries=500)
    batches = Batches(folder, Log.for_writing(folder))
    _record_settings(batches, study, city)
    dialogues = Dialogues(batches.log, city)
    admission = Admission(dialogues)

    app = Flask(__name__)
    app.config.update(
        BATCHES=batches,
        ADMIN_KEY=secrets.token_urlsafe(18),
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=2**16,
    )
    app.register_blueprint(worker_pages(admission, city.timetable.credit))
    app.register_blueprint(admin_pages(batches, app.config["ADMIN_KEY"]))
    app.after_request(_add_headers)
    socketio = SocketIO(app, async_mode="gevent", async_handlers=False)
    socketio.start_background_task(_do_chores, Sockets(socketio, admission, Desk(dialogues)), dialogues)
    return app


def _record_settings(batches: Batches, study: Study, city: City) -> None:
    log = batches.log
    try:
        with log.transaction():
            adopt(log, batches.folder, study)
    except StudyChanged as change:  # workers may be under way, so this must not stop a restart
        logger.warning("%s", change)
    for batch in log.rows("select name, settings from batches where status = 'open'"):
        if settings_of(batch) != study:
            logger.warning(
                "Batch %s began under an earlier study.toml, and keeps it. Open a new batch for the changes.",
                batch["name"],
            )
    log.set_setting("places", city.card_places)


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
