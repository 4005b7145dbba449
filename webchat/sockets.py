"""The worker's protocol over Socket.IO.

No handler yields before it has committed, so messages are handled one at a time and in order.
"""

import logging
from collections.abc import Callable
from time import monotonic
from typing import Any

from flask import session
from flask_socketio import SocketIO, emit, join_room
from socketio.exceptions import ConnectionRefusedError  # type: ignore[import-untyped]

from webchat.admission import Admission
from webchat.desk import Desk, Json
from webchat.protocol import Refusal, unavailable

BURST = 100
MESSAGES_A_SECOND = 5

logger = logging.getLogger(__name__)


class RateLimit:
    """A token bucket for each worker. Many workers can share an address, so addresses play no part."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}

    def spend(self, worker: str) -> None:
        now = monotonic()
        full_at = max(now, self._full_at.get(worker, now)) + 1 / MESSAGES_A_SECOND
        if full_at - now > BURST / MESSAGES_A_SECOND:
            raise Refusal("too_fast", "That is a lot of messages. Please wait a moment, then try again.")
        self._full_at[worker] = full_at


class Sockets:
    def __init__(self, socketio: SocketIO, admission: Admission, desk: Desk) -> None:
        self.socketio, self.admission, self.desk = socketio, admission, desk
        self.limit = RateLimit()
        socketio.on_event("connect", self._connect)
        for event, action in {"say": desk.say, "next": desk.next, "survey": desk.survey}.items():
            socketio.on_event(event, self._handler(action))

    def push_state(self, worker: str) -> None:
        """Tell each of the worker's tabs."""
        try:
            self.socketio.emit("state", self.desk.state(worker), to=_room(worker))
        except Refusal as refusal:
            self.socketio.emit("refused", refusal.as_json(), to=_room(worker))

    def _connect(self, auth: Any = None) -> None:
        try:
            worker = self.admission.identify(auth.get("token") if isinstance(auth, dict) else None)
            state = self.desk.state(worker)
        except Refusal as refusal:
            raise ConnectionRefusedError(refusal.message, refusal.as_json()) from None
        session["worker"] = worker  # Flask-SocketIO keeps a session for each connection
        join_room(_room(worker))
        emit("state", state)

    def _handler(self, action: Callable[[str, Any], Json]) -> Callable[..., Json]:
        def handle(data: Any = None, *_: Any) -> Json:
            worker = session["worker"]
            try:
                self.limit.spend(worker)
                answer = action(worker, data)
            except Refusal as refusal:
                return refusal.as_json()
            except Exception:  # such as a full disk; nothing was committed, so the page can send it again
                logger.exception("A message could not be handled")
                return unavailable().as_json()
            self.push_state(worker)
            return answer

        return handle


def _room(worker: str) -> str:
    """Prefixed, because each connection's id also names a room."""
    return f"worker:{worker}"
