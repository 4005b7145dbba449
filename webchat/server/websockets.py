"""The WebSockets under Socket.IO.

Engine.IO's own would keep 300 kB of compression state for each browser, check a message's size only once all of it is
in memory, and read from a flooding client without ever letting another have a turn.
"""

import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any

import gevent
from gevent.lock import Semaphore
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, CloseConnection, Event, Message, Ping
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import ProtocolError

SOCKET = "crowdstage.socket"  # in the WSGI environment
MAX_MESSAGE = 1_000_000  # characters
SECONDS_BETWEEN_FRAMES = 0.001


class WebSocket:
    """It has the methods that Engine.IO calls."""

    def __init__(self, handler: Callable[["WebSocket"], object], _server: object) -> None:
        self._handler, self._wire, self._sending = handler, WSConnection(ConnectionType.SERVER), Semaphore()

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
        self._socket, self._messages = environ[SOCKET], self._receive()
        headers = [(name[5:].replace("_", "-"), value) for name, value in environ.items() if name.startswith("HTTP_")]
        try:
            self._wire.initiate_upgrade_connection([(a.encode(), b.encode()) for a, b in headers], "/")
            self._transmit(AcceptConnection())
            self._handler(self)
        except ProtocolError:
            start_response("400 Bad Request", [])
        except (OSError, ValueError):  # the line broke, or carried something that was not Engine.IO
            pass
        return []

    def wait(self) -> str | None:
        return next(self._messages, None)

    def send(self, message: str) -> None:
        self._transmit(Message(message))

    def close(self) -> None:
        with suppress(OSError, ProtocolError):
            self._transmit(CloseConnection(CloseReason.NORMAL_CLOSURE))
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _receive(self) -> Iterator[str]:
        message: str | None = ""  # None after a refusal: we then read on, so that the client gets to hear of it
        for event in self._events():
            if isinstance(event, CloseConnection):
                return
            if isinstance(event, Ping):
                self._transmit(event.response())
            elif isinstance(event, Message) and isinstance(event.data, str) and message is not None:
                message += event.data
                if len(message) > MAX_MESSAGE:
                    reason = f"A message has at most {MAX_MESSAGE:,} characters."
                    self._transmit(CloseConnection(CloseReason.MESSAGE_TOO_BIG, reason))
                    message = None
                elif event.message_finished:
                    yield message
                    message = ""

    def _events(self) -> Iterator[Event]:
        earliest = 0.0
        while data := self._socket.recv(2**14):
            self._wire.receive_data(data)
            for event in self._wire.events():
                if (early := earliest - monotonic()) > 0:
                    gevent.sleep(early)
                yield event
                earliest = monotonic() + SECONDS_BETWEEN_FRAMES

    def _transmit(self, event: Event) -> None:
        with self._sending:
            self._socket.sendall(self._wire.send(event))
