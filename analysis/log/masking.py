"""Reading a log with its words passed through a mask, so that no query can show them unmasked by oversight."""

from collections.abc import Callable
from typing import NamedTuple

from analysis.log.database import Log

Mask = Callable[[str, int], str]  # from a text and its dialogue's ID

# By table: the column that names the dialogue, and the function below for each column that can hold a worker's words.
_COLUMNS = {
    "turns": (
        "dialogue",
        {"text": "masked", "pasted": "masked", "heard": "masked", "reply": "masked", "fault": "masked"}
        | {"look_ups": "masked_json", "flags": "masked_json"},
    ),
    "stages": ("dialogue", {"answer": "masked_json", "review": "masked_json"}),
    "scores": ("dialogue", {"evidence": "masked"}),
    "dialogues": ("id", {"survey": "masked_json"}),
}


class Words(NamedTuple):
    """All the words of one dialogue, unmasked."""

    worker: str
    task: str  # as JSON
    greeting: str
    turns: list[tuple[str, str]]  # what was typed, and the reply
    answers: list[str]  # to each stage and to the survey, as JSON


def mask_words(log: Log, text: Mask, in_json: Mask) -> None:
    """From now on, this connection sees each table that holds words through a temporary view of the same name."""
    log.conn.create_function("masked", 2, text, deterministic=True)
    log.conn.create_function("masked_json", 2, in_json, deterministic=True)
    log.execute("pragma query_only = false")  # the views are in no file of the log
    for table, (dialogue, masks) in _COLUMNS.items():
        columns = [
            f"iif({name} is null, null, {masks[name]}({name}, {dialogue})) as {name}" if name in masks else f'"{name}"'
            for (name,) in log.execute("select name from pragma_table_info(?)", [table])
        ]
        log.execute(f"create temp view {table} as select {', '.join(columns)} from main.{table}")
    log.execute("pragma query_only = true")


def words_of(log: Log, dialogue: int) -> Words:
    """Read a dialogue from behind the mask."""
    worker, task, greeting, survey = log.execute(
        "select worker, spec, greeting, survey from main.dialogues d join tasks on tasks.id = task where d.id = ?",
        [dialogue],
    ).fetchone()
    turns = log.execute("select text, reply from main.turns where dialogue = ? order by number", [dialogue]).fetchall()
    answers = [answer for (answer,) in log.execute("select answer from main.stages where dialogue = ?", [dialogue])]
    return Words(worker, task, greeting, turns, [*filter(None, [*answers, survey])])


def worker_of(log: Log, dialogue: int) -> str:
    """The ID of a dialogue's worker."""
    worker: str = log.value("select worker from main.dialogues where id = ?", dialogue)
    return worker


def worker_ids(log: Log) -> list[str]:
    """Every worker's ID."""
    return [worker for (worker,) in log.execute("select distinct worker from visits")]


def completion_codes(log: Log) -> list[str]:
    """Every code that a worker was or could be given, here or on Prolific."""
    found = log.execute(
        "select code from visits union select finished_code from prolific_studies"
        " union select stopped_code from prolific_studies union select no_place_code from prolific_studies"
    )
    return [code for (code,) in found if code]
