"""Telling a pasted message from a pasted name, which is fair."""

import re
from difflib import SequenceMatcher

from webchat.chat.protocol import Json, Say

FEWEST_WORDS = 2
FAIR_TO_PASTE = 5  # words of a scenario, such as an address
FAIR_TO_RETYPE = 14  # words of it in a row


def pasted_from_elsewhere(message: Say, card: Json, transcript: list[dict[str, str]]) -> str | None:
    """What was pasted into the message, unless it is a name from the card or was copied from the chat itself."""
    shown = " ".join(f"{part['label']} {part.get('text', '')}" for part in (*card["facts"], *card["ask"]))
    on_card, sent = set(_words(f"{shown} {card['now']}")), " ".join(_words(message.text))
    lines = [" ".join(_words(line["text"])) for line in transcript]

    scenario = _words(card.get("scenario", ""))

    def is_foreign(words: list[str]) -> bool:
        phrase, beyond_the_card = " ".join(words), sum(word not in on_card for word in words)
        if phrase in " ".join(scenario) and len(words) <= FAIR_TO_PASTE:
            return False
        return beyond_the_card >= FEWEST_WORDS and phrase in sent and not any(phrase in line for line in lines)

    pasted = " … ".join(piece for piece in message.pasted if is_foreign(_words(piece)))
    return pasted or (message.text if _repeats(_words(message.text), scenario) else None)


def _repeats(typed: list[str], scenario: list[str]) -> bool:
    """Whether a message has all of a scenario, or a long run of it. A script reports no pasting."""
    if min(len(typed), len(scenario)) <= FAIR_TO_PASTE:
        return False
    longest = SequenceMatcher(None, scenario, typed, autojunk=False).find_longest_match().size
    return longest > FAIR_TO_RETYPE or longest == len(scenario)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
