"""Doing an experiment's runs, here or on a Dask cluster. Each is saved as it ends, so an experiment can resume."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from analysis.experiments.plans import TrainingRun
from analysis.progress import tracked
from dm.chance import stream
from dm.errors import InputError
from dm.files import write_whole
from dm.pipeline.policies import is_own, make_policy
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.gp import Floats
from dm.pipeline.policies.learner import Learner
from simulator.processes import process_pool
from simulator.runs import Tally, playing
from simulator.simulation import Player

CONNECT_SECONDS = 10
TEST_SEEDS = 10**9  # added to a run's seed, so that it is tested on goals that it has not met


class RunResult(NamedTuple):
    """Each dialogue's success, reward and turns."""

    train: Floats  # (dialogues, 3)
    test: Floats

    def to_npz(self) -> bytes:
        """Give the contents of its file."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, train=self.train, test=self.test)
        return buffer.getvalue()


def perform(run: TrainingRun) -> RunResult:
    """Do one run. It is the same in any process, since all that it draws follows from its seed."""
    policy = make_policy(run.policy, run.folder, **run.settings)
    rate = run.error_rate if run.train_error_rate is None else run.train_error_rate
    trained = []
    with threadpool_limits(1):  # the runs already share out the cores
        for latest, tally in islice(
            playing(policy, run.scenario, rate, run.seed, isinstance(policy, Learner)), run.train
        ):
            policy = latest
            trained.append(tally)
        return RunResult(_table(trained), measure(policy, run))


def measure(policy: Policy, run: TrainingRun) -> Floats:
    """Play a frozen policy through a run's test: each dialogue's success, reward and turns."""
    seed = run.seed + TEST_SEEDS
    if not run.paired:
        frozen = playing(policy, run.scenario, run.error_rate, seed, learns=False)
        return _table(tally for _, tally in islice(frozen, run.test))
    simulation, rng = run.scenario.load(), stream(seed, "tasks")
    setup = simulation.setup(policy, run.error_rate)
    dialogues = (Player(simulation, seed, number).play(simulation.draw_task(rng), setup) for number in range(run.test))
    return _table(Tally.of(dialogue, simulation.metadata) for dialogue in dialogues)


class RunStore:
    """Finished runs, each in a file named after all that its result depends on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._digest, self._version = lru_cache(_digest), version("crowdstage")

    def path(self, run: TrainingRun) -> Path:
        """The file that holds a run's result, once it is done."""
        scenario = run.scenario
        own = [run.folder / f"{run.policy.rpartition(':')[0]}.py"] if is_own(run.policy) else [run.folder / run.policy]
        files = [*own, *filter(None, [scenario.users]), *sorted(Path(scenario.domain).glob("*.*"))]
        inputs = [repr(run), self._version, *(self._digest(file) for file in files if file.is_file())]
        return self.folder / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]}.npz"

    def missing(self, runs: Iterable[TrainingRun]) -> list[TrainingRun]:
        """The runs still to do, longest first, so that no core is left with one at the end."""
        distinct = {path: run for run in runs if not (path := self.path(run)).exists()}
        return sorted(distinct.values(), key=lambda run: -(run.train + run.test))

    def load(self, run: TrainingRun) -> RunResult:
        """Read a finished run."""
        with np.load(self.path(run)) as arrays:
            return RunResult(arrays["train"], arrays["test"])


def perform_all(runs: Sequence[TrainingRun], store: RunStore, processes: int | None, scheduler: str | None) -> None:
    """Do these runs, in a pool of processes or on the Dask `scheduler`, and save each as it ends."""
    with _cluster(scheduler) if scheduler else process_pool(processes) as executor:
        pending = {executor.submit(_perform_to_npz, run): run for run in runs}
        for future in tracked(as_completed(pending), len(runs), "Simulating"):
            write_whole(store.path(pending.pop(future)), future.result())


def _perform_to_npz(run: TrainingRun) -> bytes:
    """Perform a run, and give its file. That is zipped in the pool, since Ctrl-C inside `savez` raises other errors."""
    return perform(run).to_npz()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answered ({error}). Check the address.") from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def _table(tallies: Iterable[Tally]) -> Floats:
    return np.array([(tally.successes, tally.reward, tally.turns) for tally in tallies], float).reshape(-1, 3)


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
