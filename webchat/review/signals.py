"""Signs that a person should read a worker's transcripts. Nothing acts on them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from analysis.log.database import Log, Row
from analysis.log.visits import (
    Visit,
)
from dm.pipeline.acts import read_items

FASTEST_TYPING = 20  # characters a second, with no time to read; champion typists reach about 17
SHORTEST_TIMED = 15  # characters; "yes" can be typed in advance
FEWEST_SIGNS = 3  # of a habit
AWAY_SECONDS, AWAY_SHARE = 60, 0.3


class Flag(NamedTuple):
    signal: str
    evidence: str


def flags_of(log: Log, visit: Visit) -> list[Flag]:
    turns = log.rows(
        "select dialogue, stage, text, pasted, parse, act, fault, at from dialogues join turns on dialogue = id"
        " where worker = ? and batch = ? order by id, number",
        visit["worker"],
        visit["batch"],
    )
    evidence = {
        "pasted": _pasted(turns),
        "speed": _speed(visit, turns),
        "off_task": _off_task(turns),
        "repeated": _repeated([turn for turn in turns if not turn["fault"]]),
        "contradiction": "; ".join(_contradictions(log, visit, turns)),
        "away": _away(visit),
    }
    return [Flag(signal, found) for signal, found in evidence.items() if found]


def _pasted(turns: list[Row]) -> str | None:
    pasted = [turn["pasted"] for turn in turns if turn["pasted"]]
    return f"{len(pasted)} of {len(turns)} messages had pasted text, such as “{pasted[0]:.60}”" if pasted else None


def _speed(visit: Visit, turns: list[Row]) -> str | None:
    moments = [visit["joined_at"], *(turn["at"] for turn in turns)]
    timed = [
        len(turn["text"]) > FASTEST_TYPING * _seconds(*gap)
        for turn, gap in zip(turns, pairwise(moments), strict=True)
        if len(turn["text"]) >= SHORTEST_TIMED
    ]
    if sum(timed) >= max(2, len(timed) / 2):
        return f"{sum(timed)} of {len(timed)} longer messages came faster than anyone types"
    return None


def _off_task(turns: list[Row]) -> str | None:
    empty = [turn["text"] for turn in turns if turn["parse"] == "null()"]
    if len(empty) >= max(FEWEST_SIGNS, len(turns) / 2):
        return (
            f"nothing about the task was recognised in {len(empty)} of {len(turns)} messages, such as “{empty[0]:.60}”"
        )
    return None


def _repeated(turns: list[Row]) -> str | None:
    """A noisy line makes honest people repeat themselves, and say yes and no a lot."""
    said = Counter(turn["text"].casefold().strip() for turn in turns if turn["parse"] not in ("affirm()", "negate()"))
    text, times = max(said.items(), key=lambda item: item[1], default=("", 0))
    return f"“{text:.60}” was {times} of {len(turns)} messages" if times > max(FEWEST_SIGNS, len(turns) / 2) else None


def _contradictions(log: Log, visit: Visit, turns: list[Row]) -> Iterator[str]:
    """An honest "it didn't tell me" is also a wrong answer, so a wrong answer is not enough."""
    for dialogue, stage, answer in log.execute(
        "select id, stage, answer from dialogues join stages on dialogue = id"
        " where worker = ? and batch = ? and answer_right = 0 and ending = 'found'",
        [visit["worker"], visit["batch"]],
    ).fetchall():
        acts = [read_items(turn["act"]) for turn in turns if turn["dialogue"] == dialogue and turn["stage"] <= stage]
        told = {item.slot: item.value for items in acts for item in items if item.act == "inform"}
        typed: dict[str, str] = json.loads(answer)
        if typed.keys() <= told.keys():
            yield f"typed “{', '.join(typed.values()):.80}” when told “{', '.join(told[slot] for slot in typed)}”"
        elif invented := [slot for slot, text in typed.items() if slot not in told and re.search(r"\d", text)]:
            yield f"typed “{typed[invented[0]]:.60}” for {invented[0]}, which the assistant never gave"


def _away(visit: Visit) -> str | None:
    away, total = visit["away_seconds"], _seconds(visit["joined_at"], visit["seen_at"])
    return f"{away / 60:.1f} minutes in other tabs" if away >= max(AWAY_SECONDS, AWAY_SHARE * total) else None


def _seconds(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
