"""Batches: opening them, pausing them, and seeing how far they have got."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from analysis.log import credentials
from analysis.log.batches import (
    Batch,
    add_batch,
    all_batches,
    find_batch,
    next_task_seed,
    prolific_study,
    update_batch,
    visit_counts,
)
from analysis.log.database import Log, Row, timestamp
from analysis.log.locks import is_being_served
from analysis.log.visits import (
    Visit,
    erased_summary,
    is_anyone_working,
    visits_in,
    visits_of,
)
from analysis.log.work import tasks_finished_in
from dm.errors import InputError, command_line, suggest
from webchat.pay.budget import budget_of
from webchat.pay.money import cents, shown
from webchat.platforms.links import check_address, link_to
from webchat.study.design import changed_design
from webchat.study.resources import StudyResources
from webchat.study.settings import apply_study_file, batch_columns, edited_code
from webchat.study.study_file import STUDY_FILE, load_study

MAX_PLACES = 1_000_000
MAX_TASKS = 50
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}")


class Terms(NamedTuple):
    """What a batch offers its workers, besides the study's settings.

    Args:
        places: How many workers are to finish.
        tasks: How many tasks each does.
        pilot: Whether it is left out of learning and of the report.
        at_once: The most who may work at the same time.
        reward: Cents for all of a worker's tasks. By default, from the study's `pay_per_task`.
        minutes: How long those take. By default, one for each stage and each survey, and more for a scenario.
        id_parameter: The link's parameter that holds the worker's ID.
        return_url: Where finishers go.
        budget: The most, in cents, that workers can earn. By default, the rewards and a quarter more.
        stop_early: Whether the server closes it once its always-valid comparisons are decided.

    Example:
        batches.new("main", Terms(places=20, tasks=3, reward=240))
    """

    places: int
    tasks: int
    pilot: bool = False
    at_once: int | None = None
    reward: int | None = None
    minutes: int | None = None
    id_parameter: str | None = None
    return_url: str | None = None
    budget: int | None = None
    stop_early: bool = False

    def as_batch(self, resources: StudyResources) -> Row:
        """The columns of a batch on these terms, apart from its name and number."""
        study, minutes = resources.study, resources.tasks.minutes
        reward = cents(study.pay_per_task) * self.tasks if self.reward is None else self.reward
        pay = {"reward": reward, "currency": study.currency, "minutes": self.minutes or minutes * self.tasks}
        return self._asdict() | pay | batch_columns(resources) | {"status": "open", "created_at": timestamp()}


class Batches:
    """A study's batches. `open_batches` is the usual way to get one.

    Args:
        folder: The study's folder.
        log: Its log.

    Example:
        Batches(folder, log).add_places("main", 4)
    """

    def __init__(self, folder: Path, log: Log) -> None:
        self.folder, self.log = folder, log

    def new(self, name: str, terms: Terms, resources: StudyResources | None = None) -> None:
        """Open a batch, under the study file as it is now, or as `resources` has already loaded it."""
        if not _NAME.fullmatch(name):
            raise InputError(f"The name {name!r} goes into a link. Use up to 60 letters, digits, - and _.")
        for option, given, most in (("--places", terms.places, MAX_PLACES), ("--tasks", terms.tasks, MAX_TASKS)):
            if not 1 <= given <= most:
                raise InputError(f"{option} is {given:,}. Give a number from 1 to {most:,}.")
        if terms.id_parameter and not _NAME.fullmatch(terms.id_parameter):
            raise InputError(f"--id-parameter is {terms.id_parameter!r}. Give only its name, such as participantId.")
        if terms.return_url:
            check_address("--return-url", terms.return_url)
        resources = resources or StudyResources.for_log(self.folder, load_study(self.folder), self.log)
        if terms.stop_early and (terms.pilot or len(resources.study.conditions) < 2):
            raise InputError("A pilot, or a study of one condition, has nothing to decide. Leave out --stop-early.")
        # These load the domain, which is too slow to do with the log locked.
        part, batch = changed_design(self.log, resources.design), terms.as_batch(resources)
        if terms.budget is not None:
            _require_budget(terms.budget, batch["reward"], "one worker's reward", batch["currency"])
        with self.log.transaction():
            if find_batch(self.log, name):
                raise InputError(f"There is already a batch {name!r}. Choose another name.")
            if part and is_being_served(self.folder):
                raise InputError(f"{self.folder / STUDY_FILE}: {part} has changed. Restart the server first.")
            own = {"name": name, "number": len(self.names()) + 1, "task_seed": next_task_seed(self.log, terms.pilot)}
            add_batch(self.log, batch | own)
            edited = edited_code(self.log, resources)
            apply_study_file(self.log, resources)
            if edited and is_being_served(self.folder):  # which has loaded the old version
                raise InputError(f"{edited} has changed. Restart the server first.")

    def get(self, name: str) -> Batch:
        """The batch with this name. An unknown name is an error."""
        if batch := find_batch(self.log, name):
            return batch
        fix = suggest(name, self.names()) if self.names() else "Make one with `crowdstage batch new`."
        raise InputError(f"There is no batch {name!r}. {fix}")

    def command(self, *words: object) -> str:
        """Write a `crowdstage batch` command on this study, for a message."""
        return command_line("batch", *words, "--study", self.folder)

    def names(self) -> list[str]:
        """The batches' names, the oldest first."""
        return [batch["name"] for batch in all_batches(self.log)]

    def is_on_prolific(self, name: str) -> bool:
        """Whether a batch recruits through Prolific."""
        return prolific_study(self.log, self.get(name)["name"]) is not None

    def are_in_use(self) -> bool:
        """Whether workers are chatting, who would all wait for a long write."""
        return is_anyone_working(self.log) and is_being_served(self.folder)

    def set_status(self, name: str, status: str) -> None:
        """Open, pause or close a batch here. Those under way can always finish."""
        self.update(name, status=status)

    def update(self, name: str, **columns: object) -> None:
        """Set some of a batch's columns."""
        with self.log.transaction():
            update_batch(self.log, self.get(name)["name"], **columns)

    def add_places(self, name: str, more: int) -> None:
        """Give a batch more places. A default budget grows with them."""
        with self.log.transaction():
            if (places := self.get(name)["places"] + more) > MAX_PLACES:
                raise InputError(f"A batch has at most {MAX_PLACES:,} places. Add fewer.")
            update_batch(self.log, name, places=places)

    def set_budget(self, name: str, total: int) -> None:
        """State a batch's budget, which then stays as it is when places are added."""
        with self.log.transaction():
            budget = budget_of(self.log, batch := self.get(name))
            promised = budget.earned + budget.reserved
            _require_budget(total, promised, "workers have earned or been promised", batch["currency"])
            update_batch(self.log, name, budget=total)

    def summary(self) -> list[Row]:
        """How far each batch has got, and where its budget stands, as `batch list --json` prints it."""
        return [
            {"name": batch["name"], "status": batch["status"], "places": batch["places"], "tasks": batch["tasks"]}
            | visit_counts(self.log, batch["name"])._asdict()
            | {"pilot": bool(batch["pilot"]), "currency": batch["currency"], "budget": budget.total}
            | {"budget_left": budget.left, "out_of_budget": budget.has_stopped_recruiting}
            | {"warning": budget.warning(self.folder)}
            for batch in all_batches(self.log)
            for budget in [budget_of(self.log, batch)]
        ]

    def workers(self, name: str) -> list[Row]:
        """How much each of a batch's workers did, and the code that each was given."""
        finished = tasks_finished_in(self.log, self.get(name)["name"])

        def tasks_finished(visit: Visit) -> int | None:
            if summary := erased_summary(visit):
                return summary["tasks_finished"]
            return None if visit["forgotten_at"] else finished.get(visit["worker"], 0)

        return [
            {
                "worker": visit["worker"],
                "status": visit["status"],
                "code": None if visit["status"] in ("active", "released") else visit["code"],
                "tasks_finished": tasks_finished(visit),
                "joined_at": visit["joined_at"],
                "finished_at": visit["finished_at"],
            }
            for visit in visits_in(self.log, name)
        ]

    def visit(self, name: str, worker: str) -> Visit:
        """A worker's visit to a batch, in whatever case their ID is given."""
        self.get(name)
        if theirs := [visit for visit in visits_of(self.log, worker) if visit["batch"] == name]:
            return max(theirs, key=lambda visit: visit["worker"] == worker)
        raise InputError(f"Batch {name!r} has no worker {worker!r}. See `{self.command('workers', name)}`.")

    def reissue(self, name: str, worker: str) -> str:
        """Make a further resume link, for a worker who has lost theirs."""
        with self.log.transaction():
            secret = credentials.issue(self.log, self.visit(name, worker)["id"], "secret")
        return f"{link_to(self.log, name)}?{urlencode({'worker': worker})}#resume={secret}"


def _require_budget(budget: int, least: int, what: str, currency: str) -> None:
    if budget < least:
        raise InputError(
            f"A budget of {shown(budget, currency)} is less than {what}. Give at least {shown(least, currency)}."
        )


@contextmanager
def open_batches(folder: Path) -> Iterator[Batches]:
    """Open a study's batches, for reading and writing.

    Args:
        folder: The study's folder.

    Yields:
        The batches. Their log is closed afterwards.

    Example:
        with open_batches(Path("my-study")) as batches:
            batches.new("main", Terms(places=20, tasks=3))
    """
    if not (folder / STUDY_FILE).is_file():
        raise InputError(f"{folder} has no {STUDY_FILE}. Give --study DIR, or start one with `crowdstage init DIR`.")
    with Log.for_writing(folder) as log:
        yield Batches(folder, log)
