"""Batches, and the record of the settings that they run under."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from analysis.history import History
from analysis.log import Log, Row, timestamp
from dm.errors import InputError, suggest
from dm.policies import make_policy
from dm.policies.learner import Learner
from simulator.conditions import Condition
from webchat.study import STUDY_FILE, Study, load_study

MAX_PLACES = 1_000_000
MAX_TASKS = 50
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")
_STARTED = "exists (select 1 from workers where workers.batch = batches.name)"


class StudyChanged(InputError):
    """`study.toml` now gives another meaning to a condition that workers have already met."""


class Batches:
    def __init__(self, folder: Path, log: Log) -> None:
        self.folder, self.log = folder, log

    def new(self, name: str, places: int, tasks: int) -> None:
        if not _NAME.fullmatch(name):
            raise InputError(f"The name {name!r} goes into a link. Use up to 60 letters, digits, - and _.")
        if not (1 <= places <= MAX_PLACES and 1 <= tasks <= MAX_TASKS):
            raise InputError(f"--places must be from 1 to {MAX_PLACES}, and --tasks from 1 to {MAX_TASKS}.")
        study = load_study(self.folder)
        with self.log.transaction():
            if self.log.row("select 1 from batches where name = ?", name):
                raise InputError(f"There is already a batch {name!r}. Choose another name.")
            if _is_being_served(self.folder) and self._timetable_hash(study) != self.log.setting("timetable"):
                raise InputError(f"{self.folder / STUDY_FILE}: timetable has changed. Restart the server first.")
            number = self.log.value("select count(*) + 1 from batches")
            batch = {"name": name, "number": number, "places": places, "tasks": tasks, "status": "open"}
            self.log.table("batches").insert(batch | {"settings": study.model_dump_json(), "created_at": timestamp()})
            self.adopt(study)

    def adopt(self, study: Study) -> None:
        """Apply the study file to the batches that nobody has joined. The others keep their settings."""
        log = self.log
        started = log.rows(f"select settings from batches where {_STARTED}")
        in_use = {condition["name"] for batch in started for condition in json.loads(batch["settings"])["conditions"]}
        timetable = self._timetable_hash(study)
        if started and timetable != log.setting("timetable"):
            raise InputError(
                f"{self.folder / STUDY_FILE}: timetable has changed since workers began. "
                "Restore it, or start a new study."
            )
        recorded = log.conditions()
        for name in recorded.keys() - in_use:
            log.execute("delete from policies where condition = ?", [name])
            log.execute("delete from conditions where name = ?", [name])
        for condition in study.conditions:
            if condition.name in in_use:
                self._require_unchanged(condition, recorded[condition.name])
            else:
                self._record(condition)
        in_order = dict.fromkeys([*(condition.name for condition in study.conditions), *log.conditions()])
        for position, name in enumerate(in_order, start=1):
            log.execute("update conditions set position = ? where name = ?", [position, name])
        log.execute(f"update batches set settings = ? where not {_STARTED}", [study.model_dump_json()])
        for key, value in {
            "title": study.title,
            "domain": study.domain,
            "seed": study.seed,
            "timetable": timetable,
        }.items():
            log.set_setting(key, value)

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

    def _timetable_hash(self, study: Study) -> str | None:
        return hashlib.sha256((self.folder / study.timetable).read_bytes()).hexdigest() if study.timetable else None

    def _require(self, name: str) -> None:
        names = [batch["name"] for batch in self.log.rows("select name from batches order by number")]
        if name not in names:
            fix = suggest(name, names) if names else "Make one with `crowdstage batch new`."
            raise InputError(f"There is no batch {name!r}. {fix}")

    def _record(self, condition: Condition) -> None:
        row = condition.model_dump() | {"position": 0, "learn": json.dumps(condition.learn)}
        self.log.table("conditions").insert(row)
        if isinstance(policy := make_policy(condition.policy, self.folder), Learner):
            History(self.log).save(condition.name, 0, policy)

    def _require_unchanged(self, condition: Condition, recorded: Condition) -> None:
        changes = [f"{key} was {old!r}" for key, old in recorded if repr(old) != repr(getattr(condition, key))]
        if not changes and condition.policy.endswith(".npz"):
            saved = History(self.log).learner(condition.name, 0)
            current = Learner.from_bytes((self.folder / condition.policy).read_bytes(), condition.policy)
            changes = [f"{condition.policy} held another policy"] * (saved.to_bytes() != current.to_bytes())
        if changes:
            raise StudyChanged(
                f"{self.folder / STUDY_FILE}: condition {condition.name!r} has already run, and {', '.join(changes)}. "
                "Restore that, or give the changed condition a new name."
            )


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
