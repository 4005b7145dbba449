"""Telling a pasted message from a pasted name, which is fair."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from dm.values.notation import UNSPACED
from webchat.chat.protocol import Json, Say

FEWEST_WORDS = 2
FAIR_TO_PASTE = 5  # words of a scenario, such as an address
FAIR_TO_RETYPE = 14  # words of it in a row
CHARACTERS_IN_A_WORD = 3  # of a script that is written without spaces, as attention.js also counts

_UNSPACED_LETTER = re.compile(rf"(?![가-힣])(?=\w)[{UNSPACED}]")  # Korean does have spaces
_WORD = re.compile(r"[\w\u064b-\u065f\u0900-\u0963\u0970-\u0dff]+")  # with Arabic's and India's vowel signs


def pasted_from_elsewhere(message: Say, card: Json, transcript: list[dict[str, str]]) -> str | None:
    """What was pasted into the message, unless it is a name from the card or was copied from the chat itself."""
    shown = " ".join(f"{part['label']} {part.get('text', '')}" for part in (*card["facts"], *card["ask"]))
    on_card, sent = set(_words(f"{shown} {card['now']}")), " ".join(_words(message.text))
    lines = [" ".join(_words(line["text"])) for line in transcript]

    scenario = _words(card.get("scenario", ""))

    def is_foreign(words: list[str]) -> bool:
        phrase, beyond_the_card = " ".join(words), _length(word for word in words if word not in on_card)
        if phrase in " ".join(scenario) and _length(words) <= FAIR_TO_PASTE:
            return False
        return beyond_the_card >= FEWEST_WORDS and phrase in sent and not any(phrase in line for line in lines)

    pasted = " … ".join(piece for piece in message.pasted if is_foreign(_words(piece)))
    return pasted or (message.text if _repeats(_words(message.text), scenario) else None)


def _repeats(typed: list[str], scenario: list[str]) -> bool:
    """Whether a message has all of a scenario, or a long run of it. A script reports no pasting."""
    if min(_length(typed), _length(scenario)) <= FAIR_TO_PASTE:
        return False
    start, _, size = SequenceMatcher(None, scenario, typed, autojunk=False).find_longest_match()
    return _length(scenario[start : start + size]) > FAIR_TO_RETYPE or size == len(scenario)


def _words(text: str) -> list[str]:
    """Split a text into words, or into single letters where its script has no spaces."""
    return _WORD.findall(_UNSPACED_LETTER.sub(r" \g<0> ", text.casefold()))


def _length(words: Iterable[str]) -> float:
    """Count words, with a letter of an unspaced script as part of one."""
    return sum(1 if _UNSPACED_LETTER.match(word) else CHARACTERS_IN_A_WORD for word in words) / CHARACTERS_IN_A_WORD
