"""gevent's own web server, with limits on its connections."""

import json
import socket
import sys
from contextlib import suppress
from typing import Any

from flask import Flask
from gevent.pool import Pool
from gevent.pywsgi import WSGIHandler, WSGIServer
from wsproto.utilities import ProtocolError

from webchat.chat.protocol import crowded
from webchat.server.websockets import limit_websocket
from webchat.translation.translator import Translator

MAX_CONNECTIONS = 5000
OTHER_FILES = 200  # that the process may have open, besides one for each connection and one for its bot
SECONDS_OF_SILENCE = 60  # before a connection is closed; Socket.IO's heartbeat comes every 25


class _Handler(WSGIHandler):
    def run_application(self) -> None:
        if not self.environ or self.headers.get("Upgrade", "").lower() != "websocket":
            return super().run_application()
        limit_websocket(self.environ, self.socket)
        # The transport ends by raising: when it is closed, or when it is sent something that is not Engine.IO.
        with suppress(OSError, ValueError, ProtocolError):
            super().run_application()
        self.close_connection = True  # or a WebSocket's last bytes would be read as a new request
        return None


class Server(WSGIServer):
    """A web server for a study's app, which turns connections away once it holds as many as it can."""

    handler_class = _Handler

    def __init__(self, listener: tuple[str, int], app: Flask) -> None:
        super().__init__(listener, app, backlog=2048, spawn=Pool(), log=None)  # an access log would hold addresses
        self.app, self.host = app, listener[0]
        self.room = _claim_connections()

    def start(self) -> None:
        """Start listening, and tell bots where their tools are."""
        super().start()
        if tools_api := self.app.config.get("TOOLS_API"):
            tools_api.address = tools_api.address or self.local_url

    @property
    def url(self) -> str:
        """The address that it listens on."""
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.server_port}"

    @property
    def local_url(self) -> str:
        """The address at which this machine reaches it."""
        return self.url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")

    def handle(self, sock: Any, address: Any) -> None:
        """Serve one connection, or turn it away."""
        if not self.room:
            return _turn_away(sock, self.app.config["TRANSLATOR"])
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms to be sent
        sock.settimeout(SECONDS_OF_SILENCE)
        self.room -= 1
        try:
            return super().handle(sock, address)
        finally:
            self.room += 1


def _claim_connections() -> int:
    """Raise the limit on open files, which often starts at 1,024, and return how many connections it allows."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    (soft, hard), wanted = resource.getrlimit(resource.RLIMIT_NOFILE), 2 * MAX_CONNECTIONS + OTHER_FILES
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 < soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return min(MAX_CONNECTIONS, max(files - OTHER_FILES, files // 2))


def _turn_away(sock: Any, translator: Translator) -> None:
    body = json.dumps(crowded().as_json(translator))
    head = f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nRetry-After: 3\r\nRefresh: 3"
    sock.settimeout(0.1)
    with suppress(OSError):
        sock.recv(2**16)  # closing with the request unread would reset the connection
    with suppress(OSError):
        sock.sendall(f"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n{head}\r\n\r\n{body}".encode())
