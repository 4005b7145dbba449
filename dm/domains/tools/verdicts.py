"""Whether a stage of a tool domain was done: the database is as its calls leave it, and its facts were said."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import UNSET, Struct

from dm.domains.tools.database import difference
from dm.domains.tools.facts import says
from dm.domains.tools.logged import ReplayedStage
from dm.turn import Change, Json, ToolCall

MOST_SHOWN = 5  # differences, in the evidence
LONGEST_VALUE = 240  # characters. A longer one is left out, since a part of it could slip past the report's masking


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
