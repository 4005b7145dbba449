"""A simulated worker, as a client of the worker's protocol."""

from contextlib import closing
from itertools import count
from typing import Any

import requests

from analysis.log.database import Log
from dm.chance import pick, stream, weighted
from dm.pipeline.acts import Item, read_items
from dm.pipeline.state import GREETING
from dm.slots import SlotDomain
from simulator.dialogue.storage import task_from_json
from simulator.metadata.schema import Metadata
from simulator.users.agenda import make_user
from simulator.users.rule_based import NEW_GOAL
from simulator.users.typist import Typist
from webchat.loop.threads import off_the_loop
from webchat.rehearsal.connection import TIMEOUT_SECONDS, Connection

UNCLEAR = [Item("otherwise")]  # a reply with no acts: a bot's own words, or an apology


class SimulatedWorker:
    """It cannot read English, so it takes its card and the system's turns from the log, as values and acts.

    It sees nothing else there: no belief, no parse and no verdict.
    """

    def __init__(self, number: int, seed: int, domain: SlotDomain, metadata: Metadata, log: Log) -> None:
        self.name, self.domain, self.metadata, self.log = f"simulated-{number}", domain, metadata, log
        self.rng = stream(seed, "stand-in", number)
        self.typist = Typist(domain, metadata, self.rng)
        self.ids = count()
        self.state: dict[str, Any] = {}
        self.system: list[Item] = []
        self.told: dict[str, str] = {}

    def work(self, url: str, batch: str) -> None:
        """On the server's loop."""
        self.connection = Connection(url, off_the_loop(lambda: self._join(url, batch)))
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
        mine = "select spec from visits join dialogues on dialogues.id = dialogue join tasks on tasks.id = task"
        task = task_from_json(self.log.value(f"{mine} where visits.worker = ?", self.name))
        patience, self.system, self.told = weighted(self.rng, self.metadata.user.patience), [GREETING], {}
        while self.state["status"] == "chatting":
            stage, opening = task.stages[self.state["stage"] - 1], NEW_GOAL if self.state["stage"] > 1 else GREETING
            user = make_user(stage, self.domain, self.metadata, task.now, patience, self.rng)
            verdict = user.play([opening], self._exchange)
            if self.state["broken_down"] and self.state["status"] == "chatting":
                self._send("next", found=False)
            elif verdict != "turn_limit":
                while not self.state["can_finish" if verdict == "found" else "can_give_up"]:
                    self._exchange([Item("null")])
                answer = {slot: self.told.get(slot) or "it didn't tell me" for slot in stage.ask}
                self._send("next", found=verdict == "found", answer=answer)
        questions = [question for question in self.state["questions"] if question["choices"]]
        self._send("survey", answers={question["name"]: pick(self.rng, question["choices"]) for question in questions})

    def _exchange(self, items: list[Item]) -> list[Item] | None:
        self._send("say", text=self.typist.type(items, self.system))
        last = "select act from visits join turns using (dialogue) where worker = ? order by number desc"
        self.system = read_items(self.log.value(last, self.name)) or UNCLEAR
        self.told |= {item.slot: item.value for item in self.system if item.act == "inform"}
        goes_on = self.state["status"] == "chatting" and self.state["turns"] and not self.state["broken_down"]
        return self.system if goes_on else None

    def _send(self, event: str, **fields: Any) -> None:
        message = {"id": str(next(self.ids)), "task": self.state["task"], "stage": self.state["stage"], **fields}
        if "error" in (answer := self.connection.call(event, message)):
            raise RuntimeError(f"The server refused {self.name}'s {event}: {answer['message']}")
        self.state = self.connection.next_state()
