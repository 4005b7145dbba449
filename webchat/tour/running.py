"""Making the demo's study, and serving it with the tour beside it."""

import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from werkzeug.middleware.dispatcher import DispatcherMiddleware

from analysis.log.locks import is_being_served
from dm.errors import InputError
from webchat.rehearsal.live_copy import LiveCopy
from webchat.server.app import create_rehearsal_app, share_sign_in
from webchat.server.http import Server
from webchat.server.running import links, run_until_stopped, serving
from webchat.study.batches import Terms, open_batches
from webchat.study.starting import init_study
from webchat.study.study_file import STUDY_FILE
from webchat.tour.pages import tour_pages
from webchat.tour.rehearsal import TourRehearsal

USUAL_PORT = 8000
GENTLE_NOISE = 0.15  # a newcomer's first chat should mostly be understood
SIMULATED_STUDY = "simulated"  # a folder inside the demo's


def serve_demo(folder: Path, host: str, port: int | None, announce: Callable[[str, str], None]) -> None:
    """Make a study and an open batch if they are missing, and serve them with the tour until SIGINT or SIGTERM.

    Args:
        folder: The study's folder.
        host: The address to listen on.
        port: The port to listen on. With None it is 8000, or any free one if that is taken.
        announce: Called with the tour's link and the lines that `serve` prints, once the server is ready.

    Example:
        serve_demo(Path("demo-study"), "127.0.0.1", None, print)
    """
    logging.basicConfig(format="%(message)s")
    with serving_demo(folder, host, port) as server:
        run_until_stopped(lambda: announce(tour_link(server), links(server)))


@contextmanager
def serving_demo(folder: Path, host: str, port: int | None) -> Iterator[Server]:
    """Serve the demo's study, and the tour under /tour, on this thread's gevent loop until the block ends."""
    _open_study(folder)
    with serving(folder, host, _free_port(host) if port is None else port) as server, TemporaryDirectory() as scratch:
        study, live_copy = server.app, LiveCopy(Path(scratch))
        tour = create_rehearsal_app(live_copy, "Monitor", key := study.config["ADMIN_KEY"])
        rehearsal = TourRehearsal(folder / SIMULATED_STUDY, live_copy, monitor := tour.config["MONITOR"])
        tour.register_blueprint(tour_pages(study.config["BATCHES"], rehearsal, key))
        share_sign_in(study, tour)
        study.wsgi_app = DispatcherMiddleware(study.wsgi_app, {"/tour": tour})  # type: ignore[method-assign]
        with monitor.running(), rehearsal.running():
            yield server


def tour_link(server: Server) -> str:
    """Give the link that opens the tour on this machine. It holds the monitor's key."""
    return f"{server.local_url}/tour/?key={server.app.config['ADMIN_KEY']}"


def _open_study(folder: Path) -> None:
    if not (folder / STUDY_FILE).exists():
        init_study(folder, error_rate=GENTLE_NOISE)
    if is_being_served(folder):
        raise InputError(f"{folder} is already being served. Use the links that that server printed, or stop it first.")
    with open_batches(folder) as batches:
        existing = batches.summary()
        if not any(row["status"] == "open" for row in existing):
            batches.new(f"demo-{len(existing) + 1}" if existing else "demo", Terms(places=1000, tasks=1))


def _free_port(host: str) -> int:
    """The usual port, or else 0, which asks for any."""
    try:
        socket.create_server((host, USUAL_PORT), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return 0
    return USUAL_PORT
