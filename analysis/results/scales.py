"""Scoring the choices of a survey question."""

import re
from collections.abc import Sequence

NO_PREFERENCE = "No preference"
LANGUAGES = ("en", "de")  # in which a choice that declines to answer is known

_NUMBER = re.compile(r"\s*([-+]?\d+(?:[.,]\d+)?)(?:\W*|\W+[^\W\d]\D*)")  # "7" or "0 - not at all", but not "18-24"
_OPT_OUT = re.compile(
    r"\b(?:prefer|rather) not\b|\b(?:do not|don\W?t) (?:know|remember|wish to|want to (?:say|answer))\b"
    r"|\b(?:cannot|can\W?t) (?:say|tell|judge)\b|\bnot (?:applicable|apply)\b|n\Wt apply\b"
    r"|\bno (?:answer|response|comment)\b|\bdecline|^\W*(?:n/?a|skip|other)\W*$"
    r"|\bkeine (?:angabe|antwort)\b|\bwei(?:ß|ss) (?:ich |es )?nicht\b|^\W*(?:k\. ?a|sonstiges|entfällt)\W*$"
    r"|\bnicht (?:sagen|beurteilen|antworten|anwendbar)\b",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(r"\b(?:not sure|unsure|no opinion|undecided)\b", re.IGNORECASE)


def chat_name(position: int) -> str:
    """Name one of a worker's chats by its place, which says nothing of its condition."""
    return f"Chat {position}"


def preference_choices(tasks: int) -> list[str]:
    """List the choices of a preference between this many chats."""
    return [*map(chat_name, range(1, tasks + 1)), NO_PREFERENCE]


def is_opt_out(choice: str) -> bool:
    """Say whether a choice declines to answer, as "Prefer not to say" and "Not applicable" do."""
    return bool(_OPT_OUT.search(choice))


def may_hide_an_opt_out(choices: Sequence[str]) -> bool:
    """Say whether `scores` could score a choice that declines to answer, if it is in none of our `LANGUAGES`."""
    return len(choices) > 2 and any(_number(choice) is None for choice in scores(choices))


def scores(choices: Sequence[str]) -> dict[str, float]:
    """Score the choices that are on the scale: by the numbers that they show, or else 1, 2, 3 and so on.

    "Not sure" is on the scale only if it stands between other choices.
    """
    scale = [choice for choice in choices if not is_opt_out(choice)]
    scale = [choice for at, choice in enumerate(scale) if 0 < at < len(scale) - 1 or not _UNDECIDED.search(choice)]
    shown = {at: number for at, choice in enumerate(scale) if (number := _number(choice)) is not None}
    if len(set(shown.values())) < max(len(shown), len(scale) // 2 + 1, 2):
        return {choice: float(score) for score, choice in enumerate(scale, start=1)}
    first, *_, last = shown
    if first > 0 and last < len(scale) - 1:  # words in place of both ends' numbers: "Never", "2", "3", "4", "Always"
        step = (shown[last] - shown[first]) / (last - first)
        shown = {at: shown.get(at, shown[first] + step * (at - first)) for at in range(first - 1, last + 2)}
    return {scale[at]: score for at, score in shown.items()}


def _number(choice: str) -> float | None:
    match = _NUMBER.fullmatch(choice.replace("\N{MINUS SIGN}", "-"))
    return float(match[1].replace(",", ".")) if match else None
