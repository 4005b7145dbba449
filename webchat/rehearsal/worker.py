"""A simulated worker, as a client of the worker's protocol."""

from contextlib import closing
from itertools import count
from typing import Any

import requests
from numpy.random import Generator

from analysis.log.database import Log
from analysis.log.records import load_dialogue
from analysis.log.visits import visits_of
from dm.chance import pick
from simulator.users.base import EndStage, User, View
from webchat.rehearsal.connection import TIMEOUT_SECONDS, Connection


class SimulatedWorker:
    """Takes a simulated user through a batch, as the worker's page does for a person."""

    def __init__(self, name: str, user: User, rng: Generator, log: Log) -> None:
        self.name, self.user, self.rng, self.log = name, user, rng, log
        self.ids = count()
        self.state: dict[str, Any] = {}

    def work(self, url: str, batch: str) -> None:
        """Join the batch, and do all of its tasks."""
        self.connection = Connection(url, self._join(url, batch))
        with closing(self.connection):
            self.state = self.connection.next_state()
            while self.state["status"] != "done":
                self._do_task()

    def _join(self, url: str, batch: str) -> str:
        with requests.Session() as http:
            http.trust_env = False  # a proxy cannot reach this machine's loopback
            joining = {"worker": self.name, "secret": self.name, "consent": True}
            return str(
                http.post(f"{url}/api/batches/{batch}/join", json=joining, timeout=TIMEOUT_SECONDS).json()["token"]
            )

    def _do_task(self) -> None:
        dialogue = visits_of(self.log, self.name)[-1]["dialogue"]
        assert dialogue
        while (state := self.state)["status"] == "chatting":
            shown = (state[key] for key in ("card", "transcript", "can_finish", "can_give_up"))
            view = View._make((*shown, load_dialogue(self.log, dialogue), state.get("options", ())))
            move = EndStage(found=False) if state["broken_down"] else self.user.move(view)
            if isinstance(move, str):
                self._send("say", text=move)
            else:
                self._send("next", found=move.found, answer=dict(move.answer), option=move.option)
        questions = [question for question in self.state["questions"] if question["choices"]]
        self._send("survey", answers={question["name"]: pick(self.rng, question["choices"]) for question in questions})

    def _send(self, event: str, **fields: Any) -> None:
        message = {"id": str(next(self.ids)), "task": self.state["task"], "stage": self.state["stage"], **fields}
        if "error" in (answer := self.connection.call(event, message)):
            raise RuntimeError(f"The server refused {self.name}'s {event}: {answer['message']}")
        self.state = self.connection.next_state()
