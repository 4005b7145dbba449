"""Runs of simulated users, as a study's log keeps them: each by its user's name, with a whole log of its own."""

from collections.abc import Collection
from typing import NamedTuple

from analysis.log.counting import ANALYSED
from analysis.log.database import Log, timestamp
from dm.saved_state import to_json
from simulator.tasks.task import task_from_json


class Run(NamedTuple):
    """What played a run, and what that cost. `Log.open_run` opens its dialogues."""

    name: str
    model: str = ""  # as it was asked for
    function: str = ""
    prompt: str = ""  # its text
    settings: str = "{}"  # JSON: personas, parameters, workers, tasks and seed
    is_finished: bool = True  # or it stopped early, as at its cap on tokens
    prompt_tokens: int = 0  # the user's own; a bot's are in its turns
    completion_tokens: int = 0
    stored_at: str | None = None


def all_runs(log: Log) -> list[Run]:
    """List a study's runs: the rule-based one first, and then the others by name."""
    rows = log.execute(f"select {', '.join(Run._fields)} from runs order by name != 'rules', name")
    return [run._replace(is_finished=bool(run.is_finished)) for run in map(Run._make, rows)]


def keep_run(log: Log, run: Run, image: bytes) -> None:
    """Store a run with its log's file, in place of that user's last one and of no other."""
    log.insert("runs", run._replace(stored_at=timestamp())._asdict() | {"log": image}, replace=True)


def task_keys(log: Log) -> dict[int, str]:
    """Give each dialogue's task, as a text that is equal wherever the task is: in people's log or in any run."""
    keys = {task: _key(spec) for task, spec in log.execute("select id, spec from tasks")}
    return {dialogue: keys[task] for dialogue, task in log.execute("select id, task from dialogues")}


class PlacedTask(NamedTuple):
    """A task, and where it is in its batch."""

    task_seed: int  # the batch's
    block: int
    position: int
    spec: str


def tasks_done_by_people(log: Log) -> list[PlacedTask]:
    """List the tasks of the dialogues that a report analyses, in the order of their batches and blocks."""
    rows = log.execute(
        "select task_seed, block, position, spec from tasks join batches on name = batch"
        f" where id in (select task from dialogues where {ANALYSED}) order by number, block, position"
    )
    return [PlacedTask(seed, block, position, _key(spec)) for seed, block, position, spec in rows]


def remove_what_people_taught(log: Log, names: Collection[str] | None = None) -> None:
    """Clear the runs, or these, of learners that began from people's lessons. Call it in a transaction.

    A run that was free is deleted. One that was paid for keeps its dialogues, and gets the learners' first versions.
    """
    first_versions = log.execute("select condition, npz from policies where version = 0").fetchall()
    for run in all_runs(log):
        if names is not None and run.name not in names:
            continue
        if not (run.model or run.function):
            log.execute("delete from runs where name = ?", [run.name])
            continue
        with log.open_run(run.name) as own:
            own.execute("pragma query_only = false")
            own.execute("delete from policies where version > 0")
            own.conn.executemany("update policies set npz = ?2 where condition = ?1", first_versions)
            own.execute("vacuum")
            log.execute("update runs set log = ? where name = ?", [own.conn.serialize(), run.name])


def _key(spec: str) -> str:
    return to_json(task_from_json(spec))  # releases differ in the defaults that they write
