"""Socket.IO, set up for a thousand clients that send only JSON."""

from types import SimpleNamespace
from typing import Any

from flask import Flask
from flask_socketio import SocketIO
from socketio.packet import Packet  # type: ignore[import-untyped]

from dm.saved_state import to_json
from webchat.server.origins import Site
from webchat.server.websockets import MAX_MESSAGE


class _TextPacket(Packet):  # type: ignore[misc]
    uses_binary_events = allow_binary_packets = False  # or each reply is searched for bytes
    json = SimpleNamespace(loads=Packet.json.loads, dumps=lambda value, **_: to_json(value))


def socket_io(app: Flask, site: Site) -> Any:
    """Add Socket.IO to an app, for pages from its own site only."""
    options: dict[str, Any] = {"cors_allowed_origins": site.is_own, "serializer": _TextPacket}
    return SocketIO(app, async_mode="gevent", async_handlers=True, max_http_buffer_size=MAX_MESSAGE, **options)
