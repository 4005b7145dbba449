"""Queries on a run's own log: what each dialogue's user cost, and which dialogues that user spoiled."""

from typing import NamedTuple

from analysis.log.database import Log
from analysis.log.records import close_dialogue


class SpoiledDialogue(NamedTuple):
    """A dialogue that says nothing of its system, because the simulated user went wrong."""

    dialogue: int
    condition: str
    spoiled_by: str  # failure, loop or role
    reason: str


class FailedTurns(NamedTuple):
    """The turns in which one condition's system gave no reply."""

    condition: str
    turns: int
    first_fault: str


class Tokens(NamedTuple):
    """What a run has cost."""

    prompt: int  # the simulated user's
    completion: int
    bots: int  # of both kinds


class ParsedTurn(NamedTuple):
    """What a user typed, and what the SLU made of it."""

    dialogue: int
    task: str  # as JSON
    stage: int
    text: str
    parse: str
    reply_acts: str
    went_to_a_bot: bool


def add_usage(log: Log, dialogue: int, persona: str, model: str | None, prompt: int, completion: int) -> None:
    """Add one request of the simulated user's to its dialogue."""
    log.execute(
        "insert into simulated_dialogues (dialogue, persona, model, prompt_tokens, completion_tokens)"
        " values (?1, ?2, ?3, ?4, ?5) on conflict do update set model = coalesce(?3, model),"
        " prompt_tokens = prompt_tokens + ?4, completion_tokens = completion_tokens + ?5",
        [dialogue, persona, model, prompt, completion],
    )


def spoil(log: Log, dialogue: int, spoiled_by: str, reason: str) -> None:
    """Close a dialogue as spoiled. It keeps its turns, but counts in no result and teaches nothing."""
    close_dialogue(log, dialogue, "spoiled")
    log.execute(
        "insert into simulated_dialogues (dialogue, spoiled_by, reason) values (?1, ?2, ?3)"
        " on conflict do update set spoiled_by = ?2, reason = ?3",
        [dialogue, spoiled_by, reason],
    )


def spoiled_dialogues(log: Log) -> list[SpoiledDialogue]:
    """List the spoiled dialogues, in order."""
    sql = "select id, condition, spoiled_by, reason from simulated_dialogues join dialogues on id = dialogue"
    return list(map(SpoiledDialogue._make, log.execute(f"{sql} where spoiled_by not null order by id")))


def failed_turns(log: Log) -> list[FailedTurns]:
    """Count the failed turns of each condition that had any."""
    rows = log.execute(
        "select condition, count(*), fault, min(dialogue) from turns join dialogues on dialogues.id = dialogue"
        " where fault not null group by condition"
    )
    return [FailedTurns(condition, turns, fault) for condition, turns, fault, _ in rows]


def count_finished(log: Log) -> int:
    """Count the dialogues that were played to their end."""
    return int(log.value("select count(*) from dialogues where status = 'finished'"))


def count_surveyed(log: Log) -> int:
    """Count the dialogues, spoiled or not, that their workers have moved on from."""
    return int(log.value("select count(survey) from dialogues"))


def has_opinions(log: Log) -> bool:
    """Say whether a model or a function played. Our own users answer the survey at random."""
    return bool(log.value("select 1 from simulated_dialogues"))


def returned_models(log: Log) -> list[str]:
    """List the names that the user's server gave for its model."""
    return [name for (name,) in log.execute("select distinct model from simulated_dialogues where model not null")]


def tokens_spent(log: Log) -> Tokens:
    """Add up the tokens of the user and of the bots."""
    totals = "select total(prompt_tokens), total(completion_tokens) from"
    user, bots = (log.execute(f"{totals} {table}").fetchone() for table in ("simulated_dialogues", "turns"))
    return Tokens(int(user[0]), int(user[1]), int(sum(bots)))


def tokens_of_last_turn(log: Log, dialogue: int) -> int:
    """Count what a bot spent on a dialogue's latest turn."""
    sql = "select prompt_tokens + completion_tokens from turns where dialogue = ? order by number desc limit 1"
    return int(log.value(sql, dialogue) or 0)


def parsed_turns(log: Log) -> list[ParsedTurn]:
    """List the turns that the system answered, in order."""
    rows = log.execute(
        "select dialogue, spec, stage, text, parse, act, heard not null from turns"
        " join dialogues on dialogues.id = dialogue join tasks on tasks.id = task"
        " where fault is null order by 1, number"
    )
    return list(map(ParsedTurn._make, rows))
