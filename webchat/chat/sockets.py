"""The worker's protocol over Socket.IO.

Each message has a greenlet of its own. Others run before and after each of its transactions, but never inside one, so
all can share one connection to the log.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from socketio.exceptions import ConnectionRefusedError  # type: ignore[import-untyped]

from webchat.chat.desk import Desk
from webchat.chat.protocol import Json, Refusal, as_refusal
from webchat.chat.rate_limit import RateLimit
from webchat.chat.venues import Venue, Venues

MAX_TABS = 20
_EVENTS_THAT_CHANGE_THE_STATE = Desk.say, Desk.next, Desk.survey, Desk.withdraw


class Sockets:
    def __init__(self, server: Any, venues: Venues) -> None:
        """`server` is the one under Flask-SocketIO, which would make a request context for every message."""
        self.server, self.venues, self.limit = server, venues, RateLimit()
        server.on("connect", self._connect)
        server.on("*", _unknown)
        for action in (*_EVENTS_THAT_CHANGE_THE_STATE, Desk.problem, Desk.here):
            server.on(action.__name__, partial(self._handle, action))

    def push_state(self, venue: Venue, visit: int) -> None:
        """Tell each of the worker's tabs."""
        try:
            self.server.emit("state", venue.desk.state(visit), to=_room(venue, visit))
        except Refusal as refusal:
            self.server.emit("refused", refusal.as_json(), to=_room(venue, visit))

    def warn(self, visit: int, seconds: int) -> None:
        self.server.emit("warning", {"seconds": seconds}, to=_room(self.venues.live, visit))

    def _connect(self, tab: str, _environ: object, auth: Any = None) -> None:
        token = auth.get("token") if isinstance(auth, dict) else None
        try:
            venue, visit = self.venues.identify(token)
            if len([*self.server.manager.get_participants("/", _room(venue, visit))]) >= MAX_TABS:
                raise Refusal("too_many_tabs", f"This task is already open in {MAX_TABS} tabs. Please close some.")
            state = venue.desk.state(visit)
        except Exception as error:
            refusal = as_refusal(error)
            raise ConnectionRefusedError(refusal.message, refusal.as_json()) from None
        self.server.save_session(tab, token)
        self.server.enter_room(tab, _room(venue, visit))
        self.server.emit("state", state, to=tab)

    def _handle(self, action: Callable[[Desk, int, Any], Json], tab: str, data: Any = None, *_: Any) -> Json:
        try:
            venue, visit = self.venues.identify(self._token_of(tab))
            self.limit.spend(_room(venue, visit))
            answer = action(venue.desk, visit, data)
            if action in _EVENTS_THAT_CHANGE_THE_STATE:
                self.push_state(venue, visit)
        except Exception as error:
            return as_refusal(error).as_json()
        return answer

    def _token_of(self, tab: str) -> object:
        return self.server.get_session(tab) if self.server.manager.is_connected(tab, "/") else None


def _room(venue: Venue, visit: int) -> str:
    return f"{venue.name}:{visit}"


def _unknown(event: str, *_: Any) -> Json:
    return Refusal("bad_message", f"Sorry, there is no message called {event!r:.60}.").as_json()
