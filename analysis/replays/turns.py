"""A log's turns read again, to see what a change to the templates would do."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from analysis.log.database import Log
from analysis.progress import tracked
from dm.pipeline.acts import Item, read_items, written
from dm.pipeline.state import GREETING
from dm.slots import SlotDomain
from simulator.dialogue.storage import task_from_json

_NOTHING = {Item("null")}


class Reading(NamedTuple):
    text: str
    before: str
    after: str

    @property
    def change(self) -> str:
        before, after = set(read_items(self.before)), set(read_items(self.after))
        if before == after:
            return "none"
        return "gained" if before == _NOTHING else "lost" if after == _NOTHING else "altered"


def reread(log: Log, domain: SlotDomain) -> dict[str, Any]:
    """The turns that `domain` reads otherwise than the log has them, the commonest first."""
    readings = Counter(_readings(log, domain))
    changes = [
        reading._asdict() | {"change": reading.change, "count": count}
        for reading, count in readings.most_common()
        if reading.change != "none"
    ]
    not_understood = {
        side: sum(count for reading, count in readings.items() if set(read_items(getattr(reading, side))) == _NOTHING)
        for side in ("before", "after")
    }
    return {
        "turns": readings.total(),
        "changed": sum(change["count"] for change in changes),
        "not_understood": not_understood,
        "changes": changes,
    }


def changes_as_text(result: dict[str, Any]) -> str:
    lines = [
        f"{change['count']} x {change['text']!r}\n  - {change['before']}\n  + {change['after']}"
        for change in result["changes"]
    ]
    before, after = result["not_understood"].values()
    summary = (
        f"{result['changed']} of {result['turns']} turns would change. Not understood: {before} then, {after} now."
    )
    return "\n".join([*lines, summary])


def _readings(log: Log, domain: SlotDomain) -> Iterator[Reading]:
    """Each turn is read beside what the system really said and believed before it, and on its own story's clock."""
    dialogues = log.execute("select dialogues.id, spec from dialogues join tasks on task = tasks.id").fetchall()
    for dialogue, spec in tracked(dialogues, len(dialogues), "Reading turns"):
        now, said, believed = task_from_json(spec).now, [GREETING], dict[str, dict[str, float]]()
        # A turn that met a fault has no parse, and an outside bot reads for itself.
        for turn in log.rows(
            "select text, parse, act, belief from turns"
            " where dialogue = ? and parse != '' and heard is null order by number",
            dialogue,
        ):
            yield Reading(turn["text"], turn["parse"], written(domain.understand(turn["text"], said, now, believed)))
            said, believed = read_items(turn["act"]), json.loads(turn["belief"])
