"""How much longer does a run by a model user take than its waiting alone?

    python -m benchmarks.model_users [--dialogues 1000] [--at-once 100] [--delay 1] [--bot]

A stand-in on loopback answers each request after --delay seconds, and types ten turns in a transit task. It meets the
two conditions of a new study, one of them a learner; or, with --bot, a model that is as slow as itself.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from http.server import BaseHTTPRequestHandler
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

from benchmarks.slow_bot import BotServer
from webchat import init_study

BOT = '[[conditions]]\nname = "bot"\npolicy = "openai"\nurl = "{url}"\nmodel = "bot"\n'
USER = '\n[[simulated_users]]\nname = "slow"\nurl = "{url}"\nmodel = "user"\n'
STAGE_ENDS = (4, 7, 10)  # in turns

_forks = get_context("fork")
_requests = _forks.Value("i", 0)


def user_reply(messages: list[dict[str, Any]]) -> str:
    """Say what is on the card, in a different way each time, and stop after the stage's share of ten turns."""
    card, last, turns = (
        messages[0]["content"].partition("Your card: ")[2],
        messages[-1]["content"],
        len(messages) // 2 - 1,
    )
    if "`name: answer`" in last:
        return "\n".join(f"{name}: 3" for name in re.findall(r"(?m)^(\w+): ", last))
    if turns >= STAGE_ENDS[-1] or (turns in STAGE_ENDS and "new card" not in last):
        return "###STOP###"
    wishes = ", ".join(card.splitlines()[2:]).replace("Ask the assistant for", "what is the").replace(":", "")
    return f"{('hi,', 'yes,', 'please,', 'again:')[turns % 4]} {wishes}"


class SlowModel(BaseHTTPRequestHandler):
    delay = 0.0
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with _requests.get_lock():
            _requests.value += 1
        time.sleep(self.delay)
        text = user_reply(request["messages"]) if request["model"] == "user" else "Could you say that again?"
        body = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


@click.command(help=__doc__)
@click.option("--dialogues", default=1000)
@click.option("--at-once", default=100)
@click.option("--delay", default=1.0)
@click.option("--bot", is_flag=True)
def main(dialogues: int, at_once: int, delay: float, bot: bool) -> None:
    SlowModel.delay = delay
    server = BotServer(("127.0.0.1", 0), SlowModel)
    _forks.Process(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        path = init_study(Path(folder))
        own = (BOT * bot + USER).format(url=f"http://127.0.0.1:{server.server_port}/v1")
        path.write_text(own if bot else path.read_text() + own)
        options = ["--user=slow", f"--workers={dialogues}", "--tasks=1", f"--at-once={at_once}", "--json"]
        started = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-m", "crowdstage", "rehearse", folder, *options])
        seconds, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    waiting = _requests.value * delay / at_once
    print(f"{json.loads(printed)['finished']} dialogues finished, in {_requests.value / dialogues:.1f} requests each")
    print(f"{seconds:.1f} s against {waiting:.1f} s of waiting alone: {seconds / waiting - 1:.1%} more")
    print(f"{1000 * (used.ru_utime + used.ru_stime) / dialogues:.0f} ms of processor time a dialogue, with start-up")


if __name__ == "__main__":
    main()
