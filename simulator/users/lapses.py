"""Telling when a language model has stopped playing the worker: it loops, or it leaves its role."""

import re

from simulator.users.base import Spoiled, View

MOST_REPEATS = 5  # of one message in a row. A person may give up after three
SHORT_ANSWER = 3  # words, such as "yes, that's right", which many different questions may rightly get
_OUT_OF_ROLE = re.compile(
    r"^\W*(assistant|agent|system|bot)\W*:"
    r"|\bas an? (ai|language model|virtual assistant)\b"
    r"|\bi(['\u2019]m| am) (just )?an? (ai|language model|(\w+ )?assistant)(?=[,.!]| (and|so|that|here)\b|$)"
    r"|\b(how (can|may|could) i (help|assist)|i can (help|assist) you|(happy|glad|here) to (help|assist)( you)?[,.! ])"
    r"|\bno (response|reply) (is )?(needed|required) (to|for) this\b"
    r"|\b(your card says|ask your assistant|assist you|(trying|happy|like) to help you with your)\b"
    r"|\banything else (that )?i can (help|assist|do for)",
    re.IGNORECASE | re.MULTILINE,
)


def require_in_role(message: str, view: View) -> None:
    """Raise `Spoiled` if the model speaks as an assistant or about the chat, or parrots the assistant."""
    if _OUT_OF_ROLE.search(message):
        raise Spoiled("role", f"It did not speak as the customer: {message!r:.200}")
    if len(message.split()) > 2 * SHORT_ANSWER and _words(message) == _words(view.transcript[-1]["text"]):
        raise Spoiled("role", f"It repeated the assistant's words: {message!r:.200}")


def require_progress(message: str, view: View) -> None:
    """Raise `Spoiled` if the model keeps sending one message in this stage, or two by turns."""
    lines = [_words(line["text"]) for line in view.transcript[len(view.transcript) - 2 * view.turns :]]
    sent, replies = [*lines[::2], _words(message)], lines[1::2]
    for period in (1, 2):
        span = period * MOST_REPEATS
        is_repeating = len(sent) >= span and sent[-span:-period] == sent[period - span :]
        answers_new_questions = len(message.split()) <= SHORT_ANSWER and len(set(replies[1 - span :])) > 2
        if is_repeating and not answers_new_questions:
            raise Spoiled("loop", f"It sent this {MOST_REPEATS} times: {message!r:.200}")


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
