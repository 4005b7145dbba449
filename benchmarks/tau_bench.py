"""Do we score tau-bench's recorded episodes as it did, and at what cost beside its own harness?

    python -m benchmarks.tau_bench CHECKOUT [--workers 200] [--delay 2] [--seconds 30]

CHECKOUT is a copy of sierra-research/tau-bench, which must also be installed. Its 200 GPT-4o airline episodes go
through a real server, to a stand-in that repeats the agent's messages. Everything stays on loopback. It needs Linux.
"""

import asyncio
import gc
import json
import time
import tracemalloc
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click
import numpy as np

from analysis.log.database import Log
from analysis.log.erasure import size_of
from analysis.log.records import load_dialogue
from benchmarks.crowd import Crowd, Json, ScriptedWorker
from benchmarks.load import PAUSE, at_work, served
from benchmarks.slow_bot import BotServer
from dm.domains.tools.logged import from_tool_snapshot
from webchat.chat.contexts import ChatContexts
from webchat.chat.protocol import Join
from webchat.study.batches import Batches, Terms
from webchat.study.resources import StudyResources
from webchat.study.study_file import load_study

ADAPTER = Path(__file__).parents[1] / "examples" / "tau_bench_domain"
STUDY = """
domain = "{adapter}:airline"

[[conditions]]
name = "recorded"
policy = "openai"
url = "http://127.0.0.1:{port}/{delay}/v1"
model = "gpt-4o"
"""
SAMPLE = 20  # episodes, for the costs


class Episode(NamedTuple):
    """A recorded episode, as turns: what the user typed, and the agent's messages in answer."""

    number: int
    recorded: Json
    turns: list[tuple[str, list[Json]]]

    def texts(self) -> Iterator[str]:
        """The user's messages. The episode's number leads each, for the stand-in."""
        return (f"{self.number} {text}" for text, _ in self.turns)


EPISODES: list[Episode] = []


def read_episodes(checkout: Path) -> Iterator[Episode]:
    recorded = json.loads((checkout / "historical_trajectories" / "gpt-4o-airline.json").read_bytes())
    for number, episode in enumerate(recorded):
        turns: list[tuple[str, list[Json]]] = []
        for message in episode["traj"]:
            if message["role"] == "user":
                turns.append((message["content"], []))
            elif message["role"] == "assistant":
                turns[-1][1].append(message)
        if turns[-1][1] and turns[-1][1][-1].get("tool_calls"):  # it was handed to a human, or ran out of steps
            turns[-1][1].append({"content": "Goodbye."})
        yield Episode(number, episode, [turn for turn in turns if turn[1]])


class RecordedAgent(BaseHTTPRequestHandler):
    """Answers with the agent's next message. A turn's rounds share the delay that the address gives."""

    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        users = [at for at, message in enumerate(messages) if message["role"] == "user"]
        _, answers = EPISODES[int(messages[users[0]]["content"].split()[0])].turns[len(users) - 1]
        time.sleep(float(self.path.split("/")[1]) / len(answers))
        answer = answers[sum(message["role"] == "tool" for message in messages[users[-1] :])]
        body = json.dumps({"choices": [{"message": answer}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


class QuietServer(BotServer):
    def handle_error(self, *_: object) -> None:
        """A server that stops drops its connections. Any other error shows as a failed turn."""


class RecordedUsers(Crowd):
    """Workers who each type the next recorded episode of the task on their card."""

    def __init__(self, port: int, pause: float) -> None:
        super().__init__(port, pause)
        self.by_scenario: dict[str, deque[Episode]] = defaultdict(deque)
        tasks = resolve_name("tau_bench.envs.airline.tasks_test:TASKS")  # some were reworded after the recording
        for episode in EPISODES:
            self.by_scenario[tasks[episode.recorded["task_id"]].instruction.strip()].append(episode)

    def newcomer(self) -> ScriptedWorker:
        return RecordedUser(self, next(self._numbers))


class RecordedUser(ScriptedWorker):
    crowd: RecordedUsers

    def _script(self, card: Json) -> Iterator[str]:
        (episodes := self.crowd.by_scenario[card["scenario"]]).rotate(-1)
        return episodes[-1].texts()


def compare_verdicts(study: str) -> None:
    async def play(crowd: Crowd) -> None:
        for _ in EPISODES:
            await crowd.newcomer().take_part()

    with served(study, places=len(EPISODES), tasks=1) as server:
        with Log.for_reading(server.folder) as log:
            before = size_of(log)
        asyncio.run(play(RecordedUsers(server.port, 0)))
        with Log.for_reading(server.folder) as log:
            grown, faults = size_of(log) - before, log.value("select count(fault) from turns")
            verdicts = log.execute(
                "select cast(text as integer), value, evidence from scores join turns using (dialogue)"
                " where name = 'success' and number = 1"
            ).fetchall()
    assert sorted(number for number, *_ in verdicts) == list(range(len(EPISODES)))
    scored = [
        (EPISODES[at].recorded, *ours) for at, *ours in verdicts if EPISODES[at].recorded["info"].get("reward_info")
    ]
    differing = [(theirs, evidence) for theirs, value, evidence in scored if value != theirs["reward"]]
    print(f"The same verdict in {len(scored) - len(differing)} of {len(scored)} episodes, with {faults} failed turns")
    for theirs, evidence in differing:
        print(f"    task {theirs['task_id']}, trial {theirs['trial']}: reward {theirs['reward']}. We say: {evidence}")
    print(f"The log began at {before / 1e6:.1f} MB, and grew by {grown / len(EPISODES) / 1000:.1f} kB an episode")


def their_costs() -> dict[str, list[float]]:
    env = resolve_name("tau_bench.envs:get_env")("airline", "human", "", "test", task_index=0)
    env.user.reset = lambda instruction: ""  # or it would wait for the keyboard
    costs = defaultdict(list)
    for number in range(SAMPLE):
        costs["start, ms"].append(_cpu_ms(env.reset, number))
        costs["score, ms"].append(_cpu_ms(env.calculate_reward))
    costs["open, MB"].append(_megabytes(env.data_load_func))
    return costs


def our_costs(folder: Path, study: str) -> dict[str, list[float]]:
    """Time the server's own handlers of `join` and `next`, commits and all."""
    (folder / "study.toml").write_text(study, encoding="utf-8")
    costs = defaultdict(list)
    with Log.for_writing(folder) as log:
        Batches(folder, log).new("main", Terms(SAMPLE, 1))
        chat = ChatContexts(log, StudyResources(folder, load_study(folder))).live
        domain = from_tool_snapshot(log.setting("sketch"))
        for visit, episode in enumerate(EPISODES[:SAMPLE], start=1):
            joining = Join(worker=f"w{visit}", secret="secret", consent=True)
            costs["start, ms"].append(_cpu_ms(chat.admission.join, "main", joining))
            for at, text in enumerate(episode.texts()):
                chat.handler.say(visit, {"id": at, "task": 1, "stage": 1, "text": text})

            def held_in_a_turn(dialogue: int = visit) -> object:
                return (record := load_dialogue(log, dialogue)), domain.database_after(record.turns)

            costs["open, MB"].append(_megabytes(held_in_a_turn))
            ending = {"id": "end", "task": 1, "stage": 1, "found": True}
            costs["score, ms"].append(_cpu_ms(chat.handler.next, visit, ending))
    return costs


def measure_load(study: str, workers: int, delay: float, seconds: float) -> None:
    async def measure(crowd: Crowd) -> None:
        async with at_work(crowd, workers):
            crowd.timings.clear()
            cpu = sum(server.process.cpu_times()[:2])
            await asyncio.sleep(seconds)
            cpu = sum(server.process.cpu_times()[:2]) - cpu
        added = [1000 * (timing.seconds - delay) for timing in crowd.timings if timing.event == "say"]
        median, p95 = np.quantile(added, [0.5, 0.95])
        print(f"{workers} workers, {len(added):,} turns: we add {median:.0f} ms at the median and {p95:.0f} ms at p95,")
        print(f"    for {1000 * cpu / len(added):.1f} ms of the server's CPU a turn, with {len(crowd.errors)} errors")

    with served(study, places=100_000, tasks=1) as server:
        asyncio.run(measure(RecordedUsers(server.port, PAUSE)))
        with Log.for_reading(server.folder) as log:
            if fault := log.value("select fault from turns where fault not null"):  # it would be timed as a reply
                raise RuntimeError(fault)


def _cpu_ms(work: Callable[..., Any], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - started)


def _megabytes(make: Callable[[], object]) -> float:
    tracemalloc.start()
    kept = make()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del kept
    return size / 1e6


@click.command(help=__doc__)
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["verdicts", "costs", "load"]))
@click.option("--workers", type=click.IntRange(10, 2000), default=200)
@click.option("--delay", type=click.FloatRange(0.1, 25), default=2)
@click.option("--seconds", type=click.FloatRange(10, 600), default=30)
def main(checkout: Path, only: str | None, workers: int, delay: float, seconds: float) -> None:
    EPISODES.extend(read_episodes(checkout))
    gc.freeze()  # or our own pauses would count as the server's
    listener = QuietServer(("127.0.0.1", 0), RecordedAgent)
    (agent := get_context("fork").Process(target=listener.serve_forever, daemon=True)).start()
    at_once, slow = (STUDY.format(adapter=ADAPTER, port=listener.server_port, delay=one) for one in (0, delay))
    if only in (None, "verdicts"):
        compare_verdicts(at_once)
    if only in (None, "costs"):
        with TemporaryDirectory() as scratch:
            theirs, ours = their_costs(), our_costs(Path(scratch), at_once)
        for name, values in ours.items():
            mine = f"{np.median(values):.2f}, and at most {max(values):.2f}"
            print(f"{name:10} tau-bench {np.median(theirs[name]):7.1f}   ours {mine}")
    if only in (None, "load"):
        measure_load(slow, workers, delay, seconds)
    agent.terminate()


if __name__ == "__main__":
    main()
