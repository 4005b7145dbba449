"""Names that tell apart the places that share a label, in words that a traveller can choose by."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from dm.domains.transit.geography import nearest
from dm.domains.transit.places.entries import Entry

_COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")


def name_uniquely(entries: list[Entry]) -> None:
    """Give each entry a name of its own: by its lines, a landmark, the next stop or the compass. Sights keep theirs."""
    labels = Counter(entry.label for entry in entries)
    unclear = []
    for entry in entries:
        entry.name = entry.label
        if labels[entry.label] > 1 and not entry.is_sight:
            if mark := _mark(entry):
                entry.name += f" ({mark})"
            unclear.append(entry)
    for group in _grouped(unclear, lambda entry: entry.name):
        if len(group) > 1 or group[0].name == group[0].label:
            _name_by_next_stop(group, entries)
    for group in _grouped(unclear, lambda entry: entry.name):
        if len(group) > 1:
            _name_by_compass(group)
    for group in _grouped(entries, lambda entry: entry.name):
        for number, entry in enumerate(group[1:], 2):
            entry.name += f" {number}"


def released_names(entries: list[Entry]) -> dict[str, Entry]:
    """The names that 0.1.0 gave, which its tasks and dialogues still hold. Call it before `name_uniquely`."""
    labels = Counter(entry.label for entry in entries)
    taken = Counter[str]()
    names = {}
    for entry in entries:
        if labels[entry.label] > 1 and not entry.is_sight:
            name = f"{entry.label} ({_mark(entry) or entry.kind})"
            taken[name] += 1
            names[name if taken[name] == 1 else f"{name} {taken[name]}"] = entry
    return names


def _mark(entry: Entry) -> str:
    return "/".join(entry.lines) or (f"near {entry.near}" if entry.near else "")


def _name_by_next_stop(group: list[Entry], entries: list[Entry]) -> None:
    others = [entry for entry in entries if entry.label != group[0].label and entry.kind != "crossing"]
    if others:
        _, closest = nearest([entry.position for entry in group], [other.position for other in others])
        for entry, at in zip(group, closest, strict=True):
            entry.near = others[at].label
            entry.name = f"{entry.label} (near {entry.near})"


def _name_by_compass(group: list[Entry]) -> None:
    lat, lon = (sum(entry.point[axis] for entry in group) / len(group) for axis in (0, 1))
    for entry in group:
        bearing = math.atan2((entry.point[1] - lon) * math.cos(math.radians(lat)), entry.point[0] - lat)
        entry.name = f"{entry.label} ({_COMPASS[round(bearing / math.tau * len(_COMPASS))]})"


def _grouped(entries: Iterable[Entry], key: Callable[[Entry], str]) -> list[list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())
