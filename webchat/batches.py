"""Batches: opening them, pausing them, and seeing how far they have got."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from analysis.log import Log, Row, timestamp
from dm.errors import InputError, suggest
from webchat.materials import Materials
from webchat.settings import adopt, redesigned
from webchat.study import STUDY_FILE, load_study

MAX_PLACES = 1_000_000
MAX_TASKS = 50
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")


class Batches:
    def __init__(self, folder: Path, log: Log) -> None:
        self.folder, self.log = folder, log

    def new(self, name: str, places: int, tasks: int) -> None:
        if not _NAME.fullmatch(name):
            raise InputError(f"The name {name!r} goes into a link. Use up to 60 letters, digits, - and _.")
        if not (1 <= places <= MAX_PLACES and 1 <= tasks <= MAX_TASKS):
            raise InputError(f"--places must be from 1 to {MAX_PLACES}, and --tasks from 1 to {MAX_TASKS}.")
        study = load_study(self.folder)
        materials = Materials(self.folder, study)
        part = redesigned(self.log, materials)  # this loads the domain, which is too slow to do with the log locked
        with self.log.transaction():
            if self.log.row("select 1 from batches where name = ?", name):
                raise InputError(f"There is already a batch {name!r}. Choose another name.")
            if part and _is_being_served(self.folder):
                raise InputError(f"{self.folder / STUDY_FILE}: {part} has changed. Restart the server first.")
            number = self.log.value("select count(*) + 1 from batches")
            batch = {"name": name, "number": number, "places": places, "tasks": tasks, "status": "open"}
            self.log.table("batches").insert(batch | {"settings": study.model_dump_json(), "created_at": timestamp()})
            adopt(self.log, materials)

    def set_status(self, name: str, status: str) -> None:
        """Only joining is affected: those under way can always finish."""
        with self.log.transaction():
            self._require(name)
            self.log.table("batches").update(name, {"status": status})

    def summary(self) -> list[Row]:
        return self.log.rows(
            "select name, batches.status, places, tasks,"
            " count(*) filter (where workers.status = 'active') as working,"
            " count(*) filter (where workers.status = 'done') as done,"
            " count(*) filter (where workers.status = 'expired') as timed_out"
            " from batches left join workers on workers.batch = name group by name order by number"
        )

    def workers(self, name: str) -> list[Row]:
        """Who did how much, and the code that each was given: what paying them needs."""
        self._require(name)
        return self.log.rows(
            "select id as worker, status, iif(status in ('done', 'expired'), code, null) as code,"
            " (select count(*) from dialogues where worker = workers.id and status = 'finished') as tasks_finished,"
            " joined_at, finished_at from workers where batch = ? order by joined_at",
            name,
        )

    def _require(self, name: str) -> None:
        names = [batch["name"] for batch in self.log.rows("select name from batches order by number")]
        if name not in names:
            fix = suggest(name, names) if names else "Make one with `crowdstage batch new`."
            raise InputError(f"There is no batch {name!r}. {fix}")


def serving_lock(folder: Path) -> BaseFileLock:
    return FileLock(folder / ".serving", timeout=0)


def _is_being_served(folder: Path) -> bool:
    try:
        with serving_lock(folder):
            return False
    except Timeout:
        return True


@contextmanager
def open_batches(folder: Path) -> Iterator[Batches]:
    if not (folder / STUDY_FILE).is_file():
        raise InputError(f"{folder} has no {STUDY_FILE}. Give --study DIR, or start one with `crowdstage init DIR`.")
    with Log.for_writing(folder) as log:
        yield Batches(folder, log)
