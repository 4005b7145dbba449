"""Drafted domains on people's turns: python -m benchmarks.multiwoz DB_FOLDER DIALOGUES.json.zip [--errors TABLE]

DB_FOLDER has MultiWOZ's hotel_db.json and its like. The dialogues are a split of MultiWOZ 2.1 with users' acts, as in
ConvLab's data/multiwoz. A turn counts for a table if its acts are about that table alone. It is right if the SLU gives
every labelled inform and request, and no other.

Labels that no system over the table could use are left out: bookings, names, and values that are in no row. A value
that the corpus has in the dialogue's state, but not among the turn's acts, may be given or not.

The labels have many errors, so a second figure keeps to the turns whose acts, state and words agree.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from time import process_time
from typing import Any
from zipfile import ZipFile

import click
from rapidfuzz import fuzz, process

from dm import Item, new_domain
from dm.domains.table.domain import TableDomain

TABLES = ("hotel", "train", "attraction", "restaurant")
# The corpus's names for the tables' columns, where they differ.
COLUMNS = {"addr": "address", "post": "postcode", "fee": "entrance_fee", "price": "pricerange"}
TRAIN_COLUMNS = {"arrive": "arriveby", "leave": "leaveat", "depart": "departure", "dest": "destination"}
TRAIN_COLUMNS |= {"id": "train_id", "ticket": "price", "time": "duration"}
ALIKE = {"train_id": "trainid", "price": "pricerange"}  # the corpus has one label for a hotel's two prices
TIMES = ("arriveby", "leaveat")
UNSET = ("", "not mentioned", "none")
ANYTHING = ("dontcare", "donotcare", "dontnotcare", "dont")

Turn = dict[str, Any]


def normal(act: str, slot: str, value: str = "") -> Item:
    """An item in the form in which labels and parses are compared. A time's "after" or "by" is not labelled."""
    value = value.lower().rpartition(" ")[2].zfill(5) if slot in TIMES and ":" in value else value.lower()
    value = value.replace(" ", "").replace("'", "")
    return Item(act, ALIKE.get(slot, slot), "any" if value in ANYTHING else value)


def labels(turn: Turn, table: str, act: str) -> list[tuple[str, str]]:
    names = TRAIN_COLUMNS if table == "train" else COLUMNS
    pairs = turn["dialog_act"].get(f"{table}-{act}".title(), [])
    return [(names.get(slot.lower(), slot.lower()), value) for slot, value in pairs]


def turns_about(table: str, dialogues: dict[str, Any]) -> Iterator[tuple[Turn | None, Turn, Turn]]:
    """Each user's turn about this table alone, between the system's turns."""
    for log in (dialogue["log"] for dialogue in dialogues.values()):
        for at in range(0, len(log) - 1, 2):
            if {act.partition("-")[0].lower() for act in log[at]["dialog_act"]} - {"general"} == {table}:
                yield log[at - 1] if at else None, log[at], log[at + 1]


def system_acts(turn: Turn | None, table: str, domain: TableDomain) -> list[Item]:
    if not turn:
        return [Item("hello")]
    asked = [slot for slot, _ in labels(turn, table, "request") if slot in domain.ontology.slots]
    return [Item("request", asked[0])] if asked else [Item("offer")]


def state_in(turn: Turn | None, table: str) -> set[Item]:
    slots = turn["metadata"][table]["semi"] if turn else {}
    known = {slot: value for slot, value in slots.items() if value not in UNSET and slot != "name"}
    return {normal("inform", slot.lower(), value) for slot, value in known.items()}


def as_in_the_table(label: Item, usable: set[Item]) -> Item:
    """A table and its labels spell a few values differently, such as "mutliple sports"."""
    values = [item.value for item in usable if item[:2] == label[:2] and item.value.isalpha()]
    closest = process.extractOne(label.value, values, scorer=fuzz.ratio, score_cutoff=90)
    return label._replace(value=closest[0]) if closest else label


def is_consistent(gold: set[Item], before: set[Item], after: set[Item], text: str) -> bool:
    """Whether a turn's informs are just what changed in the state, and each value is in its words."""
    informs, letters = {item for item in gold if item.act == "inform"}, text.lower().replace(" ", "").replace("'", "")
    is_said = all(item.value.lstrip("0") in letters or item.value in ("yes", "no", "any") for item in informs)
    return is_said and after - before <= informs <= after


def score(table: str, domain: TableDomain, dialogues: dict[str, Any], show_errors: bool) -> Counter[str]:
    columns = next(iter(domain.data.columns.values()))
    usable = {normal("inform", slot, value) for slot in columns.keys() - {"name"} for value in {"any", *columns[slot]}}
    usable |= {normal("request", slot) for slot in columns.keys() - {"name"}}
    counts: Counter[str] = Counter()
    domain.warm_up()
    for before, turn, after in turns_about(table, dialogues):
        gold = {normal("inform", *pair) for pair in labels(turn, table, "inform")}
        gold |= {normal("request", slot) for slot, _ in labels(turn, table, "request")}
        gold = {as_in_the_table(item, usable) for item in gold}
        gold = {item for item in gold if item in usable or (item.slot in TIMES and ":" in item.value)}
        state = state_in(after, table)
        text, started = turn["text"].replace(" n't", "n't").replace(" '", "'"), process_time()
        parse = domain.understand(text, system_acts(before, table, domain), datetime.min)
        counts["microseconds"] += round(1e6 * (process_time() - started))
        found = set()
        for act, slot, value in parse:
            if act == "confirm":  # the corpus has no such act: "is it cheap?" is labelled in either way
                act, value = ("request", "") if normal("request", slot) in gold else ("inform", value)
            if slot in columns and slot != "name" and (act == "request" or (act == "inform" and value)):
                found.add(normal(act, slot, value))
        extra, missed = found - gold - state, gold - found
        is_right = not (extra or missed)
        counts.update(turns=1, right=is_right)
        if is_consistent(gold, state_in(before, table), state, text):
            counts.update(consistent=1, consistent_right=is_right)
        if show_errors and not is_right:
            print(text, *(f"+{item}" for item in extra), *(f"-{item}" for item in missed))
    return counts


@click.command()
@click.argument("tables", type=click.Path(exists=True, path_type=Path))
@click.argument("split", type=click.Path(exists=True, path_type=Path))
@click.option("--errors", type=click.Choice(TABLES), multiple=True, help="Print this table's wrong turns.")
def main(tables: Path, split: Path, errors: tuple[str, ...]) -> None:
    with ZipFile(split) as archive:
        dialogues = json.loads(archive.read(split.stem))
    for table in errors or TABLES:
        with tempfile.TemporaryDirectory() as folder:
            domain = new_domain(tables / f"{table}_db.json", folder)
        n = score(table, domain, dialogues, bool(errors))
        print(
            f"{table}: {n['right'] / n['turns']:.1%} of {n['turns']} turns, "
            f"{n['consistent_right'] / n['consistent']:.1%} of the {n['consistent']} with consistent labels, "
            f"{n['microseconds'] / n['turns'] / 1000:.2f} ms a turn"
        )


if __name__ == "__main__":
    main()
