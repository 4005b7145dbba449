"""Time the transit domain: python -m benchmarks.speed [FEED.zip ...]

Routes, tasks and turns are in CPU time, each met for the first time, so no cache of answers helps. Commands are in
wall time, start-up included. With feeds, their import is timed too. It needs POSIX, for a process's memory.
"""

import gc
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import perf_counter, thread_time

import numpy as np

from benchmarks import COMMAND
from dm import load_city
from dm.chance import pick, stream
from dm.domains.transit.city import City
from dm.domains.transit.geography import Place
from simulator.metadata.loading import load_metadata
from simulator.tasks.goals import Goals

TURN = b'{"text": "from union square to the bronx zoo by 5"}\n'


def show(name: str, actions: Iterable[Callable[[], object]], clock: Callable[[], float] = thread_time) -> None:
    times = []
    for action in actions:
        started = clock()
        action()
        times.append(1000 * (clock() - started))
    median, p95, p99 = np.percentile(times, [50, 95, 99])
    print(
        f"{name:30} mean {np.mean(times):8.2f}  median {median:8.2f}  p95 {p95:8.2f}  p99 {p99:8.2f} ms  n={len(times)}"
    )


def peak_megabytes(who: int) -> int:
    return resource.getrusage(who).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)


def routes(city: City, places: list[Place]) -> Iterable[Callable[[], object]]:
    """Any time of the week, both directions, and a vehicle in half."""
    rng = stream(1, "speed")
    for number in range(1000):
        ends, when = (pick(rng, places), pick(rng, places)), datetime(2026, 10, 19) + timedelta(weeks=rng.random())
        vehicle = pick(rng, [None, None, "bus", "subway"])
        yield partial(city.planner.router.route, *ends, when, arrive_by=number % 2 == 1, vehicle=vehicle)


def time_the_city() -> None:
    show("load New York", [load_city])
    city = load_city()
    show("warm up", [city.warm_up])
    print(f"Peak memory so far: {peak_megabytes(resource.RUSAGE_SELF)} MB")
    gc.freeze()  # as the server does
    cards = [Place(*place) for place in city.card_places.items()]
    show("route, two card places", routes(city, cards))
    show("the same routes again", routes(city, cards))
    show("route, any two stops", routes(city, [Place("stop", tuple(at)) for at in city.timetable.stop_point.tolist()]))
    goals = Goals(city, load_metadata(city))
    show("draw a staged task", (partial(goals.staged_task, stream(seed, "speed")) for seed in range(500)))


def command(*arguments: str, given: bytes = b"") -> Callable[[], object]:
    return partial(subprocess.run, [*COMMAND, *arguments], input=given, check=True, capture_output=True)


if __name__ == "__main__":
    if feeds := sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            importing = command("timetable", "import", *feeds, "--out", str(Path(folder) / "city.npz"))
            show("crowdstage timetable import", [importing], perf_counter)
        print(f"Its peak memory: {peak_megabytes(resource.RUSAGE_CHILDREN)} MB")
    time_the_city()
    show("crowdstage route", [command("route", "--from", "SoHo", "--to", "JFK", "--depart", "08:00")] * 3, perf_counter)
    show("crowdstage parse, 1 turn", [command("parse", given=TURN)] * 3, perf_counter)
