"""The worker's page as chat messages for a language model, and reading the forms that the model fills in."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from dm.turn import Json
from simulator.users.base import FormField, View

STOP, GIVE_UP = "###STOP###", "###GIVE UP###"
LONGEST_ANSWER = 200  # characters, as on the page
_ENDINGS = (
    f"When the assistant has dealt with what is on your card, write only {STOP}. "
    f"If it cannot help after several tries, write only {GIVE_UP}."
)


def chat_messages(view: View, prompt: str, persona: str, note: str) -> list[Json]:
    """Lay out the chat with its roles turned round, so that the model's own part is the worker's.

    `note` follows the system's last words, since some models' templates demand that the roles alternate.
    """
    card = written_card(view.card)
    messages = [{"role": "system", "content": "\n\n".join(filter(None, [prompt, persona, _ENDINGS, card]))}]
    for line in view.transcript:
        messages.append({"role": "user" if line["speaker"] == "system" else "assistant", "content": line["text"]})
    is_new_card = view.stage > 1 and not view.turns
    notes = [f"That step is over, and you have a new card.\n{card}" if is_new_card else "", note]
    messages[-1]["content"] += "".join(f"\n\n[Not from the assistant: {text}]" for text in notes if text)
    return messages


def written_card(card: Mapping[str, Any]) -> str:
    """Write out all that the page shows of a card."""
    lines = [f"Your card: {card['title']}", card["now"] and f"It is {card['now']}.", card.get("scenario")]
    lines += [f"{fact['label']}: {fact['text']}" for fact in card["facts"]]
    if card["ask"]:
        lines.append(f"Ask the assistant for: {', '.join(detail['label'] for detail in card['ask'])}")
    return "\n".join(filter(None, lines))


def written_form(request: str, fields: Sequence[FormField]) -> str:
    """Write a form, and how to answer it."""
    lines = [f"{request} Write no message now, but one line for each of these, as `name: answer`."]
    for name, label, choices in fields:
        listed = "".join(f"\n  {number}. {choice}" for number, choice in enumerate(choices, start=1))
        lines.append(f"{name}: {label}{listed and ' Choose one:'}{listed}")
    return "\n".join(lines)


def read_form(written: str | Mapping[str, Any], fields: Sequence[FormField]) -> dict[str, str]:
    """Read the answers to a form, from a mapping, JSON or lines. One that cannot be read is left out."""
    given = _by_name(written, fields) if isinstance(written, str) else written
    answers = {}
    for name, _, choices in fields:
        answer = "" if given.get(name) is None else str(given[name]).strip()
        if answer := _chosen(answer, choices) if choices else answer[:LONGEST_ANSWER]:
            answers[name] = answer
    return answers


def _by_name(text: str, fields: Sequence[FormField]) -> Mapping[str, Any]:
    with suppress(ValueError):
        return dict(from_json(text[text.index("{") : text.rindex("}") + 1]))
    text, found = re.sub(r"[*`]|###.*?###", "", text).strip(), {}
    for name, label, _ in fields:
        heading = "|".join(re.escape(words.rstrip(".?:")) for words in (name, label))
        if line := re.search(rf"(?im)^[-\d.) ]*(?:{heading})[.?]? *[:=] *(.+)", text):
            found[name] = line[1]
    is_bare_answer = len(fields) == 1 and not found and "\n" not in text
    return {fields[0].name: text} if is_bare_answer else found


def _chosen(answer: str, choices: Sequence[str]) -> str:
    """The choice that is named, or else numbered. Where the choices are numbers, a number is only ever a name."""
    by_words = {_plain(choice): choice for choice in choices}
    number, words = re.findall(r"^(\d{1,3}\b)?[.):]?(.*)", _plain(answer), re.DOTALL)[0]
    if named := by_words.get(_plain(answer)) or by_words.get(_plain(words)) or by_words.get(number):
        return named
    is_numbered = number and 1 <= int(number) <= len(choices) and not any(map(str.isdigit, choices))
    return choices[int(number) - 1] if is_numbered else ""


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".!\"' ")
