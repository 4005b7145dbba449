"""A worker's Socket.IO connection, on the server's own loop.

The library's client starts a thread for each message, and the threads' taking turns was most of a rehearsal's time.
"""

import json
from collections import deque
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import gevent.socket
from websocket import create_connection

TIMEOUT_SECONDS = 360  # longer than any bot is waited for
# Engine.IO's packet type, and for a message, Socket.IO's.
PING, PONG, CONNECT, REFUSED, EVENT, ACK = "2", "3", "40", "44", "42", "43"

Json = dict[str, Any]


class Connection:
    def __init__(self, url: str, token: str) -> None:
        where = urlsplit(url)
        self._link = gevent.socket.create_connection((where.hostname, where.port or 80), TIMEOUT_SECONDS)
        address = f"ws://{where.netloc}/socket.io/?EIO=4&transport=websocket"
        self._socket = create_connection(address, TIMEOUT_SECONDS, socket=self._link, skip_utf8_validation=True)
        self._socket.send(CONNECT + json.dumps({"token": token}))
        self._states: deque[Json] = deque()
        self._numbers = count()

    def call(self, event: str, message: Json) -> Json:
        """The server's answer."""
        number = next(self._numbers)
        self._socket.send(f"{EVENT}{number}{json.dumps([event, message])}")
        while not (packet := self._receive()).startswith(start := f"{ACK}{number}["):
            continue
        return dict(json.loads(packet[len(start) - 1 :])[0])

    def next_state(self) -> Json:
        while not self._states:
            self._receive()
        return self._states.popleft()

    def close(self) -> None:
        self._link.close()

    def _receive(self) -> str:
        packet = str(self._socket.recv())
        if packet == PING:
            self._socket.send(PONG)
        elif packet.startswith(f'{EVENT}["state"'):
            self._states.append(json.loads(packet.removeprefix(EVENT))[1])
        elif not packet or packet.startswith(REFUSED):
            raise ConnectionError(f"The server closed a simulated worker's connection. {packet}")
        return packet
