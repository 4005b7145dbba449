"""Reading a log with its words passed through a mask, so that no query can show them unmasked by oversight."""

from collections.abc import Callable
from typing import NamedTuple

from analysis.log.database import Log

Mask = Callable[[str, int], str]  # from a text and its dialogue's ID

# By table: the column that names the dialogue, and the field of `Masks` for each column that can hold a worker's words.
_COLUMNS = {
    "turns": (
        "dialogue",
        dict.fromkeys(["text", "pasted", "heard", "reply"], "text")
        | dict.fromkeys(["look_ups", "flags", "belief", "offer", "other_offers", "options"], "json")
        | {"parse": "acts", "act": "acts", "nbest": "nbest", "fault": "error"},
    ),
    "stages": ("dialogue", {"answer": "json", "review": "json", "taken": "json"}),
    "scores": ("dialogue", {"evidence": "text"}),
    "simulated_dialogues": ("dialogue", {"reason": "error"}),
    "dialogues": ("id", {"survey": "json"}),
}


class Masks(NamedTuple):
    """A mask for each form in which the log keeps words."""

    text: Mask
    json: Mask
    acts: Mask
    nbest: Mask
    error: Mask  # which may name a bot's address, whatever the worker typed
    answers: Callable[[str, str], str]  # from the JSON of a visit's own answers, and its worker's ID


class Words(NamedTuple):
    """All the words of one dialogue, unmasked."""

    worker: str
    task: str  # as JSON
    greeting: str
    turns: list[tuple[str, str]]  # what was typed, and the reply
    answers: list[str]  # to each stage and to the survey, as JSON


def mask_words(log: Log, masks: Masks, has_details: Callable[[int], bool]) -> None:
    """From now on, this connection sees each table that holds words through a temporary view of the same name.

    A dialogue's words are passed through the masks only if it `has_details` to hide, as few do.
    """
    log.conn.create_function("has_details", 1, has_details, deterministic=True)
    for form, mask in masks._asdict().items():
        log.conn.create_function(f"masked_{form}", 2, mask, deterministic=True)
    log.execute("pragma query_only = false")  # the views are in no file of the log
    for table, (dialogue, forms) in _COLUMNS.items():
        names = [name for (name,) in log.execute("select name from pragma_table_info(?)", [table])]
        columns = [_masked(name, forms[name], dialogue) if name in forms else f'"{name}"' for name in names]
        log.execute(f"create temp view {table} as select {', '.join(columns)} from main.{table}")
    log.execute(
        "create temp view answers as select visit, moment, masked_answers(answers, worker) as answers, at"
        " from main.answers join visits on visits.id = visit"
    )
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


def _masked(column: str, form: str, dialogue: str) -> str:
    needs_it = f"{column} not null" if form == "error" else f"{column} not null and has_details({dialogue})"
    return f"iif({needs_it}, masked_{form}({column}, {dialogue}), {column}) as {column}"
