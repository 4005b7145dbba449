"""The worker's protocol over Socket.IO.

Each message has a greenlet of its own, which yields only to wait for an outside bot or for the same worker's earlier
messages. No transaction is open then, so all of them can share one connection to the log.
"""

import logging
from collections.abc import Callable
from time import monotonic
from typing import Any

from flask import session
from flask_socketio import SocketIO, emit, join_room
from socketio.exceptions import ConnectionRefusedError  # type: ignore[import-untyped]

from webchat.chat.desk import Desk
from webchat.chat.protocol import Json, Refusal, unavailable
from webchat.chat.venues import Venue, Venues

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
    def __init__(self, socketio: SocketIO, venues: Venues) -> None:
        self.socketio, self.venues, self.limit = socketio, venues, RateLimit()
        socketio.on_event("connect", self._connect)
        for action in (Desk.say, Desk.next, Desk.survey, Desk.withdraw):
            socketio.on_event(action.__name__, self._handler(action, changes_state=True))
        for action in (Desk.problem, Desk.here):
            socketio.on_event(action.__name__, self._handler(action, changes_state=False))

    def push_state(self, venue: Venue, visit: int) -> None:
        """Tell each of the worker's tabs."""
        try:
            self.socketio.emit("state", venue.desk.state(visit), to=_room(venue, visit))
        except Refusal as refusal:
            self.socketio.emit("refused", refusal.as_json(), to=_room(venue, visit))
            self.socketio.close_room(_room(venue, visit))  # the visit may begin again in someone else's browser

    def warn(self, visit: int, seconds: int) -> None:
        self.socketio.emit("warning", {"seconds": seconds}, to=_room(self.venues.live, visit))

    def _connect(self, auth: Any = None) -> None:
        token = auth.get("token") if isinstance(auth, dict) else None
        try:
            venue, visit = self.venues.identify(token)
            state = venue.desk.state(visit)
        except Refusal as refusal:
            raise ConnectionRefusedError(refusal.message, refusal.as_json()) from None
        session["token"] = token  # Flask-SocketIO keeps a session for each connection
        join_room(_room(venue, visit))
        emit("state", state)

    def _handler(self, action: Callable[[Desk, int, Any], Json], changes_state: bool) -> Callable[..., Json]:
        def handle(data: Any = None, *_: Any) -> Json:
            try:
                venue, visit = self.venues.identify(session["token"])
                self.limit.spend(_room(venue, visit))
                answer = action(venue.desk, visit, data)
            except Refusal as refusal:
                return refusal.as_json()
            except Exception:  # such as a full disk; nothing was committed, so the page can send it again
                logger.exception("A message could not be handled")
                return unavailable().as_json()
            if changes_state:
                self.push_state(venue, visit)
            return answer

        return handle


def _room(venue: Venue, visit: int) -> str:
    return f"{venue.name}:{visit}"
