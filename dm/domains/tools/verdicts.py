"""Whether a stage of a tool domain was done: the database is as its calls leave it, and its facts were said."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import UNSET, Struct

from dm.domains.tools.database import difference
from dm.domains.tools.logged import ReplayedStage
from dm.replies.markdown import plain
from dm.turn import Change, Json, ToolCall
from dm.values.comparing import states
from dm.values.reading import FoundValue, find_values, read_value

MOST_SHOWN = 5  # differences, in the evidence
LONGEST_VALUE = 240  # characters. A longer one is left out, since a part of it could slip past the report's masking

_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"  # of a script that puts spaces around its words
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013", "''\"\"--", "*")
_NAME_SO_FAR = re.compile(r"[A-Z]-\Z")
_PRONOUN = re.compile(r"(?i)\b(which|this|that|the|no|each|either|any|another|other|new|different) one\Z")


class Review(Struct, omit_defaults=True):
    """What the researcher's code made of a stage as it ended. The log keeps it, so no judge has to run that code."""

    expected: list[Change] | None = None  # what the stage's calls change, from the database at its start
    scores: list[tuple[str, bool | float | None, str]] = []  # the domain's own judge's, with their evidence


@dataclass(frozen=True)
class PlayedStage:
    """What a domain's own judge is given. The databases are its own copies."""

    task: str  # the task's ID
    number: int  # from 1
    scenario: str
    says: list[str]
    start: Any  # the database when the stage began
    end: Any
    expected: Any  # as the stage's calls would have left it
    messages: list[str]  # the user's, in this stage
    replies: list[str]
    calls: list[Json]  # the system's, each with its name, arguments and result


class Failure(NamedTuple):
    """Why a stage was not done."""

    cause: str
    evidence: str


def database_failure(
    stage: ReplayedStage, calls: Sequence[ToolCall], start: Any, end: Any, expected: Any
) -> Failure | None:
    """Put into words how the database at a stage's end differs from the expected one, and find the likely cause."""
    if not (differences := list(difference(expected, end))):
        return None
    listed = [_in_words(change) for change in differences[:MOST_SHOWN]]
    more = f" There are {len(differences) - MOST_SHOWN} more differences." if len(differences) > MOST_SHOWN else ""
    made, wanted = list(difference(start, end)), list(difference(start, expected))
    done, due = ([(call.tool, call.arguments) for call in some if call.changes] for some in (calls, stage.calls))
    if not made:
        cause = "nothing_done"
    elif len(done) > len(due) and (_within(wanted, made) or _within(due, done)):
        cause = "extra_call"
    elif len(done) < len(due) and (_within(made, wanted) or _within(done, due)):
        cause = "missing_call"
    else:
        cause = "wrong_call"
    is_alike = len(done) == len(due) and _names(done) == _names(due)
    summary = f"Expected {_names(due)}; the system {'gave other arguments' if is_alike else f'made {_names(done)}'}."
    return Failure(cause, f"In the database, {'; '.join(listed)}.{more} {summary}")


def telling_failure(stage: ReplayedStage, replies: Sequence[str]) -> Failure | None:
    """Name the stage's facts that no reply has said."""
    unsaid = [f"“{fact}”" for fact in stage.says if not any(says(reply, fact) for reply in replies)]
    return Failure("not_told", f"No reply said {' or '.join(unsaid)}.") if unsaid else None


def says(reply: str, fact: str) -> bool:
    """Whether a reply says a fact: a number, time or date however it is written, and anything else as whole words.

    >>> says("That is $36.00.", "36"), says("That is 360.", "36"), says("Your Mastercard", "mastercard")
    (True, False, True)
    """
    reply, value = _as_shown(reply), read_value(fact)
    if value and value.kind == "number" and not value.unit:
        amounts = (one.value.amount for one in find_values(reply) if _is_a_quantity(one, reply))
        return any(value.amount in (amount, abs(amount)) for amount in amounts)  # a refund may be written as negative
    if value and value.kind != "yes/no" and states(reply, fact):
        return True
    words = r"\s+".join(map(re.escape, _folded(fact).split()))
    start, end = rf"(?<!{_LETTER})(?<!\d[.,](?=\d))(?<!\bnon-)", rf"(?!{_LETTER}|(?<=\d)[.,]\d)"
    return bool(re.search(start + words + end, _folded(reply)))


@lru_cache(maxsize=2**8)
def _as_shown(reply: str) -> str:
    """Give a reply's words without a list's numbering, a link's address, or what is struck out."""
    return plain(reply, names_a_slot=lambda _: False)


def _is_a_quantity(found: FoundValue, text: str) -> bool:
    """Say whether a value is a number, and neither a part of a name, as in 36B or A-36, nor the word in "which one"."""
    is_in_a_name = text[found.end : found.end + 1].isalnum() or _NAME_SO_FAR.search(text[: found.start][-20:])
    is_a_pronoun = _PRONOUN.search(text[: found.end][-20:])
    return found.value.kind == "number" and not is_in_a_name and not is_a_pronoun


def _folded(text: str) -> str:
    """Drop case, asterisks, and the differences between kinds of apostrophe, quotation mark and hyphen."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_MARKS)


def _within(some: Sequence[object], others: Sequence[object]) -> bool:
    return all(one in others for one in some)


def _names(calls: Sequence[tuple[str, Json]]) -> str:
    counts = Counter(name for name, _ in calls)
    return ", ".join(name if count == 1 else f"{name} ({count} times)" for name, count in counts.items()) or "no change"


def _in_words(change: Change) -> str:
    if change.after is UNSET:
        return f"{change.place} is missing ({_shown(change.before)})"
    if change.before is UNSET:
        return f"{change.place} should not be there ({_shown(change.after)})"
    return f"{change.place} is {_shown(change.after)}, not {_shown(change.before)}"


def _shown(value: Any) -> str:
    written = json.dumps(value, ensure_ascii=False)
    return written if len(written) <= LONGEST_VALUE else f"a value of {len(written):,} characters"
