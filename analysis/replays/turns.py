"""A log's turns read again, to see what a change to the templates would do."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import json

from analysis.log.database import Log
from analysis.log.transcripts import meanings_of, task_specs
from analysis.parallel import in_shares
from dm.pipeline.acts import Item, read_items, written
from dm.pipeline.state import GREETING
from dm.slot_domain import SlotDomain
from simulator.tasks.task import task_from_json

_NOTHING = {Item("null")}

DomainLoader = Callable[[Log], SlotDomain]


class Reading(NamedTuple):
    """A typed turn, with its parse in the log and its parse now."""

    text: str
    before: str
    after: str

    @property
    def change(self) -> str:
        """How the parse differs: none, gained, lost or altered."""
        before, after = set(read_items(self.before)), set(read_items(self.after))
        if before == after:
            return "none"
        return "gained" if before == _NOTHING else "lost" if after == _NOTHING else "altered"


def reread(source: Path, domain_of: DomainLoader, processes: int = 1) -> dict[str, Any]:
    """Find the turns that a log's domain now reads otherwise than the log has them, the commonest first."""
    with Log.for_reading(source) as log:
        dialogues = list(task_specs(log).items())
    shares = in_shares(partial(_count_readings, source, domain_of), dialogues, processes, "Reading turns")
    readings = sum(shares, Counter[Reading]())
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
    """Set out what `reread` found, for a terminal."""
    lines = [
        f"{change['count']} x {change['text']!r}\n  - {change['before']}\n  + {change['after']}"
        for change in result["changes"]
    ]
    before, after = result["not_understood"].values()
    summary = (
        f"{result['changed']} of {result['turns']} turns would change. Not understood: {before} then, {after} now."
    )
    return "\n".join([*lines, summary])


def _count_readings(source: Path, domain_of: DomainLoader, dialogues: Iterable[tuple[int, str]]) -> Counter[Reading]:
    with Log.for_reading(source) as log:
        return Counter(_readings(log, domain_of(log), dialogues))


def _readings(log: Log, domain: SlotDomain, dialogues: Iterable[tuple[int, str]]) -> Iterator[Reading]:
    """Each turn is read beside what the system really said and believed before it, and on its own story's clock."""
    for dialogue, spec in dialogues:
        now = task_from_json(spec).now
        said = [GREETING]
        believed = dict[str, dict[str, float]]()
        for turn in meanings_of(log, dialogue):
            if not turn.parse or turn.heard is not None:  # it met a fault, or an outside bot read it
                continue
            yield Reading(turn.text, turn.parse, written(domain.understand(turn.text, said, now, believed)))
            said, believed = read_items(turn.act), json.decode(turn.belief)
