"""Keeping open monitors up to date, over Socket.IO. With none open it does nothing, and no chat ever calls it."""

import logging
from collections.abc import Callable
from time import monotonic
from typing import Any, TypeVar

import gevent
from flask_socketio import SocketIO
from jinja2 import Environment

from analysis.log import Log
from webchat.batches import Batches
from webchat.monitor.errors import RecentErrors
from webchat.monitor.figures import Figures
from webchat.monitor.sign_in import is_signed_in
from webchat.threads import off_the_loop

T = TypeVar("T")

NAMESPACE = "/admin"
SECONDS_BETWEEN_UPDATES = 1
SECONDS_BEFORE_STALE = 30  # "quiet for 2 min" changes though the log does not
REST = 10  # times as long as an update took, so that a large log cannot crowd out the chats

logger = logging.getLogger(__name__)


class Monitor:
    def __init__(self, socketio: SocketIO, templates: Environment, batches: Batches) -> None:
        self.socketio, self.templates, self.batches = socketio, templates, batches
        self.errors, self._figures, self._watchers = RecentErrors(), Figures(), 0
        self._sent: object = None
        socketio.on_event("connect", self._connect, NAMESPACE)
        socketio.on_event("disconnect", self._disconnect, NAMESPACE)

    def read(self, look: Callable[[Batches], T]) -> T:
        """On a thread, from a snapshot of the log."""

        def work() -> T:
            with Log.for_reading(self.batches.folder, rehearsal=False) as log:
                return look(Batches(self.batches.folder, log))

        return off_the_loop(work)

    def panels(self) -> str:
        template = self.templates.get_template("monitor/panels.html")
        errors = {"errors": list(self.errors.latest), "error_count": self.errors.count}
        return self.read(lambda batches: template.render(self._figures.of(batches) | errors))

    def run(self) -> None:
        while True:
            started = monotonic()
            try:
                self._update()
            except Exception:
                logger.exception("The monitor could not be updated")
            gevent.sleep(max(SECONDS_BETWEEN_UPDATES, REST * (monotonic() - started)))

    def _update(self) -> None:
        if not self._watchers:
            return
        log = self.batches.log
        changes = log.conn.total_changes, log.value("pragma data_version"), self.errors.count  # ours, then others'
        if (version := (changes, monotonic() // SECONDS_BEFORE_STALE)) != self._sent:
            self._sent = version
            self.socketio.emit("panels", self.panels(), namespace=NAMESPACE)

    def _connect(self, _auth: Any = None) -> bool:
        if is_signed_in():
            self._watchers, self._sent = self._watchers + 1, None
        return is_signed_in()

    def _disconnect(self, _reason: Any = None) -> None:
        self._watchers -= 1
