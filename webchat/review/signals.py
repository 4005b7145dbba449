"""Flags: signs that a person should read a worker's transcripts. Nothing acts on them."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from analysis.log.answers import every_answer
from analysis.log.batches import get_batch
from analysis.log.database import Log
from analysis.log.outages import downtime_by_visit
from analysis.log.visits import ErasedSummary, Visit, erased_summary, save_erased_summary, spellings_of, visits_of
from analysis.log.work import TypedMessage, typed_messages, work_done, wrong_answers
from dm.pipeline.acts import read_items
from webchat.study.settings import settings_of

FASTEST_TYPING = 20  # characters a second, with no time to read; champion typists reach about 17
SHORTEST_TIMED = 15  # characters; "yes" can be typed in advance
FEWEST_SIGNS = 3  # of a habit
AWAY_SECONDS, AWAY_SHARE = 60, 0.3
DROP_OUTS = {"withdrawn": "withdrew", "expired": "timed out", "returned": "returned the study"}
_YES_OR_NO = re.compile(
    r"(?i)\W*(yes|yeah|yep|ok|okay|sure|no|ja|nein|nee|nej|oui|non|s[iíì]|sim|não|ano|ne|tak|nie|да|нет"
    r"|نعم|لا|כן|לא|हाँ|नहीं|はい|いいえ|是的?|不是?|好的?|네|아니요)"
    r"(\W+(please|thanks|bitte|danke|merci|gracias|por favor|grazie))?\W*"
)


class Flag(NamedTuple):
    """A reason to read a visit's transcripts."""

    signal: str
    evidence: str


class _Evidence(NamedTuple):
    """The worker's own words are kept apart, so that the counts can outlast an erasure."""

    counts: str
    words: str = ""


def flags_of(log: Log, visit: Visit) -> list[Flag]:
    """The flags that a visit raises, or had raised when it was erased."""
    if summary := erased_summary(visit):
        return [Flag(*flag) for flag in summary["flags"].items()]
    found = _evidence(log, visit, typed_messages(log, visit))
    return [Flag(signal, evidence.counts + evidence.words) for signal, evidence in found.items()]


def keep_flags_and_counts(log: Log, worker: str) -> None:
    """Store a summary, with none of their words, of each of a worker's visits.

    Call it in the transaction that erases them: after their visits have ended, and before anything is deleted.
    """
    for visit in visits_of(log, worker):
        if not visit["forgotten_at"]:
            messages = typed_messages(log, visit)
            summary = ErasedSummary(
                messages=len(messages),
                tasks_finished=work_done(log, visit).tasks_finished,
                dialogues=Counter({message.dialogue: message.condition for message in messages}.values()),
                flags={signal: evidence.counts for signal, evidence in _evidence(log, visit, messages).items()},
            )
            save_erased_summary(log, visit["id"], summary)


def _evidence(log: Log, visit: Visit, messages: list[TypedMessage]) -> dict[str, _Evidence]:
    found = {
        "pasted": _pasted(messages),
        "speed": None if log.is_simulated else _speed(visit, messages),
        "off_task": _off_task(messages),
        "repeated": _repeated([message for message in messages if not message.fault]),
        "contradiction": _contradiction(log, visit, messages),
        "attention": _attention(log, visit),
        "away": _away(log, visit),
        "dropped_out": _dropped_out(log, visit, messages),
        "same_person": _same_person(log, visit),
    }
    return {signal: evidence for signal, evidence in found.items() if evidence}


def _pasted(messages: list[TypedMessage]) -> _Evidence | None:
    if pasted := [message.pasted for message in messages if message.pasted]:
        return _Evidence(f"{len(pasted)} of {len(messages)} messages had pasted text", f", such as “{pasted[0]:.60}”")
    return None


def _speed(visit: Visit, messages: list[TypedMessage]) -> _Evidence | None:
    moments = [visit["joined_at"], *(message.at for message in messages)]
    too_fast = [
        len(message.text) > FASTEST_TYPING * _seconds(*gap)
        for message, gap in zip(messages, pairwise(moments), strict=True)
        if len(message.text) >= SHORTEST_TIMED
    ]
    if sum(too_fast) >= max(2, len(too_fast) / 2):
        return _Evidence(f"{sum(too_fast)} of {len(too_fast)} longer messages came faster than anyone types")
    return None


def _off_task(messages: list[TypedMessage]) -> _Evidence | None:
    empty = [message.text for message in messages if message.parse == "null()"]
    if len(empty) >= max(FEWEST_SIGNS, len(messages) / 2):
        counts = f"nothing about the task was recognised in {len(empty)} of {len(messages)} messages"
        return _Evidence(counts, f", such as “{empty[0]:.60}”")
    return None


def _repeated(messages: list[TypedMessage]) -> _Evidence | None:
    """A noisy line makes honest people repeat themselves, and say yes and no a lot."""
    said = Counter(one.text.casefold().strip() for one in messages if not _is_yes_or_no(one))
    text, times = max(said.items(), key=lambda item: item[1], default=("", 0))
    if times > max(FEWEST_SIGNS, len(messages) / 2):
        return _Evidence(f"{times} of {len(messages)} messages were the same", f": “{text:.60}”")
    return None


def _is_yes_or_no(message: TypedMessage) -> bool:
    """A tool domain has no SLU to say so."""
    return message.parse in ("affirm()", "negate()") or bool(not message.parse and _YES_OR_NO.fullmatch(message.text))


def _contradiction(log: Log, visit: Visit, messages: list[TypedMessage]) -> _Evidence | None:
    if found := list(_contradictions(log, visit, messages)):
        return _Evidence(f"{len(found)} answer(s) were not what the assistant said", f": {'; '.join(found)}")
    return None


def _contradictions(log: Log, visit: Visit, messages: list[TypedMessage]) -> Iterator[str]:
    """An honest "it didn't tell me" is also a wrong answer, so a wrong answer is not enough."""
    for dialogue, stage, typed in wrong_answers(log, visit):
        acts = [read_items(one.act) for one in messages if one.dialogue == dialogue and one.stage <= stage]
        told = {item.slot: item.value for items in acts for item in items if item.act == "inform"}
        if typed.keys() <= told.keys():
            yield f"typed “{', '.join(typed.values()):.80}” when told “{', '.join(told[slot] for slot in typed)}”"
        elif invented := [slot for slot, text in typed.items() if slot not in told and re.search(r"\d", text)]:
            yield f"typed “{typed[invented[0]]:.60}” for {invented[0]}, which the assistant never gave"


def _attention(log: Log, visit: Visit) -> _Evidence | None:
    checks = {one.name: one for one in settings_of(get_batch(log, visit["batch"])).questions if one.right_answer}
    answered = [(checks[name], answer) for name, answer in every_answer(log, visit) if name in checks] if checks else []
    if wrong := [f"“{answer:.60}” for {check.name}" for check, answer in answered if check.is_wrong(answer)]:
        return _Evidence(f"{len(wrong)} of {len(answered)} attention check(s) failed", f", such as {wrong[0]}")
    return None


def _away(log: Log, visit: Visit) -> _Evidence | None:
    """A worker has every reason to be elsewhere while we are down."""
    if visit["away_seconds"] < AWAY_SECONDS:
        return None
    downtime = downtime_by_visit(log).get(visit["id"], 0)
    away = visit["away_seconds"] - downtime
    total = _seconds(visit["joined_at"], visit["seen_at"]) - downtime
    is_long = away >= max(AWAY_SECONDS, AWAY_SHARE * total)
    return _Evidence(f"{away / 60:.1f} minutes in other tabs") if is_long else None


def _dropped_out(log: Log, visit: Visit, messages: list[TypedMessage]) -> _Evidence | None:
    if visit["status"] not in DROP_OUTS:
        return None
    after = "" if visit["forgotten_at"] else f" after {len(messages)} message(s)"
    reward = get_batch(log, visit["batch"])["reward"]
    share = f", and earned {visit['earned'] / reward:.0%} of the reward" if reward else ""
    return _Evidence(DROP_OUTS[visit["status"]] + after + share)


def _same_person(log: Log, visit: Visit) -> _Evidence | None:
    others = [spelling for spelling in spellings_of(log, visit["worker"]) if spelling != visit["worker"]]
    return _Evidence(f"also joined as {', '.join(others)}") if others else None


def _seconds(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
