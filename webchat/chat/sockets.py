"""The worker's protocol over Socket.IO.

Each message has a greenlet of its own. Others run before and after each of its transactions, but never inside one, so
all can share one connection to the log.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from socketio.exceptions import ConnectionRefusedError  # type: ignore[import-untyped]

from webchat.chat.contexts import ChatContext, ChatContexts
from webchat.chat.messages import MessageHandler
from webchat.chat.protocol import Json, Refusal, as_refusal
from webchat.chat.rate_limit import RateLimit
from webchat.translation.translator import N_

MAX_TABS = 20
_EVENTS_THAT_CHANGE_THE_STATE = MessageHandler.say, MessageHandler.next, MessageHandler.survey, MessageHandler.withdraw


class Sockets:
    """Passes each Socket.IO event to its worker's message handler, and sends states to their tabs."""

    def __init__(self, server: Any, contexts: ChatContexts) -> None:
        """`server` is the one under Flask-SocketIO, which would make a request context for every message."""
        self.server = server
        self.contexts = contexts
        self.limit = RateLimit()
        server.on("connect", self._connect)
        server.on("*", self._unknown)
        for action in (
            *_EVENTS_THAT_CHANGE_THE_STATE,
            MessageHandler.rate,
            MessageHandler.problem,
            MessageHandler.here,
        ):
            server.on(action.__name__, partial(self._handle, action))

    def push_state(self, context: ChatContext, visit: int) -> None:
        """Send a worker's state to each of their tabs."""
        try:
            self.server.emit("state", context.handler.state(visit), to=_room(context, visit))
        except Refusal as refusal:
            self.server.emit("refused", refusal.as_json(context.translator(visit)), to=_room(context, visit))

    def warn(self, visit: int, seconds: int) -> None:
        """Tell an idle worker's tabs how many seconds they have left."""
        self.server.emit("warning", {"seconds": seconds}, to=_room(self.contexts.live, visit))

    def _connect(self, tab: str, _environ: object, auth: Any = None) -> None:
        token = auth.get("token") if isinstance(auth, dict) else None
        try:
            context, visit = self.contexts.identify(token)
            if len([*self.server.manager.get_participants("/", _room(context, visit))]) >= MAX_TABS:
                raise Refusal(
                    "too_many_tabs", N_("This task is already open in %(most)s tabs. Please close some."), most=MAX_TABS
                )
            state = context.handler.state(visit)
        except Exception as error:
            refusal = self._refusal(error, token)
            raise ConnectionRefusedError(refusal["message"], refusal) from None
        self.server.save_session(tab, token)
        self.server.enter_room(tab, _room(context, visit))
        self.server.emit("state", state, to=tab)

    def _handle(self, action: Callable[[MessageHandler, int, Any], Json], tab: str, data: Any = None, *_: Any) -> Json:
        token = self._token_of(tab)
        try:
            context, visit = self.contexts.identify(token)
            self.limit.spend(_room(context, visit))
            answer = action(context.handler, visit, data)
            if action in _EVENTS_THAT_CHANGE_THE_STATE:
                self.push_state(context, visit)
        except Exception as error:
            return self._refusal(error, token)
        return answer

    def _unknown(self, event: str, tab: str, *_: Any) -> Json:
        refusal = Refusal("bad_message", N_("Sorry, there is no message called %(name)s."), name=f"{event!r:.60}")
        return self._refusal(refusal, self._token_of(tab))

    def _refusal(self, error: Exception, token: object) -> Json:
        translator = self.contexts.default_translator
        with suppress(Refusal, sqlite3.Error):  # we may not know who this is
            context, visit = self.contexts.identify(token)
            translator = context.translator(visit)
        return as_refusal(error).as_json(translator)

    def _token_of(self, tab: str) -> object:
        return self.server.get_session(tab) if self.server.manager.is_connected(tab, "/") else None


def _room(context: ChatContext, visit: int) -> str:
    return f"{context.name}:{visit}"
