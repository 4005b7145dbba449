"""A rehearsal: simulated workers type their way through a real server.

It runs on a log of its own, which is then stored whole inside the study's. So no query can mix it with people's
results, its learners are copies, and it does not fix the settings as a worker's visit does.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from analysis.log.conditions import set_lesson_limit
from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from analysis.log.messages import delete_messages
from analysis.log.runs import Run, keep_run
from analysis.progress import tracked
from dm.chance import stream
from dm.errors import InputError, require_choice
from simulator.tasks.sources import task_source
from simulator.users import USERS
from simulator.users.base import MakeUser
from webchat.chat.rate_limit import RateLimit
from webchat.loop.threads import on_own_thread
from webchat.rehearsal.worker import SimulatedWorker
from webchat.server.app import create_app
from webchat.server.running import listening
from webchat.study.batches import Batches, Terms
from webchat.study.resources import StudyResources
from webchat.study.study_file import STUDY_FILE, load_study

BATCH = "rehearsal"
MAX_DIALOGUES = 5000  # its log is stored as one value, and SQLite takes up to 1 GB
MAX_BESIDE_WORKERS = 300  # storing more would hold up their chats


class _NoLimit(RateLimit):
    """Simulated workers take no time to type, and would spend most of a rehearsal waiting."""

    def spend(self, worker: str) -> None:
        pass


def rehearse(
    folder: Path, workers: int, tasks: int = 3, seed: int = 1, users: Path | None = None, user: str = ""
) -> None:
    """Have simulated workers do a study on a real server, and store the result in place of its last rehearsal.

    Args:
        folder: The study's folder.
        workers: How many simulated workers take part, one after another.
        tasks: How many tasks each does.
        seed: The seed of their choices.
        users: A metadata file with the simulated user's settings, in place of the study's.
        user: The kind of simulated user; by default, the domain's usual one.

    Example:
        rehearse(Path("my-study"), workers=20)
    """
    if workers * tasks > MAX_DIALOGUES:
        raise InputError(f"A rehearsal has at most {MAX_DIALOGUES:,} dialogues. Lower --workers or --tasks.")
    resources = StudyResources(folder, load_study(folder))
    require_choice("The simulated user", user := user or resources.tasks.default_user, USERS)
    make_user: MakeUser = resolve_name(USERS[user])
    metadata = (
        task_source(resources.domain, users, resources.study.stages, folder / STUDY_FILE).metadata
        if users
        else resources.metadata
    )
    with tempfile.TemporaryDirectory() as scratch, Log.for_writing(folder) as live:
        if workers * tasks > MAX_BESIDE_WORKERS and Batches(folder, live).are_in_use():
            raise InputError(f"Workers are chatting. Rehearse at most {MAX_BESIDE_WORKERS:,} dialogues, or wait.")
        with Log.for_writing(Path(scratch)) as log:
            log.set_setting("simulated", True)
            with on_own_thread(_serving(resources, Path(scratch))) as url:
                Batches(folder, log).new(BATCH, Terms(workers, tasks))
                _copy_learners(live, log)
                for number in tracked(range(1, workers + 1), workers, "Rehearsing"):
                    person = make_user(resources.domain, metadata, rng := stream(seed, "stand-in", number))
                    SimulatedWorker(f"simulated-{number}", person, rng, log).work(url, BATCH)
            delete_messages(log)  # they only guard against retries
            log.copy_to(Path(scratch) / "whole.db")
        keep_run(live, Run(user), (Path(scratch) / "whole.db").read_bytes())


@contextmanager
def _serving(resources: StudyResources, scratch: Path) -> Iterator[str]:
    """Serve the study from the log in `scratch`, and yield the server's address."""
    with Log.for_writing(scratch) as log:
        log.execute("pragma synchronous = off")
        app = create_app(resources, log)
        app.config["SOCKETS"].limit = _NoLimit()
        with listening(app, "127.0.0.1", 0) as server:
            yield server.url


def _copy_learners(live: Log, log: Log) -> None:
    """A condition that people have already met starts from where it stands."""
    history, conditions = LearnerHistory(live), log.conditions()
    for name, condition in live.conditions().items():
        if conditions.get(name) == condition and history.has_run(name):
            version, copy = history.latest_version(name), LearnerHistory(log)
            copy.discard(name)
            copy.begin(name, history.current_policy(condition))
            if not isinstance(condition.learn, bool):
                set_lesson_limit(log, name, max(condition.learn - version, 0))
