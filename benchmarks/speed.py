"""Time the router, the server and the commands: python benchmarks/speed.py"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import perf_counter
from urllib.request import Request, urlopen

import numpy as np
import socketio  # type: ignore[import-untyped]

from dm import load_city
from dm.chance import pick, stream
from dm.domains.transit.geography import Place

COMMAND = [sys.executable, "-m", "crowdstage"]
WORKERS = 100


def seconds(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return perf_counter() - started


def show(name: str, times: list[float]) -> None:
    median, p95 = 1000 * np.percentile(times, [50, 95])
    print(f"{name:36} median {median:7.1f} ms   95th percentile {p95:7.1f} ms   ({len(times)} runs)")


def run(*arguments: str) -> None:
    subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)


def time_routes() -> None:
    """Any time of the week, both directions, and a vehicle in half; building each day's network is included."""
    city, rng = load_city(), stream(1, "speed")
    stops = [Place("stop", tuple(point)) for point in city.timetable.stop_point.tolist()]
    for name, places in {
        "any two stops": stops,
        "two card places": [Place(*p) for p in city.card_places.items()],
    }.items():
        times = []
        for number in range(1000):
            when = datetime(2026, 10, 19) + timedelta(weeks=rng.random())
            route = partial(city.router.route, pick(rng, places), pick(rng, places), when, arrive_by=number % 2 == 1)
            times.append(seconds(partial(route, vehicle=pick(rng, [None, None, "bus", "subway"]))))
        show(f"route, {name}", times)


def time_server(study: str) -> None:
    """Each start of the server meets workers, one at a time, who go through their task."""
    times: dict[str, list[float]] = {"server ready": [], "join": [], "say": [], "next": []}
    for start in range(5):
        started = perf_counter()
        with subprocess.Popen([*COMMAND, "serve", study, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().split()[1].partition("/task")[0]
                urlopen(f"{url}/health").close()
                times["server ready"].append(perf_counter() - started)
                for number in range(WORKERS // 5):
                    do_task(url, f"worker-{start}-{number}", times)
            finally:
                server.terminate()
    for name, taken in times.items():
        show(name, taken)


def do_task(url: str, worker: str, times: dict[str, list[float]]) -> None:
    body = json.dumps({"worker": worker, "secret": "secret", "consent": True}).encode()
    started = perf_counter()
    with urlopen(Request(f"{url}/api/batches/speed/join", body, {"Content-Type": "application/json"})) as response:
        token = json.load(response)["token"]
    times["join"].append(perf_counter() - started)
    with socketio.SimpleClient() as client:
        client.connect(url, auth={"token": token}, transports=["websocket"])
        state = client.receive()[1]
        while state["status"] == "chatting":
            card, step = state["card"], {"task": 1, "stage": state["stage"]}
            text = " ".join(f"{fact['label']} {fact['text']}" for fact in card["facts"]) or "how long, and how far?"
            times["say"].append(seconds(partial(client.call, "say", {"id": f"say {step}", "text": text, **step})))
            started = perf_counter()
            state = client.call("next", {"id": f"next {step}", "found": True, **step})
            times["next"].append(perf_counter() - started)


if __name__ == "__main__":
    time_routes()
    with tempfile.TemporaryDirectory() as folder:
        run("init", folder)
        run("batch", "new", "speed", "--study", folder, "--places", str(WORKERS), "--tasks", "1")
        time_server(folder)
        commands = {
            "--help": ["--help"],
            "route": ["route", "--from", "SoHo", "--to", "JFK", "--depart", "08:00"],
            "report --json": ["report", folder, "--json"],
            "report --out": ["report", folder, "--out", str(Path(folder) / "report.html")],
        }
        for label, arguments in commands.items():
            show(f"crowdstage {label}", [seconds(partial(run, *arguments)) for _ in range(3)])
