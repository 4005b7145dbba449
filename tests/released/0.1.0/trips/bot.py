"""A small transit bot to copy. Try it with: crowdstage chat --policy python --function examples/bot:reply"""

import re

PLACE = r"(.+?)(?=,|[.?!]*$| (?:from|to|at|by|on|and [bi]\w*|over|using|\w+ing (?:at|by|in|for|up|the|around))\b)"
CLOCK = r"(\d{1,2}(?::\d\d)? ?[ap]m)"
WISHES = {
    "from": rf"\b(?:from|starting out at) {PLACE}",
    "to": rf".*\b(?:to|heading for|ending up at) (?!go|get|be |travel|leave|arrive|change|switch){PLACE}",
    "departure_time": rf"(?<!arrive )\b(?:at|around) {CLOCK}",
    "arrival_time": rf"\b(?:by|before|arrive at) {CLOCK}",
    "vehicle": r"\b(bus|subway|train|ferry)\b",
}
QUESTIONS = {
    "duration": ("how long|minutes|travel time|long trip", "It takes {}."),
    "transfers": ("transfer|change|switch", "It has {}."),
    "stops": ("stops|stations", "You ride {}."),
    "distance": ("how far|miles|distance", "It's about {}."),
}


def reply(turn):
    """`turn.text` is what the worker said, and `turn.memory` lasts for the dialogue."""
    said = {slot: found[1] for slot, pattern in WISHES.items() if (found := re.search(pattern, turn.text, re.I))}
    if not said and (details := turn.memory.get("details")):
        asked = [slot for slot, (cue, _) in QUESTIONS.items() if re.search(cue, turn.text, re.I)]
        return " ".join(QUESTIONS[slot][1].format(details[slot]) for slot in asked) or "What else would you like?"

    earlier = {} if "from" in said and "to" in said else turn.memory.get("trip", {})
    if "departure_time" in said or "arrival_time" in said:
        earlier = {slot: value for slot, value in earlier.items() if not slot.endswith("_time")}
    trip = turn.memory["trip"] = earlier | said
    if "from" not in trip or "to" not in trip:
        return 'Where would you like to go? Say, for example, "from Union Square to the Bronx Zoo at 5 pm".'

    result = turn.look_up("find_connection", trip)  # this is how the judge knows what you offered
    if "error" in result:
        return "Sorry, I can't tell which place you mean. Please give me the whole trip again."
    turn.memory["details"] = result.get("details")
    return result["summary"]
