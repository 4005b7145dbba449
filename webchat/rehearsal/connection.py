"""A simulated worker's Socket.IO connection."""

from queue import SimpleQueue
from typing import Any

import socketio  # type: ignore[import-untyped]

TIMEOUT_SECONDS = 360  # longer than any bot is waited for

Json = dict[str, Any]


class Connection:
    """A connection to a server on this machine, which keeps the states that the server sends."""

    def __init__(self, url: str, token: str) -> None:
        self._states: SimpleQueue[Json] = SimpleQueue()
        options = {"http_no_proxy": ["*"], "skip_utf8_validation": True}  # a proxy cannot reach our loopback
        self._client = socketio.Client(reconnection=False, handle_sigint=False, websocket_extra_options=options)
        self._client.on("state", self._states.put)
        self._client.connect(url, auth={"token": token}, transports=["websocket"], wait_timeout=TIMEOUT_SECONDS)

    def call(self, event: str, message: Json) -> Json:
        """Send a message, and return the server's answer."""
        return dict(self._client.call(event, message, timeout=TIMEOUT_SECONDS))

    def next_state(self) -> Json:
        """Return the oldest state that has not been read, once there is one."""
        return self._states.get(timeout=TIMEOUT_SECONDS)

    def close(self) -> None:
        """Disconnect."""
        self._client.disconnect()
