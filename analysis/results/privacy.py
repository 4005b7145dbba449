"""Keeping a worker's ID out of what is shared, even when they typed it themselves."""

import re

SHORTEST_ID = 6  # anything shorter could be an ordinary word, and is no platform's ID


def without_id(text: str, worker: str) -> str:
    if len(worker) < SHORTEST_ID or worker.lower() not in text.lower():
        return text
    return re.sub(re.escape(worker), "[worker ID]", text, flags=re.IGNORECASE)
