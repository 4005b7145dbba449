"""Queries for what was asked for and said in dialogues, from which the report explains their outcomes."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from analysis.log.chosen import CHOSEN, Ids, about, as_frame
from analysis.log.database import Log
from simulator.judges.base import CAUSE
from simulator.tasks.task import Task, task_from_json


class TurnTrace(NamedTuple):
    """A turn's way through the system, as the log has it. Most are never looked into, so nothing is parsed."""

    number: int
    stage: int
    text: str
    parse: str
    nbest: str
    belief: str
    act: str
    offer: str | None
    fault: str | None
    heard: str | None = None  # the text that an outside bot received


def tasks(log: Log, ids: Ids) -> Iterator[tuple[int, Task]]:
    """Give each dialogue's task."""
    sql = f"select dialogues.id, spec from dialogues join tasks on tasks.id = task where dialogues.id in {CHOSEN}"
    return ((dialogue, task_from_json(spec)) for dialogue, spec in about(log, sql, ids))


def traces(log: Log, ids: Ids) -> Iterator[tuple[int, TurnTrace]]:
    """Give each turn with its dialogue, in order."""
    sql = f"select dialogue, {', '.join(TurnTrace._fields)} from turns where dialogue in {CHOSEN} order by 1, 2"
    return ((row[0], TurnTrace._make(row[1:])) for row in about(log, sql, ids))


def named_causes(log: Log, ids: Ids) -> Iterator[tuple[int, tuple[int, str, str]]]:
    """Give each stage whose latest judge named the cause of its failure: its number, that cause and the evidence."""
    sql = f"""
        select dialogue, stage, cause.evidence, verdict.evidence, max(judge_version)
        from scores cause join scores verdict using (dialogue, stage, judge_version)
        where dialogue in {CHOSEN} and cause.name = '{CAUSE}' and verdict.name = 'success' group by 1, 2"""
    return ((dialogue, (stage, cause, words)) for dialogue, stage, cause, words, _ in about(log, sql, ids))


def parses(log: Log, ids: Ids) -> Iterator[tuple[int, str]]:
    """Give the SLU's parse of each turn. Its values are not masked, so only count its acts."""
    return about(log, f"select dialogue, parse from main.turns where dialogue in {CHOSEN}", ids)


def typed(log: Log, ids: Ids) -> Iterator[tuple[int, tuple[int, str]]]:
    """Give the stage and the text of each turn, in order. The text is not masked, so only count its words."""
    sql = f"select dialogue, stage, text from main.turns where dialogue in {CHOSEN} order by dialogue, number"
    return ((dialogue, (stage, text)) for dialogue, stage, text in about(log, sql, ids))


def not_understood(log: Log, ids: Ids) -> Iterator[tuple[int, str]]:
    """Give the text of each turn in which the SLU found nothing, or a name that it does not know."""
    # The turns are found behind the mask, so that only their own dialogues need be searched for personal details.
    sql = f"""
        select dialogue, shown.text from main.turns own cross join turns shown using (dialogue, number)
        where dialogue in {CHOSEN} and own.heard is null and (own.parse = 'null()' or own.act glob '*unknown(*')"""
    return about(log, sql, ids)


def forwarded_turns(log: Log, ids: Ids) -> pd.DataFrame:
    """List the turns that were sent on to an outside system, with its latency, tokens, fault, flags and reply."""
    sql = f"""
        select dialogue, number, respond_ms, prompt_tokens, completion_tokens, fault, flags, reply
        from turns where dialogue in {CHOSEN} and heard not null order by 1, 2"""
    return as_frame(about(log, sql, ids))
