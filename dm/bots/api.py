"""A dialogue's look-ups over HTTP, for a bot in another process. They are open only while it has a turn to answer."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from threading import Thread
from typing import Any

from flask import Blueprint, Flask, jsonify, request
from flask.typing import ResponseReturnValue
from pydantic_core import from_json
from werkzeug.serving import WSGIRequestHandler, make_server

from dm.bots.base import BotRequest
from dm.errors import BotError
from dm.turn import ToolCall

_PATH = "/api/dialogues/<sender>/tools"
_CLOSED = {"error": "No dialogue with this sender is waiting for a reply. Look things up before you answer."}, 404


class ToolsApi:
    """Serves the tools of every turn that is waiting for a bot."""

    def __init__(self) -> None:
        self.address = ""  # of the server that has the blueprint, once it is listening
        self._open: dict[str, BotRequest] = {}
        self.blueprint = Blueprint("tools", __name__)
        self.blueprint.get(_PATH)(self._list)
        self.blueprint.post(f"{_PATH}/<tool>")(self._call)

    @contextmanager
    def offering(self, turn: BotRequest) -> Iterator[str]:
        """Open a turn's tools, and give their address."""
        self._open[sender := turn.context.key] = turn
        try:
            with nullcontext(self.address) if self.address else self._serving() as address:
                yield address + _PATH.replace("<sender>", sender)
        finally:
            del self._open[sender]

    @contextmanager
    def _serving(self) -> Iterator[str]:
        """Listen on a loopback port of our own, where there is no study's server."""
        app = Flask(__name__)
        app.register_blueprint(self.blueprint)
        server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()

    def _list(self, sender: str) -> ResponseReturnValue:
        if not (turn := self._open.get(sender)):
            return _CLOSED
        return {**turn.briefing(), "tools": turn.tools.schemas()}

    def _call(self, sender: str, tool: str) -> ResponseReturnValue:
        arguments = None
        with suppress(ValueError):
            arguments = from_json(request.get_data(), allow_inf_nan=False)
        if not (turn := self._open.get(sender)):
            return _CLOSED
        try:
            result = turn.call(tool, arguments)
        except BotError:  # the turn's time has run out
            return _CLOSED
        return jsonify(result), 400 if ToolCall(tool, {}, result).error else 200


class _Quiet(WSGIRequestHandler):
    def log_request(self, *_: Any, **__: Any) -> None:
        """The terminal is the chat's."""
