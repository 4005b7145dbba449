"""`crowdstage serve`: from taking the study's lock to being told to stop."""

import gc
import logging
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gevent
from filelock import Timeout
from flask import Flask

from analysis.log.locks import is_being_served, serving_lock
from dm.errors import InputError
from simulator.dialogue.typed import warm_up
from webchat.loop.log import LiveLog
from webchat.loop.threads import Waiting
from webchat.platforms.links import check_address, link_to
from webchat.platforms.prolific.client import TOKEN_VARIABLE, has_token
from webchat.server.app import create_app
from webchat.server.background_jobs import BackgroundJobs
from webchat.server.http import Server
from webchat.study.batches import Batches
from webchat.study.resources import StudyResources
from webchat.study.study_file import load_study

logger = logging.getLogger(__name__)


def serve(folder: Path, host: str, port: int, announce: Callable[[str], None], public_url: str = "") -> None:
    """Serve until interrupted. Every acknowledged message is already on disk, so stopping needs no care."""
    if public_url := public_url.rstrip("/"):
        check_address("--public-url", public_url)
    resources = StudyResources(folder, load_study(folder))
    logging.basicConfig(format="%(message)s")
    if is_being_served(folder):
        raise _second_server(folder)
    _load(resources)
    try:
        with serving_lock(folder), LiveLog.serving(folder) as log:
            app = create_app(resources, log, public_url)
            server = _listen(app, host, port)
            with log.transaction():
                log.set_setting("address", public_url or server.url)
                log.set_setting("is_public", bool(public_url))
            _run(app, log, server, partial(announce, _links(app, server)))
    except Timeout:
        raise _second_server(folder) from None


def _second_server(folder: Path) -> InputError:
    return InputError(f"{folder} is already being served. Stop the other server first.")


def _load(resources: StudyResources) -> None:
    """Load everything that a first turn needs, and keep the garbage collector's pauses short."""
    warm_up(resources.domain)
    _ = resources.goals
    gevent.config.track_greenlet_tree = False  # or each keeps the stack that spawned it
    gc.freeze()  # full collections of the domain's objects would pause every chat
    gc.set_threshold(2000, 5)  # and so would a young collection that had been put off
    resources.domain.wait_with(Waiting())


def _listen(app: Flask, host: str, port: int) -> Server:
    server = Server((host, port), app)
    try:
        server.start()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None
    return server


def _links(app: Flask, server: Server) -> str:
    batches: Batches = app.config["BATCHES"]
    address, is_open = batches.log.setting("address"), [b["name"] for b in batches.summary() if b["status"] == "open"]
    lines = [f"Workers:    {link_to(batches.log, name)}" for name in is_open]
    lines = lines or [f"No batch is open. Start one with `crowdstage batch new NAME --study {batches.folder}`."]
    if address != server.url:
        lines.insert(0, f"Listening:  {server.url}")
    return "\n".join([*lines, f"Researcher: {address}/admin?key={app.config['ADMIN_KEY']}"])


def _run(app: Flask, log: LiveLog, server: Server, when_ready: Callable[[], None]) -> None:
    monitor = app.config["MONITOR"]
    logging.getLogger("webchat").addHandler(monitor.errors)
    if not has_token() and log.value("select 1 from prolific_studies"):
        logger.warning(
            "%s is not set, so a place that is returned on Prolific is not freed here at once.", TOKEN_VARIABLE
        )
    BackgroundJobs(app.config["SOCKETS"], log).start()
    gevent.spawn(monitor.run)
    for stop in (signal.SIGINT, signal.SIGTERM):
        gevent.signal_handler(stop, server.close)
    when_ready()
    server.serve_forever(stop_timeout=0)
    monitor.stop()
