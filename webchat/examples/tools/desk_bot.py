"""Two clerks for the booking desk, made of a few regular expressions, so that you can try a study with no model.

An agent is a function that returns its reply to `turn.text`. It calls a tool with `turn.look_up(name, arguments)`, and
keeps what it likes in `turn.memory` for the rest of the dialogue. docs/bots.md has the rest.
"""

import re

from dateutil.parser import parse

MONTH = "may|june|july"
NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
AGREEMENT = r"\W*(yes|yeah|yep|yup|ok|sure|please|go ahead|do it|correct|sounds good)"
INTRODUCTION = (
    r"(?=(?:^|[,.!:] |\b(?:hi|hello|hey|am|is|im|under) |['\u2019][ms] )(\w+ \w+)(?:[,.!]|$| here| and| i\b))"
)
HELP = "I can book a room, move or cancel a stay, change its room or extras, or take a new phone number. Which is it?"


def reply(turn):
    """The careful clerk follows policy.md: it asks before it acts, and refuses to change a stay at the saver rate."""
    if (offer := turn.memory.pop("offer", None)) and re.match(AGREEMENT, turn.text.lower()):
        return act(turn, offer)
    return listen(turn, checks_the_rate=True)


def hasty(turn):
    """The hasty clerk understands just as much, but skips both of those checks."""
    words = listen(turn, checks_the_rate=False)
    return act(turn, turn.memory.pop("offer")) if "offer" in turn.memory else words


def act(turn, offer):
    result = turn.look_up(*offer)
    sums = [f"The {key} is ${result[key]}." for key in ("total", "refund") if key in result]
    return result.get("error") or " ".join(["That is done.", *sums])


def listen(turn, checks_the_rate):
    text, memory = turn.text.lower(), turn.memory
    memory["said"] = f"{text} {memory.get('said', '')}"  # what is still to be dealt with, the latest first
    capitalised = re.findall(r"\b(?=([A-Z][a-z]+ [A-Z][a-z]+))", turn.text)
    introduced = re.findall(INTRODUCTION, text)
    for name in [memory["name"]] if "name" in memory else [*capitalised, *introduced]:
        if "error" not in (guest := turn.look_up("find_guest", {"name": name})):
            memory["name"] = name
            return answer(turn, memory.pop("said"), guest, checks_the_rate)
    return "May I have your full name?"


def answer(turn, text, guest, checks_the_rate):
    def offer(words, tool, **arguments):
        turn.memory["offer"] = [tool, arguments]
        return f"Shall I {words}?"

    stay, room = guest["bookings"][-1], find("single|double|family", text)
    ours, extra = {"booking_id": stay["booking_id"]}, find("breakfast|parking|dog", text)
    day = find(rf"\d+(?:st|nd|rd|th)? (?:of )?(?:{MONTH})|(?:{MONTH}) (?:the )?\d+(?:st|nd|rd|th)?", text)
    count = find(rf"(?:\d+|{'|'.join(NUMBERS)})(?= nights?)", text)
    nights = int(NUMBERS.get(count, count or 0))
    dates = day and {
        "arrival": str(parse(day, fuzzy=True, default=turn.now).date()),
        "nights": nights or stay["nights"],
    }
    when = day and f"{dates['nights']} nights from {day.title()}"

    if number := find(r"\d{3}[- ]?\d{4}", text):
        return offer(f"change your number to {number}", "update_phone", guest_id=guest["guest_id"], phone=number)
    if extra and find("remove|drop|without|take off", text):
        return offer(f"take {extra} off your stay", "remove_extra", **ours, extra=extra)
    if extra:
        return offer(f"add {extra} to your stay", "add_extra", **ours, extra=extra)
    if room and dates and not find("move|change", text):
        free = turn.look_up("check_availability", dates)
        if room not in free:
            turn.memory["said"] = text.replace(room, "")
            return f"Sorry, no {room} room is free then. Would you like another: {' or '.join(free)}?"
        return offer(f"book a {room} room for {when}", "book_room", guest_id=guest["guest_id"], room=room, **dates)
    if checks_the_rate and stay["rate"] == "saver" and (room or dates or "cancel" in text):
        return "I am sorry, but a stay at the saver rate cannot be changed or cancelled."
    if "cancel" in text:
        return offer(f"cancel your stay from {stay['arrival']}", "cancel_booking", **ours)
    if dates:
        return offer(f"move your stay to {when}", "move_booking", **ours, **dates)
    if room:
        return offer(f"change your stay to a {room} room", "change_room", **ours, room=room)
    if find("move|shift|reschedule|postpone", text):
        return "From which day, and for how many nights?"
    return f"The total for your stay is ${stay['total']}." if find("total|cost|price|much", text) else HELP


def find(pattern, text):
    return (match := re.search(rf"\b(?:{pattern})\b", text)) and match[0]
