"""Queries on batches, and on the Prolific studies that recruit for them."""

from collections.abc import Mapping
from itertools import count
from typing import NamedTuple, TypedDict, cast

from analysis.log.database import Log

_FIRST_PILOT_SEED = 2**32
_STARTED = (
    "(exists (select 1 from visits where visits.batch = batches.name)"
    " or (status = 'open' and name in (select batch from prolific_studies)))"
)


class Batch(TypedDict):
    """A row of `batches`: places for workers, offered on the same terms. Sums are in cents."""

    name: str
    number: int
    task_seed: int  # with the study's seed, it decides the tasks
    places: int
    tasks: int
    status: str  # open, paused or closed
    settings: str
    created_at: str
    files: str
    primary_outcome: str
    pilot: bool
    at_once: int | None
    minutes: int
    reward: int
    currency: str
    fee_rate: float
    id_parameter: str | None
    return_url: str | None
    budget: int | None  # as stated; None for the default
    earlier_drop_out_pay: int  # earned before batches had budgets, and so added to the default
    stop_early: bool
    decided_at: str | None  # when it closed itself


class VisitCounts(NamedTuple):
    """How many of a batch's workers have each outcome."""

    working: int
    done: int
    timed_out: int
    stopped: int
    screened_out: int


class ProlificStudy(TypedDict):
    """A row of `prolific_studies`. Its `id` is None until Prolific has made the draft."""

    batch: str
    id: str | None
    internal_name: str
    finished_code: str
    stopped_code: str
    no_place_code: str


def find_batch(log: Log, name: str) -> Batch | None:
    """The batch with this name, if there is one."""
    return cast(Batch | None, log.row("select * from batches where name = ?", name))


def get_batch(log: Log, name: str) -> Batch:
    """A batch that is known to exist, such as a visit's."""
    return cast(Batch, log.rows("select * from batches where name = ?", name)[0])


def tasks_and_settings(log: Log, name: str) -> tuple[int, str]:
    """Two columns of a batch, for a caller that cannot afford to read its copies of files."""
    tasks, settings = log.execute("select tasks, settings from batches where name = ?", [name]).fetchone()
    return tasks, settings


def all_batches(log: Log) -> list[Batch]:
    """Every batch, the oldest first."""
    return cast(list[Batch], log.rows("select * from batches order by number"))


def started_batches(log: Log) -> list[Batch]:
    """The batches that keep their settings, since someone has joined them or they are open on Prolific."""
    return cast(list[Batch], log.rows(f"select * from batches where {_STARTED}"))


def unstarted_batches(log: Log) -> list[Batch]:
    """The batches that still follow `study.toml`."""
    return cast(list[Batch], log.rows(f"select * from batches where not {_STARTED}"))


def add_batch(log: Log, columns: Mapping[str, object]) -> None:
    """Insert a batch. Columns that are left out take their defaults."""
    log.insert("batches", dict(columns))


def next_task_seed(log: Log, is_pilot: bool = False) -> int:
    """The seed of the next batch's tasks. Pilots have their own, so that an earlier run meets the main batch's."""
    taken = {batch["task_seed"] for batch in all_batches(log)}
    return next(seed for seed in count(_FIRST_PILOT_SEED if is_pilot else 1) if seed not in taken)


def update_batch(log: Log, name: str, /, **columns: object) -> None:
    """Set some of a batch's columns."""
    assignments = ", ".join(f"{column} = ?" for column in columns)
    log.execute(f"update batches set {assignments} where name = ?", [*columns.values(), name])


def visit_counts(log: Log, batch: str) -> VisitCounts:
    """Count a batch's visits by outcome."""
    counts = log.execute(
        "select count(*) filter (where status = 'active'), count(*) filter (where status = 'done'),"
        " count(*) filter (where status = 'expired'), count(*) filter (where status in ('withdrawn', 'returned')),"
        " count(*) filter (where status = 'screened') from visits where batch = ?",
        [batch],
    )
    return VisitCounts(*counts.fetchone())


def earned_in(log: Log, batch: str) -> int:
    """What a batch's ended visits have earned, in cents."""
    return int(log.value("select total(earned) from visits where batch = ?", batch))


def next_seat(log: Log, batch: str) -> int:
    """The lowest seat that nobody holds. It is past the last place if the batch is full."""
    seat: int = log.value(
        "select coalesce((select min(seat) from vacancies where batch = ?1),"
        " (select max(seat) + 1 from visits where batch = ?1), 0)",
        batch,
    )
    return seat


def prolific_study(log: Log, batch: str) -> ProlificStudy | None:
    """A batch's study on Prolific, if it has one."""
    return cast(ProlificStudy | None, log.row("select * from prolific_studies where batch = ?", batch))


def prolific_id(log: Log, batch: str) -> str | None:
    """The ID of a batch's study on Prolific, once it has been drafted."""
    return study["id"] if (study := prolific_study(log, batch)) else None


def save_prolific_study(log: Log, study: ProlificStudy) -> None:
    """Insert or replace a batch's study on Prolific."""
    log.insert("prolific_studies", dict(study), replace=True)


def uses_prolific(log: Log) -> bool:
    """Whether any batch is on Prolific."""
    return bool(log.value("select 1 from prolific_studies"))
