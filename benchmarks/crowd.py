"""Scripted workers by the thousand, for the load benchmark and the crash tests.

They speak Socket.IO's frames directly, so that little of the machine goes on the clients. Like the page, they connect
again after a break and send each message until it is answered.
"""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from random import Random
from time import monotonic
from typing import Any, NamedTuple

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

RETRY_SECONDS = 0.05
MOST_CORRECTIONS = 3
_BREAKS = (OSError, EOFError, WebSocketException)
_WISHES = {"from": "from", "to": "to", "departure_time": "leaving at", "arrival_time": "arriving by", "vehicle": "by"}
_QUESTIONS = {"duration": "how long does it take?", "distance": "how far is it?"}

Json = dict[str, Any]


class Timing(NamedTuple):
    event: str
    seconds: float
    reply: str


@dataclass
class Crowd:
    port: int
    pause: float = 0  # the mean time from one of a worker's turns to the next, in seconds
    timings: list[Timing] = field(default_factory=list)
    turns: list[tuple[str, str, str]] = field(default_factory=list)  # acknowledged: the worker, the text, the reply
    errors: list[str] = field(default_factory=list)
    breaks: int = 0
    dialogues: int = 0
    _numbers: Iterator[int] = field(default_factory=count)

    def newcomer(self) -> "Worker":
        return Worker(self, next(self._numbers))

    async def keep_a_place_filled(self, after: float = 0) -> None:
        """One worker after another, until cancelled."""
        await asyncio.sleep(after)
        while True:
            await self.newcomer().take_part()

    def note(self, event: str, started: float, reply: str = "") -> None:
        self.timings.append(Timing(event, monotonic() - started, reply))


class Worker:
    def __init__(self, crowd: Crowd, number: int) -> None:
        self.crowd, self.name, self.random, self.ids = crowd, f"w{number}", Random(number), count()
        self.state: Json = {}
        self.next_turn = monotonic() + self.random.uniform(0, crowd.pause)

    async def take_part(self) -> None:
        started = monotonic()
        self.token = await self._join()
        await self._connect()
        self.crowd.note("join", started)
        try:
            while self.state["status"] != "done":
                await (self._do_stage() if self.state["status"] == "chatting" else self._do_survey())
        finally:
            self.socket.transport.abort()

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
                await self.socket.send("421" + json.dumps([event, message]))
                answer: Json = json.loads((await self._receive("431"))[3:])[0]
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

    async def _receive(self, wanted: str) -> str:
        while True:
            frame = str(await self.socket.recv())
            if frame == "2":  # Engine.IO's ping
                await self.socket.send("3")
            elif frame.startswith('42["state"'):
                self.state = json.loads(frame[2:])[1]
            elif frame.startswith("44"):
                raise RuntimeError(f"{self.name} could not connect: {frame}")
            if frame.startswith(wanted):
                return frame

    async def _connect(self) -> None:
        address = f"ws://127.0.0.1:{self.crowd.port}/socket.io/?EIO=4&transport=websocket"
        while True:
            try:  # it offers compression, as browsers do
                self.socket: ClientConnection = await connect(address, proxy=None, ping_interval=None)
                await self._receive("0")
                await self.socket.send("40" + json.dumps({"token": self.token}))
                await self._receive('42["state"')
                return
            except _BREAKS:
                await self._wait_out_a_break()

    async def _join(self) -> str:
        joining = json.dumps({"worker": self.name, "secret": self.name, "consent": True})
        while True:
            try:
                await self._http(f"GET /task/main?worker={self.name}")
                return str(json.loads(await self._http("POST /api/batches/main/join", joining))["token"])
            except (*_BREAKS, ValueError):  # a response may be cut short
                await self._wait_out_a_break()

    async def _http(self, request: str, body: str = "") -> bytes:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.crowd.port)
        headers = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        try:
            writer.write(f"{request} HTTP/1.0\r\n{headers}\r\n\r\n{body}".encode())
            head, _, answer = (await reader.read()).partition(b"\r\n\r\n")
        finally:
            writer.close()
        if head and b" 200 " not in head[:15]:
            raise RuntimeError(f"{request} was refused: {answer[:200]!r}")
        return answer

    async def _wait_out_a_break(self) -> None:
        self.crowd.breaks += 1
        await asyncio.sleep(RETRY_SECONDS)
