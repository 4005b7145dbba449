"""The details of a trip that an outside bot's reply states, read from its words."""

import re
from collections.abc import Collection

from dm.domains.transit.clock import TIME_SLOTS
from dm.domains.transit.language import marking
from dm.domains.transit.language.times import LENGTH, find_times, minutes_in
from dm.slots import Offer
from dm.words import sentence, tokenize

MILES_A_KILOMETRE = 0.621371
BARE_ANSWER_WORDS = 6  # a reply this short may be "Just two." to the one thing that was asked

_NUMBER = r"(?<![\w.:])(\d{1,4}(?:\.\d+)?)(?![\w.:])"
_IS = r"(?: (?:is|are|of))?(?: (?:about|around|roughly|just|only))?"
_COUNTS = {
    "transfers": [rf"{_NUMBER} (?:transfer|change)", rf"\b(?:transfers?|changes?|change \w+){_IS} {_NUMBER}"],
    "stops": [rf"{_NUMBER} (?:\w+ )?(?:stop|station)s?\b", rf"\bstops{_IS} {_NUMBER}"],
    "distance": [rf"{_NUMBER} (?:miles?|mi)\b"],
}
_IN_DIGITS = {
    r"\b(?:no|without|without any) (?:transfers?|changes?)\b|(?<!not )(?<!not a )(?<!no )\bdirect\b": "0 transfers",
    r"\b(?:dont|do not|wont|no) (?:need|have) to (?:change|transfer)\b": "0 transfers",
    r"\ba (?:single )?(?=transfer|change)": "1 ",
    r"\bno stops\b": "0 stops",
    r"\bonce\b(?! you)": "1",
    r"\btwice\b": "2",
}


def details_in(reply: str, offer: Offer, asked: Collection[str]) -> dict[str, str]:
    """A figure that is not the fact counts only if it was asked for: it may be about one leg of the trip."""
    words = sentence(tokenize(reply))
    for pattern, digits in _IN_DIGITS.items():
        words = re.sub(pattern, digits, words)
    is_bare = len(asked) == 1 and len(words.split()) <= BARE_ANSWER_WORDS
    stated = {}
    for slot, fact in offer.facts.items():
        figures = _figures(slot, fact, words)
        if not figures and is_bare and slot in asked and slot in (*_COUNTS, "duration"):
            figures = re.findall(_NUMBER, re.sub(r"^(none|no)\b", "0", words))
        right = [figure for figure in figures if _is_the_fact(slot, figure, fact)]
        if right or (figures and slot in asked):
            stated[slot] = fact if right else figures[0]
    return stated


def _figures(slot: str, fact: str, words: str) -> list[str]:
    if slot == "duration":
        return [str(minutes_in(length)) for length in LENGTH.finditer(words)]
    if slot in TIME_SLOTS:
        return [time.value for time in find_times(words, None, expected=False)]
    if slot not in _COUNTS:
        return [fact] if f" {sentence(tokenize(fact))} " in f" {words} " else []
    kilometres = re.findall(rf"{_NUMBER} (?:km|kilomet)", words) if slot == "distance" else []
    figures = [figure for pattern in _COUNTS[slot] for figure in re.findall(pattern, words)]
    return figures + [f"{float(figure) * MILES_A_KILOMETRE:.1f}" for figure in kilometres]


def _is_the_fact(slot: str, figure: str, fact: str) -> bool:
    return figure == fact or (slot == "distance" and marking.is_right(slot, figure, fact))
