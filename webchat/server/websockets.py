"""Limits on a WebSocket. Engine.IO's transport does the talking, but has no option for any of these.

Left alone, it would keep 300 kB of compression state for each browser, check a message's size only once all of it is
in memory, and read from a flooding client without ever letting another have a turn.
"""

from socket import SHUT_WR
from time import monotonic
from typing import Any

import gevent
from gevent.socket import socket
from wsproto.connection import Connection, ConnectionType
from wsproto.events import CloseConnection, Message
from wsproto.frame_protocol import CloseReason

MAX_MESSAGE = 1_000_000  # characters
SECONDS_BETWEEN_FRAMES = 0.001


def limit_websocket(environ: dict[str, Any], connection: socket) -> None:
    """Change a request for a WebSocket, so that it is not compressed and is read through a `LimitedSocket`."""
    environ.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)
    environ["werkzeug.socket"] = LimitedSocket(connection)  # the first place in which the transport looks


class LimitedSocket:
    """A socket that paces the frames that it receives, and ends at a message that is too long."""

    def __init__(self, connection: socket) -> None:
        self._socket, self.close = connection, connection.close
        self._frames = Connection(ConnectionType.SERVER)
        self._length = 0
        self._next_read = 0.0

    def sendall(self, data: bytes) -> None:
        """Send as a socket does. The transport says goodbye even after the server has stopped, which is no error."""
        if self._socket.fileno() != -1:  # it is still open
            self._socket.sendall(data)

    def recv(self, size: int) -> bytes:
        """Read as a socket does, but never past the limits."""
        if (early := self._next_read - monotonic()) > 0:
            gevent.sleep(early)
        self._frames.receive_data(data := self._socket.recv(size))
        self._next_read = monotonic()
        for event in self._frames.events():
            self._next_read += SECONDS_BETWEEN_FRAMES
            if isinstance(event, Message):
                self._length += len(event.data)
                if self._length > MAX_MESSAGE:
                    return self._refuse(size)
                if event.message_finished:
                    self._length = 0
        return data

    def _refuse(self, size: int) -> bytes:
        reason = f"A message has at most {MAX_MESSAGE:,} characters."
        self.sendall(self._frames.send(CloseConnection(CloseReason.MESSAGE_TOO_BIG, reason)))
        self._socket.shutdown(SHUT_WR)
        while self._socket.recv(size):  # closing with data unread would reset the connection before they hear why
            gevent.sleep(SECONDS_BETWEEN_FRAMES)
        return b""
