"""One study's web application."""

import logging
import secrets
from pathlib import Path
from zlib import crc32

from flask import Flask, Response, current_app, request
from flask.typing import ResponseReturnValue

from analysis.log.batches import all_batches
from analysis.log.database import Log
from dm.errors import InputError
from webchat.chat.contexts import ChatContexts
from webchat.chat.pages import notice, worker_pages
from webchat.chat.sockets import Sockets
from webchat.monitor.controls import add_controls
from webchat.monitor.live import Monitor
from webchat.monitor.pages import monitor_pages
from webchat.pay.money import shown
from webchat.platforms.prolific.gate import Gate
from webchat.rehearsal.live_copy import LiveCopy
from webchat.server.origins import Cookies, Site, way_to_the_root
from webchat.server.socket_io import socket_io
from webchat.study.batches import Batches
from webchat.study.resources import StudyResources
from webchat.study.settings import StudyChanged, apply_study_file, follows_study_file
from webchat.translation.translator import N_, translator_for

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "Referrer-Policy": "same-origin",  # links hold secrets; but with no-referrer, our forms would lack their Origin
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

logger = logging.getLogger(__name__)


def create_app(resources: StudyResources, log: Log, public_url: str = "") -> Flask:
    """Build a study's Flask app: the workers' pages and sockets, the monitor, and the tools for bots.

    Args:
        resources: The study's settings, and the files that they name.
        log: The study's log, open for writing. Only the thread that opened it may serve the app.
        public_url: The address at which workers reach a proxy in front of the app.

    Returns:
        The app. Its config has `BATCHES`, `ADMIN_KEY`, `MONITOR` and `SOCKETS`. Idle workers expire only in `serve`.

    Example:
        app = create_app(StudyResources(folder, load_study(folder)), Log.for_writing(folder))
        app.test_client().get("/health")
    """
    resources.check()
    batches = Batches(resources.folder, log)
    site = Site(public_url)
    key = secrets.token_urlsafe(18)
    _record_settings(log, resources)

    app = _bare_app(resources.folder, site)
    socketio = socket_io(app, site)
    contexts = ChatContexts(log, resources)
    sockets = Sockets(socketio.server, contexts)
    monitor = Monitor(socketio, resources.folder, log.setting("title") or resources.study.title, log.changes)
    add_controls(researchers_pages := monitor_pages(monitor, key, site), monitor, batches, contexts, resources)
    app.register_blueprint(worker_pages(contexts, Gate(sockets), resources))
    app.register_blueprint(researchers_pages)
    resources.tools_api.address = public_url
    app.register_blueprint(resources.tools_api.blueprint)
    app.config.update(TOOLS_API=resources.tools_api, BATCHES=batches, ADMIN_KEY=key, MONITOR=monitor, SOCKETS=sockets)
    app.config["TRANSLATOR"] = contexts.default_translator
    return app


def create_rehearsal_app(live_copy: LiveCopy, title: str, key: str) -> Flask:
    """Build an app that has only a monitor, of a rehearsal. It can change nothing. Its config has `MONITOR`."""
    app = _bare_app(live_copy.folder, site := Site())
    monitor = Monitor(socket_io(app, site), live_copy.folder, title, live_copy.version, is_simulated=True)
    app.register_blueprint(monitor_pages(monitor, key, site))
    app.config.update(MONITOR=monitor, FRAMED_BY="SAMEORIGIN")
    return app


def share_sign_in(app: Flask, other: Flask) -> None:
    """Have `other` use the session of `app`, so that signing in to either, or out, holds for both."""
    other.config.update({name: app.config[name] for name in ("SECRET_KEY", "SESSION_COOKIE_NAME")})


def _bare_app(folder: Path, site: Site) -> Flask:
    app = Flask("webchat")
    app.session_interface = Cookies(site)
    app.jinja_env.filters["money"] = shown
    app.context_processor(lambda: {"root": way_to_the_root()})
    app.after_request(_add_headers)
    app.register_error_handler(404, _not_found)
    app.config.update(
        FRAMED_BY="DENY",
        TRANSLATOR=translator_for(),
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_NAME=f"crowdstage-{crc32(bytes(folder.resolve())):x}",  # ports share their cookies
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=2**16,
    )
    return app


def _record_settings(log: Log, resources: StudyResources) -> None:
    _ = resources.design  # this may run the researcher's code, which is too slow to do with the log locked
    try:
        with log.transaction():
            apply_study_file(log, resources)
    except StudyChanged as change:  # workers may be under way, so this must not stop a restart
        logger.warning("%s", change)
    try:
        running = [batch for batch in all_batches(log) if batch["status"] != "closed"]
        for name in [batch["name"] for batch in running if not follows_study_file(batch, resources)]:
            logger.warning(
                "Batch %s began under an earlier study.toml, and keeps it. Open a new batch for the changes.", name
            )
    except InputError as error:  # in a task list or a text, of which each batch has its own copy
        logger.warning("%s The batches that have begun keep their own copy.", error)


def _add_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if request.blueprint in ("monitor", "tour"):  # a platform may frame the worker's page, but not these
        response.headers["X-Frame-Options"] = current_app.config["FRAMED_BY"]
    return response


def _not_found(_error: Exception) -> ResponseReturnValue:
    message = N_("There is no such page. Please check your link.")
    return notice(current_app.config["TRANSLATOR"], N_("Not found"), message), 404
