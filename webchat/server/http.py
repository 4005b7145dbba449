"""gevent's own web server, with limits on its connections."""

import json
import socket
import sys
from contextlib import suppress
from typing import Any

from flask import Flask
from gevent.pywsgi import WSGIHandler, WSGIServer

from webchat.chat.protocol import crowded
from webchat.server.websockets import SOCKET

MAX_CONNECTIONS = 5000
OTHER_FILES = 200  # that the process may have open, besides one for each connection and one for its bot
SECONDS_OF_SILENCE = 60  # before a connection is closed; Socket.IO's heartbeat comes every 25


class _Handler(WSGIHandler):
    def get_environ(self) -> dict[str, Any]:
        return super().get_environ() | {SOCKET: self.socket}

    def run_application(self) -> None:
        super().run_application()
        if self.headers.get("Upgrade"):  # or a WebSocket's last bytes would be read as a new request
            self.close_connection = True


class Server(WSGIServer):
    handler_class = _Handler

    def __init__(self, listener: tuple[str, int], app: Flask) -> None:
        super().__init__(listener, app, backlog=2048, log=None)  # an access log would hold addresses
        self.host, self.tools_api = listener[0], app.config["TOOLS_API"]
        self.room = _claim_connections()

    def start(self) -> None:
        super().start()
        self.tools_api.address = self.tools_api.address or self.url.replace("//0.0.0.0:", "//127.0.0.1:")

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.server_port}"

    def handle(self, sock: Any, address: Any) -> None:
        if not self.room:
            return _turn_away(sock)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms to be sent
        sock.settimeout(SECONDS_OF_SILENCE)
        self.room -= 1
        try:
            return super().handle(sock, address)
        finally:
            self.room += 1


def _claim_connections() -> int:
    """How many we can hold. A process often starts with a limit of 1,024 open files, which it is allowed to raise."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    (soft, hard), wanted = resource.getrlimit(resource.RLIMIT_NOFILE), 2 * MAX_CONNECTIONS + OTHER_FILES
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 < soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return min(MAX_CONNECTIONS, max(files - OTHER_FILES, files // 2))


def _turn_away(sock: Any) -> None:
    body = json.dumps(crowded().as_json())
    head = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nRetry-After: 3\r\nRefresh: 3"
    sock.settimeout(0.1)
    with suppress(OSError):
        sock.recv(2**16)  # closing with the request unread would reset the connection
    with suppress(OSError):
        sock.sendall(f"HTTP/1.1 503 SlotDomain Unavailable\r\nConnection: close\r\n{head}\r\n\r\n{body}".encode())
