"""A drafted domain's SLU on people's turns: python -m benchmarks.restaurants CamRestDB.json woz2_test.jsonl

The data is the Cambridge Dialogue Systems Group's. Labels whose value is in no row of the table are left out.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from dm import Item, new_domain
from dm.slots import ANY


def labelled(slot: str, value: str) -> Item:
    if slot == "request":
        return Item("request", value.replace(" ", ""))
    return Item("inform", slot.replace(" ", ""), ANY if value == "dontcare" else value.strip())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        domain = new_domain(Path(sys.argv[1]), Path(folder))
    counts: Counter[str] = Counter()
    for turn in map(json.loads, Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()):
        asked = [Item("request", act.replace(" ", "")) for act in turn["system_acts"] if isinstance(act, str)]
        parse = domain.slu.understand(turn["user"], asked or [Item("offer" if turn["turn"] else "hello")])
        slots, state = domain.ontology.slots, {labelled(*pair) for pair in turn["state"].items()}
        gold = {labelled(*label) for label in turn["labels"]}
        gold = {item for item in gold if item.act == "request" or item.value in (ANY, *slots[item.slot].values)}
        found = {
            item
            for item in parse
            if item.act == "request" or (item.act == "inform" and item.slot in slots and item.value)
        }
        found -= state - gold  # a value that is said again is not labelled again
        counts.update(right=len(found & gold), extra=len(found - gold), missed=len(gold - found))
        if found != gold:
            print(
                turn["user"],
                *(f"+{item}" for item in found - gold),
                *(f"-{item}" for item in gold - found),
                file=sys.stderr,
            )
    print(dict(counts), f"F1 {2 * counts['right'] / (2 * counts['right'] + counts['extra'] + counts['missed']):.3f}")
