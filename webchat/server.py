"""Serving a study on gevent's own web server."""

import gc
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gevent
from filelock import Timeout
from flask import Flask
from gevent.pywsgi import WSGIHandler, WSGIServer

from analysis.log import Log
from dm.errors import InputError
from webchat.app import create_app
from webchat.batches import serving_lock
from webchat.materials import Materials
from webchat.study import load_study


class _Handler(WSGIHandler):
    def run_application(self) -> None:
        super().run_application()
        if self.headers.get("Upgrade"):  # or a WebSocket's last bytes would be read as a new request
            self.close_connection = True


class Server(WSGIServer):
    handler_class = _Handler

    def __init__(self, listener: tuple[str, int], app: Flask) -> None:
        super().__init__(listener, app, backlog=2048, log=None)  # an access log would hold addresses
        self.host = listener[0]

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.server_port}"

    def handle(self, sock: Any, address: Any) -> None:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms to be sent
        super().handle(sock, address)


def serve(folder: Path, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Every acknowledged message is already on disk, so stopping needs no care."""
    study = load_study(folder)
    try:
        with serving_lock(folder):
            _run(create_app(Materials(folder, study), Log.for_writing(folder)), host, port, announce)
    except Timeout:
        raise InputError(f"{folder} is already being served. Stop the other server first.") from None


def _run(app: Flask, host: str, port: int, announce: Callable[[str], None]) -> None:
    server = Server((host, port), app)
    try:
        server.start()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None
    gc.freeze()  # full collections of the timetable's objects would pause every chat

    batches = app.config["BATCHES"]
    address = server.url
    batches.log.set_setting("address", address)
    links = [f"Workers:    {address}/task/{batch['name']}" for batch in batches.summary() if batch["status"] == "open"]
    links = links or [f"No batch is open. Start one with `crowdstage batch new NAME --study {batches.folder}`."]
    announce("\n".join([*links, f"Researcher: {address}/admin?key={app.config['ADMIN_KEY']}"]))

    gevent.spawn(app.config["CHORES"])
    for stop in (signal.SIGINT, signal.SIGTERM):
        gevent.signal_handler(stop, server.close)
    server.serve_forever(stop_timeout=0)
    batches.log.close()
