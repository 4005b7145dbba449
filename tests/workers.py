"""A worker's client of the protocol, and the words that a worker types."""

import itertools
import queue
import re

import requests
import socketio

QUESTIONS = {
    "duration": "how long does it take?",
    "transfers": "how many transfers are there?",
    "stops": "how many stops is that?",
    "distance": "how far is it?",
}
ANSWERS = {
    "duration": r"takes ([^.]+?)(?: in all)?\.",
    "transfers": r"has (\w+) transfer",
    "stops": r"ride (\w+) stop",
    "distance": r"about ([\d.]+ miles)",
}


def request_for(card):
    words = {"from": "from", "to": "to", "departure_time": "leaving at", "arrival_time": "arriving by", "vehicle": "by"}
    if card["facts"][0]["slot"] not in words:  # a restaurant
        return "I want " + " and ".join(f"{fact['text']} {fact['label']}" for fact in card["facts"])
    return "I need to go " + " ".join(f"{words[fact['slot']]} {fact['text']}" for fact in card["facts"])


def join(server, name, secret="s3cret", batch="main", consent=True, **more):
    body = {"worker": name, "secret": secret, "consent": consent, **more}
    return requests.post(f"{server.url}/api/batches/{batch}/join", json=body, timeout=60)


class Worker:
    ids = itertools.count()

    def __init__(self, server, name, **joining):
        self.server = server
        self.token = join(server, name, **joining).json()["token"]
        self.connect()

    def connect(self):
        self.pushed = queue.Queue()
        self.socket = socketio.Client(reconnection=False, handle_sigint=False)
        self.socket.on("state", self.pushed.put)
        self.socket.on("refused", self.pushed.put)
        self.socket.connect(self.server.url, auth={"token": self.token}, transports=["websocket"])
        self.state = self.pushed.get(timeout=60)

    def send(self, event, **fields):
        message = {"id": f"m{next(self.ids)}", "task": self.state["task"], "stage": self.state["stage"], **fields}
        answer = self.socket.call(event, message, timeout=60)
        if "error" not in answer:
            self.state = self.pushed.get(timeout=60)
        return answer

    def tell(self, event, **fields):
        """For a message that is about no stage."""
        return self.socket.call(event, {"id": f"m{next(self.ids)}", **fields}, timeout=60)

    def say(self, text, **fields):
        return self.send("say", text=text, **fields)

    def do_stage(self):
        card, answer = self.state["card"], {}
        for slot in (detail["slot"] for detail in card["ask"]):
            told = re.search(
                ANSWERS.get(slot, " is (.+)"), self.say(QUESTIONS.get(slot, f"what is the {slot}?"))["text"]
            )
            answer[slot] = told[1] if told else "it didn't tell me"
        if not card["ask"]:
            self.say(request_for(card))
        return self.send("next", found=True, answer=answer)

    def do_task(self):
        while self.state["status"] == "chatting":
            self.do_stage()
        return self.send("survey", answers={q["name"]: (q["choices"] or ["Fine"])[-1] for q in self.state["questions"]})
