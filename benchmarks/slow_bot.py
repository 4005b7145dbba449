"""How much do workers who wait on a slow bot add to anyone's turn?

    python benchmarks/slow_bot.py [--workers 200] [--delay 2] [--seconds 20] [--pause 0] [--look-ups]

A real server runs a transit study of `tuned` and an OpenAI-compatible stand-in that takes --delay seconds. One worker
of `tuned` is timed alone, and then while the bot's workers each send a message --pause seconds after their last reply.
Everything stays on loopback.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from multiprocessing import Process
from pathlib import Path

import click
import numpy as np
import requests
from websocket import create_connection

from analysis.log import Log

TEXT = "from Union Square to the Bronx Zoo"
CALL = {"id": "1", "function": {"name": "find_connection", "arguments": '{"from": "Union Square", "to": "Bronx Zoo"}'}}
PROBE_PAUSE = 0.2  # the rate limit allows five messages a second
STUDY = """
users = "users.toml"
[[conditions]]
name = "ours"
policy = "tuned"
[[conditions]]
name = "bot"
policy = "openai"
url = "http://127.0.0.1:{port}/v1"
model = "slow"
error_rate = 0.15
"""


class SlowBot(BaseHTTPRequestHandler):
    delay, looks_up = 0.0, False
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        time.sleep(self.delay / (1 + self.looks_up))
        is_calling = self.looks_up and messages[-1]["role"] == "user"
        message = {"tool_calls": [CALL]} if is_calling else {"content": "When would you like to leave?"}
        body = json.dumps({"choices": [{"message": message}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


class BotServer(ThreadingHTTPServer):
    request_queue_size = 1024


class Worker:
    """A bare Socket.IO client, so that little of the machine goes on the clients."""

    def __init__(self, url: str, name: str) -> None:
        joining = {"worker": name, "secret": name, "consent": True}
        token = requests.post(f"{url}/api/batches/main/join", json=joining, timeout=60).json()["token"]
        self.name, self.ids, self.url, self.token = name, count(), url.replace("http", "ws"), token

    def turns(self, until: float, pause: float) -> Iterator[float]:
        """The seconds that each took."""
        socket = create_connection(f"{self.url}/socket.io/?EIO=4&transport=websocket", 60, skip_utf8_validation=True)
        socket.recv()
        socket.send("40" + json.dumps({"token": self.token}))
        socket.recv()
        while (started := time.monotonic()) < until:
            socket.send("421" + json.dumps(["say", {"id": next(self.ids), "task": 1, "stage": 1, "text": TEXT}]))
            while not (packet := str(socket.recv())).startswith("431"):
                if packet == "2":
                    socket.send("3")
            if '"error"' in packet or "Sorry, the assistant" in packet:
                raise RuntimeError(packet)
            yield time.monotonic() - started
            time.sleep(pause)
        socket.close()


def measure(url: str, folder: Path, workers: int, delay: float, seconds: float, pause: float) -> None:
    everyone = [Worker(url, f"w{number}") for number in range(2 * workers)]
    with Log.for_reading(folder) as log:
        conditions = dict(log.execute("select worker, condition from dialogues"))
    ours, waiting = ([worker for worker in everyone if conditions[worker.name] == name] for name in ("ours", "bot"))

    def timed(probes: list[Worker]) -> list[float]:
        """Several in a row, so that transcripts stay as short as real ones."""
        return [took for probe in probes for took in probe.turns(time.monotonic() + seconds / len(probes), PROBE_PAUSE)]

    def keep_waiting(place: int) -> list[float]:
        time.sleep((delay + pause) * place / len(waiting))
        return [took - delay for took in waiting[place].turns(end, pause)]

    show("tuned, alone", timed(ours[:5]))
    end = time.monotonic() + delay + pause + seconds
    with ThreadPoolExecutor(len(waiting)) as pool:
        overheads = pool.map(keep_waiting, range(len(waiting)))
        time.sleep(delay + pause)
        show(f"tuned, beside {len(waiting)} on the bot", timed(ours[5:10]))
        show(f"on the bot, less its {delay:g} s", [took for own in overheads for took in own])


def show(label: str, seconds: list[float]) -> None:
    median, p95, p99 = 1000 * np.quantile(seconds, [0.5, 0.95, 0.99])
    print(f"{label:32} {len(seconds):5} turns   median {median:6.1f} ms   p95 {p95:6.1f} ms   p99 {p99:6.1f} ms")


@click.command(help=__doc__)
@click.option("--workers", type=click.IntRange(10, 400), default=200)
@click.option("--delay", type=click.FloatRange(0.1, 25), default=2)
@click.option("--seconds", type=click.FloatRange(1, 60), default=20)
@click.option("--pause", type=click.FloatRange(0, 15), default=0)
@click.option("--look-ups", is_flag=True, help="The bot finds a connection in every turn.")
def main(workers: int, delay: float, seconds: float, pause: float, look_ups: bool) -> None:
    SlowBot.delay, SlowBot.looks_up = delay, look_ups
    bot_server = BotServer(("127.0.0.1", 0), SlowBot)
    Process(target=bot_server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        folder, crowdstage = Path(scratch), [sys.executable, "-m", "crowdstage"]
        (folder / "study.toml").write_text(STUDY.format(port=bot_server.server_port))
        (folder / "users.toml").write_text("[task]\nturn_limit = 1000\n")
        batch = ["batch", "new", "main", "--study", scratch, "--places", str(2 * workers), "--tasks", "1"]
        subprocess.run([*crowdstage, *batch], check=True, capture_output=True)
        with subprocess.Popen([*crowdstage, "serve", scratch, "--port", "0"], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().decode().split()[-1].partition("/task")[0]
                measure(url, folder, workers, delay, seconds, pause)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
