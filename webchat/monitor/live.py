"""Keeping open monitors up to date, over Socket.IO. With none open it does nothing, and no chat ever calls it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import gevent
from flask import request
from flask_socketio import SocketIO, disconnect

from webchat.loop.processes import ProcessPool
from webchat.monitor import large_pages
from webchat.monitor.errors import RecentErrors
from webchat.monitor.sign_in import is_signed_in

NAMESPACE = "/admin"
SECONDS_BETWEEN_UPDATES = 1
SECONDS_BEFORE_STALE = 30  # "quiet for 2 min" changes though the log does not
REST = 3  # times as long as an update took, so that a large log does not keep a core busy

logger = logging.getLogger(__name__)


class Monitor:
    """Sends the monitor's panels to each researcher who has it open, whenever the log changes."""

    def __init__(
        self, socketio: SocketIO, folder: Path, title: str, version: Callable[[], object], is_simulated: bool = False
    ) -> None:
        """`version` gives a value that differs after any change to the folder's log, or None while there is no log."""
        self.folder = folder
        self.title = title
        self.version = version
        self.is_simulated = is_simulated
        self.socketio = socketio
        self.errors = RecentErrors()
        self._watchers = set[str]()
        # A report is long and large, so it holds up no other page, and its memory is soon given back.
        self.pages, self.reports = ProcessPool(idle_seconds=600), ProcessPool(idle_seconds=5)
        self._sent: object = None
        socketio.on_event("connect", self._connect, NAMESPACE)
        socketio.on_event("disconnect", self._disconnect, NAMESPACE)

    def panels(self) -> str:
        """Render the panels as HTML."""
        errors = {"errors": list(self.errors.latest), "error_count": self.errors.count}
        return self.pages.run(large_pages.panels, self.folder, errors | {"is_simulated": self.is_simulated})

    def disconnect_all(self) -> None:
        """Have each open monitor connect again, which only those that are still signed in can."""
        for watcher in list(self._watchers):
            disconnect(watcher, NAMESPACE)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Collect the server's errors and send updates, until the block ends."""
        logging.getLogger("webchat").addHandler(self.errors)
        updates = gevent.spawn(self._keep_updating)
        with closing(self.pages), closing(self.reports):
            try:
                yield
            finally:
                updates.kill()
                logging.getLogger("webchat").removeHandler(self.errors)

    def _keep_updating(self) -> None:
        while True:
            started = monotonic()
            try:
                self._update()
            except Exception:
                logger.exception("The monitor could not be updated")
            gevent.sleep(max(SECONDS_BETWEEN_UPDATES, REST * (monotonic() - started)))

    def _update(self) -> None:
        if not self._watchers or self.version() is None:
            return
        changes = self.version(), self.errors.count
        if (version := (changes, monotonic() // SECONDS_BEFORE_STALE)) != self._sent:
            self._sent = version
            self.socketio.emit("panels", self.panels(), namespace=NAMESPACE)

    def _connect(self, _auth: Any = None) -> bool:
        if is_signed_in():
            self._watchers.add(_socket_id())
            self._sent = None
        return is_signed_in()

    def _disconnect(self, _reason: Any = None) -> None:
        self._watchers.discard(_socket_id())


def _socket_id() -> str:
    return str(request.sid)  # type: ignore[attr-defined]
