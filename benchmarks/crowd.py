"""Scripted workers by the thousand, for the load benchmark and the crash tests.

Like the page, they connect again after a break and send each message until it is answered.
"""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from random import Random
from time import monotonic
from typing import Any, NamedTuple

import aiohttp
import socketio  # type: ignore[import-untyped]

RETRY_SECONDS = 0.05
MOST_CORRECTIONS = 3
_BREAKS = (OSError, aiohttp.ClientError, socketio.exceptions.SocketIOError)
_WISHES = {"from": "from", "to": "to", "departure_time": "leaving at", "arrival_time": "arriving by", "vehicle": "by"}
_QUESTIONS = {"duration": "how long does it take?", "distance": "how far is it?"}

Json = dict[str, Any]


class Timing(NamedTuple):
    event: str
    seconds: float
    reply: str


@dataclass
class Crowd:
    """Scripted workers on one server, and what they have seen."""

    port: int
    pause: float = 0  # the mean time from one of a worker's turns to the next, in seconds
    timings: list[Timing] = field(default_factory=list)
    turns: list[tuple[str, str, str]] = field(default_factory=list)  # acknowledged: the worker, the text, the reply
    errors: list[str] = field(default_factory=list)
    breaks: int = 0
    dialogues: int = 0
    _numbers: Iterator[int] = field(default_factory=count)

    def newcomer(self) -> "ScriptedWorker":
        return ScriptedWorker(self, next(self._numbers))

    async def keep_a_place_filled(self, after: float = 0) -> None:
        """One worker after another, until cancelled."""
        await asyncio.sleep(after)
        while True:
            await self.newcomer().take_part()

    def note(self, event: str, started: float, reply: str = "") -> None:
        self.timings.append(Timing(event, monotonic() - started, reply))


class ScriptedWorker:
    """A client that joins, types its cards' facts, and answers the surveys."""

    def __init__(self, crowd: Crowd, number: int) -> None:
        self.crowd, self.name, self.random, self.ids = crowd, f"w{number}", Random(number), count()
        self.state: Json = {}
        self.url = f"http://127.0.0.1:{crowd.port}"
        self.next_turn = monotonic() + self.random.uniform(0, crowd.pause)

    async def take_part(self) -> None:
        started = monotonic()
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as self.http:
            self.token = await self._join()
            await self._connect()
            self.crowd.note("join", started)
            try:
                while self.state["status"] != "done":
                    await (self._do_stage() if self.state["status"] == "chatting" else self._do_survey())
            finally:
                await self.socket.disconnect()

    async def _do_stage(self) -> None:
        card, step = self.state["card"], self._step
        for text in self._script(card):
            if self._step == step:
                await self._say(text)
        if self._step == step:
            await self._send("next", found=True, answer={detail["slot"]: "12" for detail in card["ask"]})

    def _script(self, card: Json) -> Iterator[str]:
        """The card in two messages, again in one until there is an offer, and half the time the next connection."""
        if card["ask"]:
            yield from (_QUESTIONS.get(one["slot"], f"how many {one['slot']} are there?") for one in card["ask"])
            return
        wishes = [f"{_WISHES.get(fact['slot'], fact['label'])} {fact['text']}" for fact in card["facts"]]
        yield "Hi, I need to go " + " ".join(wishes[:2])
        if wishes[2:]:
            yield "I would like to be " + " ".join(wishes[2:])
        for _ in range(MOST_CORRECTIONS):
            if "•" not in self.state["transcript"][-1]["text"]:
                yield "I said " + " ".join(wishes)
        yield self.random.choice(["is there a later one?", "thank you"])

    async def _do_survey(self) -> None:
        await self._send(
            "survey", answers={one["name"]: (one["choices"] or ["Fine"])[0] for one in self.state["questions"]}
        )
        self.crowd.dialogues += 1

    async def _say(self, text: str) -> None:
        await asyncio.sleep(self.next_turn - monotonic())
        self.next_turn += self.crowd.pause * self.random.uniform(0.5, 1.5)
        self.crowd.turns.append((self.name, text, (await self._send("say", text=text))["text"]))

    @property
    def _step(self) -> tuple[str, int, int]:
        return self.state["status"], self.state["task"], self.state["stage"]

    async def _send(self, event: str, **fields: Any) -> Json:
        message = {"id": str(next(self.ids)), "task": self.state["task"], "stage": self.state["stage"], **fields}
        started, before, resumed = monotonic(), self.state, []
        while True:
            try:
                await self.socket.emit(event, message, callback=partial(self._hear, self.heard, "answer"))
                answer = await self._receive("answer")
            except _BREAKS:
                self.crowd.breaks += 1
                await self._connect()
                resumed.append(self.state)
                continue
            if "error" not in answer:
                break
            self.crowd.errors.append(answer["error"])
            if answer["error"] not in ("unavailable", "too_fast"):
                raise RuntimeError(f"{self.name}'s {event} was refused: {answer}")
            await asyncio.sleep(RETRY_SECONDS)
        self.crowd.note(event, started, answer.get("text", ""))
        self.crowd.errors += ["resumed elsewhere" for state in resumed if state not in (before, self.state)]
        return answer

    async def _receive(self, wanted: str) -> Json:
        """Wait for the next event of one kind, and keep the latest state."""
        while True:
            kind, content = await self.heard.get()
            if kind == "disconnect":
                raise ConnectionError
            if kind == "connect_error" and isinstance(content, dict):
                raise RuntimeError(f"{self.name} was refused: {content}")
            if kind == "state":
                self.state = content
            if kind == wanted:
                return dict(content or {})

    @staticmethod
    def _hear(heard: asyncio.Queue[tuple[str, Any]], kind: str, content: object = None) -> None:
        heard.put_nowait((kind, content))

    async def _connect(self) -> None:
        while True:
            self.heard = asyncio.Queue[tuple[str, Any]]()
            self.socket: Any = socketio.AsyncClient(
                reconnection=False,
                handle_sigint=False,
                request_timeout=60,
                http_session=self.http,
                websocket_extra_options={"compress": 15},  # it offers compression, as browsers do
            )
            for kind in ("state", "connect", "connect_error"):
                self.socket.on(kind, partial(self._hear, self.heard, kind))
            # Socket.IO tells of a break only once it is connected, but Engine.IO always does.
            self.socket.eio.on("disconnect", partial(self._hear, self.heard, "disconnect"))
            try:
                await self.socket.connect(self.url, auth={"token": self.token}, transports=["websocket"], wait=False)
                await self._receive("connect")  # which comes after the first state
                return
            except _BREAKS:
                await self._wait_out_a_break()

    async def _join(self) -> str:
        joining = {"worker": self.name, "secret": self.name, "consent": True}
        while True:
            try:
                await self._http("GET", f"/task/main?worker={self.name}")
                return str(json.loads(await self._http("POST", "/api/batches/main/join", joining))["token"])
            except _BREAKS:
                await self._wait_out_a_break()

    async def _http(self, method: str, path: str, body: Json | None = None) -> str:
        async with self.http.request(method, self.url + path, json=body) as response:
            if not response.ok:
                raise RuntimeError(f"{method} {path} was refused: {await response.text():.200}")
            return await response.text()

    async def _wait_out_a_break(self) -> None:
        self.crowd.breaks += 1
        await asyncio.sleep(RETRY_SECONDS)
