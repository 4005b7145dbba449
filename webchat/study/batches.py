"""Batches: opening them, pausing them, and seeing how far they have got."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from analysis.log.batches import Batch, find_batch, prolific_study, update_batch
from analysis.log.database import Log, Row, timestamp
from analysis.log.locks import is_being_served
from analysis.log.visits import (
    HAS_A_CODE,
    Visit,
    visits_in,
)
from dm.errors import InputError, suggest
from webchat.chat import credentials
from webchat.pay.money import cents
from webchat.platforms.links import check_address, link_to
from webchat.study.design import changed_design
from webchat.study.resources import StudyResources
from webchat.study.settings import apply_study_file, batch_columns, edited_code
from webchat.study.study_file import STUDY_FILE, load_study

MAX_PLACES = 1_000_000
MAX_TASKS = 50
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")


class Terms(NamedTuple):
    """What a batch has besides the study's settings."""

    places: int
    tasks: int
    pilot: bool = False
    at_once: int | None = None
    reward: int | None = None  # in cents, for all of a worker's tasks; by default, from the study's `pay_per_task`
    minutes: int | None = None  # by default, one for each stage and each survey
    id_parameter: str | None = None
    return_url: str | None = None

    def as_batch(self, resources: StudyResources) -> Row:
        study, stages = resources.study, len(resources.metadata.task.stages)
        reward = cents(study.pay_per_task) * self.tasks if self.reward is None else self.reward
        pay = {"reward": reward, "currency": study.currency, "minutes": self.minutes or (stages + 1) * self.tasks}
        return self._asdict() | pay | batch_columns(resources) | {"status": "open", "created_at": timestamp()}


class Batches:
    def __init__(self, folder: Path, log: Log) -> None:
        self.folder, self.log = folder, log

    def new(self, name: str, terms: Terms) -> None:
        if not _NAME.fullmatch(name):
            raise InputError(f"The name {name!r} goes into a link. Use up to 60 letters, digits, - and _.")
        for option, given, most in (("--places", terms.places, MAX_PLACES), ("--tasks", terms.tasks, MAX_TASKS)):
            if not 1 <= given <= most:
                raise InputError(f"{option} is {given:,}. Give a number from 1 to {most:,}.")
        if terms.id_parameter and not _NAME.fullmatch(terms.id_parameter):
            raise InputError(f"--id-parameter is {terms.id_parameter!r}. Give only its name, such as participantId.")
        if terms.return_url:
            check_address("--return-url", terms.return_url)
        resources = StudyResources(self.folder, load_study(self.folder))
        # These load the domain, which is too slow to do with the log locked.
        part, batch = changed_design(self.log, resources.design), terms.as_batch(resources)
        with self.log.transaction():
            if self.log.row("select 1 from batches where name = ?", name):
                raise InputError(f"There is already a batch {name!r}. Choose another name.")
            if part and is_being_served(self.folder):
                raise InputError(f"{self.folder / STUDY_FILE}: {part} has changed. Restart the server first.")
            number = self.log.value("select count(*) + 1 from batches")
            self.log.insert("batches", batch | {"name": name, "number": number})
            edited = edited_code(self.log, resources)
            apply_study_file(self.log, resources)
            if edited and is_being_served(self.folder):  # which has loaded the old version
                raise InputError(f"{edited} has changed. Restart the server first.")

    def get(self, name: str) -> Batch:
        if batch := find_batch(self.log, name):
            return batch
        fix = suggest(name, self.names()) if self.names() else "Make one with `crowdstage batch new`."
        raise InputError(f"There is no batch {name!r}. {fix}")

    def names(self) -> list[str]:
        return [name for (name,) in self.log.execute("select name from batches order by number")]

    def is_on_prolific(self, name: str) -> bool:
        """Whether a batch recruits through Prolific."""
        return prolific_study(self.log, self.get(name)["name"]) is not None

    def are_in_use(self) -> bool:
        """Whether workers are chatting, who would all wait for a long write."""
        return bool(self.log.value("select 1 from visits where status = 'active'")) and is_being_served(self.folder)

    def set_status(self, name: str, status: str) -> None:
        """Only joining is affected: those under way can always finish."""
        self.update(name, status=status)

    def update(self, name: str, **columns: object) -> None:
        with self.log.transaction():
            update_batch(self.log, self.get(name)["name"], **columns)

    def add_places(self, name: str, more: int) -> None:
        with self.log.transaction():
            if (places := self.get(name)["places"] + more) > MAX_PLACES:
                raise InputError(f"A batch has at most {MAX_PLACES:,} places. Add fewer.")
            update_batch(self.log, name, places=places)

    def summary(self) -> list[Row]:
        rows = self.log.rows(
            "select name, batches.status, places, tasks,"
            " count(*) filter (where visits.status = 'active') as working,"
            " count(*) filter (where visits.status = 'done') as done,"
            " count(*) filter (where visits.status = 'expired') as timed_out,"
            " count(*) filter (where visits.status in ('withdrawn', 'returned')) as stopped, pilot"
            " from batches left join visits on visits.batch = name group by name order by number"
        )
        return [row | {"pilot": bool(row["pilot"])} for row in rows]

    def workers(self, name: str) -> list[Row]:
        """Who did how much, unless that has been erased, and the code that each was given."""
        return self.log.rows(
            f"select worker, status, iif({HAS_A_CODE}, code, null) as code,"
            " iif(forgotten_at not null, null, (select count(*) from dialogues"
            " where worker = visits.worker and batch = visits.batch and status = 'finished')) as tasks_finished,"
            " joined_at, finished_at from visits where batch = ? order by joined_at",
            self.get(name)["name"],
        )

    def visit(self, name: str, worker: str) -> Visit:
        for visit in visits_in(self.log, self.get(name)["name"]):
            if visit["worker"] == worker:
                return visit
        raise InputError(f"Batch {name!r} has no worker {worker!r}. See `crowdstage batch workers {name}`.")

    def reissue(self, name: str, worker: str) -> str:
        """A further resume link, for a worker who has lost theirs."""
        with self.log.transaction():
            secret = credentials.issue(self.log, self.visit(name, worker)["id"], "secret")
        return f"{link_to(self.log, name)}?{urlencode({'worker': worker})}#resume={secret}"


@contextmanager
def open_batches(folder: Path) -> Iterator[Batches]:
    if not (folder / STUDY_FILE).is_file():
        raise InputError(f"{folder} has no {STUDY_FILE}. Give --study DIR, or start one with `crowdstage init DIR`.")
    with Log.for_writing(folder) as log:
        yield Batches(folder, log)
