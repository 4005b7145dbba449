"""A simulated guest, so that you can rehearse with no model. It sees only its card and the chat, as a worker does.

It asks in words of its own, corrects a wrong offer, takes its second choice, and insists once when it is refused. It
knows only these scenarios and these clerks' replies: for your own, put a language model in its place (see study.toml).
"""

import re

from num2words import num2words

SKIMS = 0.5  # the chance of agreeing to an offer without reading it
PATIENCE = 4  # messages in a stage
DONE, GIVE_UP = "###STOP###", "###GIVE UP###"

# What a card may say; the words that a right offer has in it; and two ways to ask, a plain one and a casual one.
WISHES = {
    r"book a (?P<room>\w+) room for (?P<nights>\d+) nights from (?P<day>\d+ \w+)": (
        "book a {room} room for {nights} nights from {day}",
        "I'd like a {room} room for {nights} nights from {day}.",
        "Have you got a {room} on {day}, for {spelt} nights?",
    ),
    r"stay to (?P<nights>\d+) nights from (?P<day>\d+ \w+)": (
        "move your stay to {nights} nights from {day}",
        "Please move my stay to {nights} nights from {day}.",
        "Could I come on {day} instead, for {spelt} nights?",
    ),
    r"stay to (?P<day>\d+ \w+)": ("from {day}", "Please move my stay to {day}.", "Could I come on {day} instead?"),
    r"(?P<room>\w+) room": ("to a {room} room", "Please change my room to a {room}.", "Can I have a {room} instead?"),
    r"Add the extra “(?P<extra>\w+)”": (
        "add {extra}",
        "Please add the {extra} option.",
        "I need the {extra} extra.",
    ),
    r"Remove the extra “(?P<extra>\w+)”": (
        "take {extra} off",
        "Please remove the {extra} option.",
        "I won't need the {extra} extra after all.",
    ),
    r"[Cc]ancel your stay": ("cancel", "Please cancel my stay.", "I can't make it, so call it off."),
    r"number, (?P<phone>[\d-]+)": ("{phone}", "My new phone number is {phone}.", "You can reach me on {phone} now."),
    r"what your stay costs": ("total", "What is the total for my stay?", "What do I owe you?"),
}


def reply(turn):
    if turn.questions:
        return {}  # it has no opinions, so it leaves the survey blank
    card, heard = turn.card["scenario"], turn.text
    name = re.match(r"You are ([^,]+)", card)[1]
    right_offer, plainly, casually = read_card(card, turn)

    if not turn.turns:
        request = plainly if turn.rng.random() < 0.5 else casually
        return f"Hello, this is {name}. {request}" if turn.stage == 1 else request
    if heard.startswith(("That is done", "The total")):
        return DONE
    if heard.startswith("Shall I") and (right_offer in heard or turn.rng.random() < SKIMS):
        return "Yes, please."
    if "cannot" in heard:
        return DONE if turn.turns > 1 else f"Could you make an exception? {plainly}"
    if turn.turns >= PATIENCE:
        return GIVE_UP
    if "name" in heard:
        return f"My name is {name}."
    return f"No. {plainly}" if heard.startswith("Shall I") else plainly


def read_card(card, turn):
    """Give the entry of WISHES that fits the card, with the card's facts filled in."""
    for pattern, wordings in WISHES.items():
        if match := re.search(pattern, card):
            facts = match.groupdict()
            second_choice = re.search(r"you will take a (\w+) room", card)
            if second_choice and any("room is free" in line["text"] for line in turn.transcript):
                facts["room"] = second_choice[1]
            return [words.format(**facts, spelt=num2words(facts.get("nights", 0))) for words in wordings]
    raise ValueError(f"This guest cannot read the card {card!r}. Add it to WISHES, or use a language model.")
