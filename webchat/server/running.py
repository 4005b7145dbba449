"""`crowdstage serve`: from taking the study's lock to being told to stop."""

import gc
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import gevent
from filelock import Timeout
from flask import Flask
from gevent.event import Event

from analysis.log.batches import uses_prolific
from analysis.log.locks import serving_lock
from dm.errors import InputError, command_line
from dm.waiting import block
from webchat.loop.log import LiveLog
from webchat.loop.threads import Waiting
from webchat.platforms.links import check_address, link_to
from webchat.platforms.prolific.client import TOKEN_VARIABLE, has_token
from webchat.server.app import create_app
from webchat.server.background_jobs import BackgroundJobs
from webchat.server.http import Server
from webchat.study.batches import Batches
from webchat.study.early_stopping import EarlyStopping
from webchat.study.resources import StudyResources
from webchat.study.study_file import load_study

logger = logging.getLogger(__name__)


def serve(folder: Path, host: str, port: int, announce: Callable[[str], None], public_url: str = "") -> None:
    """Serve a study until SIGINT or SIGTERM. Every acknowledged message is on disk, so stopping needs no care.

    Args:
        folder: The study's folder.
        host: The address to listen on.
        port: The port to listen on, or 0 for any free one.
        announce: Called with the workers' and the researcher's links, once the server is ready.
        public_url: The address at which workers reach a proxy in front of the server.

    Example:
        serve(Path("my-study"), "127.0.0.1", 8000, print)
    """
    logging.basicConfig(format="%(message)s")
    with serving(folder, host, port, public_url) as server:
        run_until_stopped(lambda: announce(links(server)))


def run_until_stopped(when_ready: Callable[[], None]) -> None:
    """Give this process to a server that has started, until SIGINT or SIGTERM."""
    gevent.config.track_greenlet_tree = False  # or each keeps the stack that spawned it
    gc.freeze()  # full collections of the domain's objects would pause every chat
    gc.set_threshold(2000, 5)  # and so would a young collection that had been put off
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        gevent.signal_handler(number, stop.set)
    when_ready()
    stop.wait()


@contextmanager
def serving(folder: Path, host: str, port: int, public_url: str = "") -> Iterator[Server]:
    """Serve a study on this thread's gevent loop, with its background jobs, until the block ends."""
    if public_url := public_url.rstrip("/"):
        check_address("--public-url", public_url)
    study = load_study(folder)
    with ExitStack() as stack:
        try:
            stack.enter_context(serving_lock(folder))
        except Timeout:
            raise InputError(f"{folder} is already being served. Stop the other server first.") from None
        log = stack.enter_context(LiveLog.for_serving(folder))
        resources = StudyResources.for_log(folder, study, log)
        resources.domain.warm_up()
        resources.tasks.warm_up()
        resources.domain.wait_with(Waiting())
        stack.callback(resources.domain.wait_with, block)
        app = create_app(resources, log, public_url)
        stack.enter_context((monitor := app.config["MONITOR"]).running())
        stopping = EarlyStopping(app.config["BATCHES"], monitor.pages)
        stack.enter_context(BackgroundJobs(app.config["SOCKETS"], stopping).running())
        server = stack.enter_context(listening(app, host, port))
        with log.transaction():
            log.set_setting("address", public_url or server.url)
            log.set_setting("is_public", bool(public_url))
        if not has_token() and uses_prolific(log):
            logger.warning(
                "%s is not set, so a place that is returned on Prolific is not freed here at once.", TOKEN_VARIABLE
            )
        yield server


@contextmanager
def listening(app: Flask, host: str, port: int) -> Iterator[Server]:
    """Take connections for an app. When the block ends, so does every connection."""
    server = Server((host, port), app)
    try:
        server.start()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None
    try:
        yield server
    finally:
        server.stop(timeout=0)


def links(server: Server) -> str:
    """List the links to the open batches and to the monitor, a line each."""
    batches: Batches = server.app.config["BATCHES"]
    address = batches.log.setting("address")
    is_open = [b["name"] for b in batches.summary() if b["status"] == "open"]
    lines = [f"Workers:    {link_to(batches.log, name)}" for name in is_open]
    new = command_line("batch", "new", "NAME", "--study", batches.folder)
    lines = lines or [f"No batch is open. Start one with `{new}`."]
    lines += filter(None, (batch["warning"] for batch in batches.summary()))  # of a budget that has run out
    if address != server.url:
        lines.insert(0, f"Listening:  {server.url}")
    return "\n".join([*lines, f"Researcher: {address}/admin?key={server.app.config['ADMIN_KEY']}"])
