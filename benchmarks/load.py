"""How many workers does one server hold, and how fast does it answer them?

    python -m benchmarks.load steady      # 1,000 workers, who each type every 5 s
    python -m benchmarks.load watched     # the same, with the monitor open and one report after another
    python -m benchmarks.load saturation  # 100 workers who never pause
    python -m benchmarks.load endurance   # the same for 20,000 dialogues, and then `watched` on that log
    python -m benchmarks.load joins       # 500 people arrive within 10 s

Each runs `crowdstage serve` on New York with a learning `gpsarsa` at 15% errors, beside `tuned`. Every worker does
three tasks and is then replaced. Everything stays on loopback. It needs Linux.
"""

import asyncio
import gc
import re
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any, NamedTuple

import click
import numpy as np
import psutil
import requests
import socketio  # type: ignore[import-untyped]

from analysis.log.database import Log
from benchmarks import COMMAND
from benchmarks.crowd import Crowd

STUDY = """
[[conditions]]
name = "baseline"
policy = "tuned"
error_rate = 0.15

[[conditions]]
name = "learner"
policy = "gpsarsa"
learn = true
error_rate = 0.15
"""
PAUSE = 5
EAGER_WORKERS = 100
ARRIVALS_A_SECOND = 50


class Served(NamedTuple):
    folder: Path
    process: psutil.Process
    port: int
    admin: str


@contextmanager
def served(study: str, places: int, tasks: int) -> Iterator[Served]:
    """`crowdstage serve` on a new study, with a batch called `main`."""
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "study.toml").write_text(study, encoding="utf-8")
        batch = ["batch", "new", "main", "--study", scratch, "--places", str(places), "--tasks", str(tasks)]
        subprocess.run([*COMMAND, *batch], check=True, capture_output=True)
        with serving(Path(scratch)) as server:
            yield server


@contextmanager
def serving(folder: Path, command: str = "serve") -> Iterator[Served]:
    with subprocess.Popen([*COMMAND, command, folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as run:
        try:
            links = (re.match(r"Researcher: (http://127.0.0.1:(\d+)\S+)", line) for line in run.stdout or ())
            admin, port = next(filter(None, links)).groups()
            yield Served(folder, psutil.Process(run.pid), int(port), admin)
        finally:
            run.terminate()


@asynccontextmanager
async def at_work(crowd: Crowd, workers: int) -> AsyncIterator[None]:
    """It is entered once they have all arrived."""
    async with asyncio.TaskGroup() as group:
        places = [group.create_task(crowd.keep_a_place_filled(n / ARRIVALS_A_SECOND)) for n in range(workers)]
        await asyncio.sleep(workers / ARRIVALS_A_SECOND + crowd.pause)
        yield
        for place in places:
            place.cancel()


async def measure(label: str, server: Served, crowd: Crowd, is_over: Callable[[float], bool]) -> None:
    """One line of results. `is_over` is given the seconds so far."""
    started, cpu, megabytes = monotonic(), _cpu_seconds(server), 0
    crowd.timings.clear()
    crowd.turns.clear()
    while not is_over(monotonic() - started):
        await asyncio.sleep(1)
        megabytes = max(megabytes, await asyncio.to_thread(_megabytes, server))
    seconds, cpu = monotonic() - started, _cpu_seconds(server) - cpu
    times = {event: [one.seconds for one in crowd.timings if one.event == event] for event in ("say", "join")}
    times["other"] = [one.seconds for one in crowd.timings if one.event not in times]
    routed = sum("•" in reply for _, _, reply in crowd.turns) / max(len(crowd.turns), 1)
    print(
        f"{label}: {len(times['say']) / seconds:,.0f} turns/s ({routed:.0%} offer a route), "
        f"{len(times['other']) / seconds:,.0f} other messages/s, {cpu / seconds:.1f} cores, "
        f"{1000 * cpu / max(len(times['say']), 1):.2f} ms of CPU a turn, {megabytes} MB, "
        f"{len(crowd.errors) + crowd.breaks} errors"
    )
    for event, values in times.items():
        if values:
            print(f"    {event:6}{spread(values)}")


def spread(seconds: list[float]) -> str:
    median, p99, longest = 1000 * np.quantile(seconds, [0.5, 0.99, 1])
    return f"{len(seconds):8,}   median {median:6.1f} ms   p99 {p99:6.1f} ms   longest {longest:5.0f} ms"


def _in_all(server: Served, figure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in (server.process, *server.process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += figure(process)
    return total


def _cpu_seconds(server: Served) -> float:
    return _in_all(server, lambda process: sum(process.cpu_times()[:4]))


def _megabytes(server: Served) -> int:
    """Resident in the server and all its processes, with a page that they share counted once."""
    return round(_in_all(server, lambda process: process.memory_full_info().pss) / 10**6)


def _watch(server: Served, stop: Event) -> None:
    """A researcher with the monitor open, who asks for one report after another."""
    browser, url, updates, reports = requests.Session(), server.admin.partition("/admin")[0], [], []
    browser.trust_env = False
    browser.get(server.admin, timeout=600).raise_for_status()
    monitor = socketio.Client(http_session=browser, handle_sigint=False)
    monitor.on("panels", lambda _: updates.append(monotonic()), namespace="/admin")
    monitor.connect(url, namespaces=["/admin"], transports=["websocket"])
    while not stop.is_set():
        (report := browser.get(f"{url}/admin/report", timeout=600)).raise_for_status()
        reports.append(report.elapsed.total_seconds())
    monitor.disconnect()
    print(f"    {len(updates)} updates of the monitor, and {len(reports)} reports of {np.mean(reports):.1f} s each")


async def steady(server: Served, crowd: Crowd, workers: int, seconds: int) -> None:
    crowd.pause = PAUSE
    async with at_work(crowd, workers):
        await measure(f"{workers:,} workers", server, crowd, lambda so_far: so_far > seconds)


async def watched(server: Served, crowd: Crowd, workers: int, seconds: int) -> None:
    crowd.pause, stop = PAUSE, Event()
    async with at_work(crowd, workers):
        watcher = asyncio.create_task(asyncio.to_thread(_watch, server, stop))
        await measure(f"{workers:,} workers, watched", server, crowd, lambda so_far: so_far > seconds)
        stop.set()
    await watcher


async def saturation(server: Served, crowd: Crowd, _workers: int, seconds: int) -> None:
    async with at_work(crowd, EAGER_WORKERS):
        await measure("Saturated", server, crowd, lambda so_far: so_far > seconds)


async def endurance(server: Served, crowd: Crowd, workers: int, seconds: int) -> None:
    async with at_work(crowd, EAGER_WORKERS):
        for until in range(2000, 20_001, 2000):
            await measure(f"Up to {until:,} dialogues", server, crowd, lambda _, n=until: crowd.dialogues >= n)  # type: ignore[misc]
    await steady(server, crowd, workers, seconds)
    await watched(server, crowd, workers, seconds)


async def joins(server: Served, crowd: Crowd, _workers: int, _seconds: int) -> None:
    crowd.pause = PAUSE
    async with asyncio.TaskGroup() as group:
        places = [group.create_task(crowd.keep_a_place_filled(10 * n / 500)) for n in range(500)]
        await measure("500 arrivals", server, crowd, lambda _: sum(t.event == "join" for t in crowd.timings) >= 500)
        for place in places:
            place.cancel()


RUNS: dict[str, Callable[[Served, Crowd, int, int], Coroutine[Any, Any, None]]] = {
    run.__name__: run for run in (steady, watched, saturation, endurance, joins)
}


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(RUNS)))
@click.option("--workers", type=click.IntRange(1, 4000), default=1000)
@click.option("--seconds", type=click.IntRange(1, 600), default=60)
def main(name: str, workers: int, seconds: int) -> None:
    gc.disable()  # or our own pauses would count as the server's
    with served(STUDY, places=100_000, tasks=3) as server:
        asyncio.run(RUNS[name](server, Crowd(server.port), workers, seconds))
        with Log.for_reading(server.folder) as log:
            turns, faults = log.execute("select count(*), count(fault) from turns").fetchone()
            lessons = log.value("select count(*) from lessons")
            size = log.value("pragma page_count") * log.value("pragma page_size")
            each = size / 1000 / log.value("select count(*) from dialogues")
        print(f"The log has {turns:,} turns, {faults} faults and {lessons:,} lessons, in {each:.1f} kB a dialogue.")


if __name__ == "__main__":
    main()
