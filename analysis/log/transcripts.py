"""Whole dialogues, for people to read and for other tools to load. docs/log.md says what each column holds."""

from typing import NamedTuple

from analysis.log.database import Log, Row

_WITH_ITS_TASK = "select dialogues.*, spec from dialogues join tasks on tasks.id = task"


class TurnMeaning(NamedTuple):
    """A turn's words and what the system made of them, as the log has them."""

    text: str
    reply: str
    heard: str | None
    parse: str
    act: str
    belief: str
    offer: str | None
    look_ups: str | None


def dialogue_row(log: Log, dialogue: int) -> Row:
    """A row of `dialogues`, with its task's `spec`."""
    return log.rows(f"{_WITH_ITS_TASK} where dialogues.id = ?", dialogue)[0]


def dialogues_of(log: Log, worker: str, batch: str) -> list[Row]:
    """A visit's dialogues in order, each with its task's `spec`."""
    return log.rows(f"{_WITH_ITS_TASK} where worker = ? and dialogues.batch = ? order by dialogues.id", worker, batch)


def task_specs(log: Log) -> dict[int, str]:
    """Each dialogue's task as JSON, by the dialogue's ID."""
    return dict(log.execute("select dialogues.id, spec from dialogues join tasks on task = tasks.id order by 1"))


def turns_of(log: Log, dialogue: int) -> list[Row]:
    """A dialogue's rows of `turns`, in order."""
    return log.rows("select * from turns where dialogue = ? order by number", dialogue)


def meanings_of(log: Log, dialogue: int) -> list[TurnMeaning]:
    """A dialogue's turns in order, without the noise, the learner's workings and the timings."""
    sql = f"select {', '.join(TurnMeaning._fields)} from turns where dialogue = ? order by number"
    return list(map(TurnMeaning._make, log.execute(sql, [dialogue])))


def calls_of(log: Log, dialogue: int) -> list[tuple[int, int, bool, str]]:
    """A dialogue's turns that called a tool: its number, its stage, whether it failed, and its calls as JSON."""
    sql = "select number, stage, fault not null, look_ups from turns where dialogue = ? and look_ups != '[]' order by 1"
    return log.execute(sql, [dialogue]).fetchall()


def stages_of(log: Log, dialogue: int) -> list[Row]:
    """How each of a dialogue's ended stages went, in order."""
    return log.rows(
        "select stage, name, success, ending, turns, answer, answer_right, opinion from stages"
        " where dialogue = ? order by stage",
        dialogue,
    )


def evidence_of(log: Log, dialogue: int) -> dict[int, str]:
    """The evidence for the latest verdict on each of a dialogue's stages."""
    sql = "select stage, evidence from scores where dialogue = ? and name = 'success' order by judge_version"
    return dict(log.execute(sql, [dialogue]))
