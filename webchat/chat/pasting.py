"""Telling a pasted message from a pasted name, which is fair."""

import re

from webchat.chat.protocol import Json, Say

FEWEST_WORDS = 2


def pasted_from_elsewhere(message: Say, card: Json, transcript: list[dict[str, str]]) -> str | None:
    """What was pasted into the message, unless it was copied from the card or from the chat itself."""
    shown = " ".join(f"{part['label']} {part.get('text', '')}" for part in (*card["facts"], *card["ask"]))
    on_card, sent = set(_words(f"{shown} {card['now']}")), " ".join(_words(message.text))
    lines = [" ".join(_words(line["text"])) for line in transcript]

    def is_foreign(words: list[str]) -> bool:
        phrase, beyond_the_card = " ".join(words), sum(word not in on_card for word in words)
        return beyond_the_card >= FEWEST_WORDS and phrase in sent and not any(phrase in line for line in lines)

    return " … ".join(piece for piece in message.pasted if is_foreign(_words(piece))) or None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
