"""Drafting a domain's folder from a table, in files that are ready to edit."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import tomli_w
from msgspec import json

from dm.domains.table.columns import DETAILS, Column, on_cards, row_name, searchable, title_of
from dm.domains.table.description import DOMAIN_FILE, Description, language
from dm.domains.table.domain import USERS_FILE, TableDomain
from dm.domains.table.english import is_plural, is_word, singular
from dm.domains.table.headers import usual, usual_month_names, usual_synonyms
from dm.domains.table.keys import by_slot, slot_name, text_key
from dm.domains.table.loading import prepared
from dm.errors import InputError, suggest
from dm.files import write_whole
from dm.files.tables import read_tables
from dm.provider import Columns

MAX_COLUMNS = 200
TABLE = "table"
FEW_VALUES = 300  # a slot with more gets no synonyms

_DOMAIN_NOTE = """\
# Drafted by `crowdstage domain new`. Edit freely: docs/domains.md describes every key.
# A slot is a column. Users find rows by those with search = true, and can ask about any.

"""
_USERS_NOTE = """\
# The goals and stages of this domain's tasks: docs/simulator.md describes every key.
# A goal can use only slots that have search = true in domain.toml.

"""


def new_domain(
    source: Path | str, folder: Path | str, table: str = "", search: Iterable[str] = (), encoding: str = "utf-8"
) -> TableDomain:
    """Write a working domain folder from a table.

    Args:
        source: A CSV, workbook, JSON or SQLite file.
        folder: Where to write. It must be new or empty.
        table: Which table, if the file has several.
        search: The columns that users find rows by. By default they are guessed.
        encoding: Of a text file that is not UTF-8, UTF-16 or Windows-1252.

    Returns:
        The domain, as `load_domain(folder)` would give it.

    Example:
        restaurants = new_domain("examples/restaurants.csv", "restaurants", search=["food", "area"])
    """
    source, folder = Path(source), Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not empty. Choose another folder.")
    name, columns = _chosen_table(source, table, encoding)
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{source} has {len(columns):,} columns, and the limit is {MAX_COLUMNS}. Remove some.")
    if len(next(iter(columns.values()))) < 2:
        raise InputError(f"{source} must have at least two rows below its header.")
    filled = {slot: Column.of(header, columns[header]) for slot, header in zip(by_slot(columns), columns, strict=True)}
    filled = {slot: column for slot, column in filled.items() if column.size}
    title = title_of(filled) if filled else ""
    chosen = list(dict.fromkeys(_slot_called(called, filled) for called in search))
    searched = chosen or searchable(filled, title)
    for slot in searched:
        if slot not in filled:
            raise InputError(f"{source} has no column {slot!r} with values in it. {suggest(slot, filled)}")
    if not any(filled[slot].size > 1 for slot in searched):
        raise InputError(f"{source}: the rows do not differ in {', '.join(searched)}. Choose columns with --search.")

    askable = [slot for slot, column in filled.items() if column.size > 1 and not column.is_for_machines]
    details = [slot for slot in askable if slot != title and filled[slot].suits_a_card]
    details = [slot for slot in details if slot not in searched or filled[slot].type != "yes/no"]
    in_goals = chosen or _in_order(on_cards(searched, details, filled), filled)
    kept = {slot: filled[slot] for slot in (*in_goals, *searched, *askable)}
    is_csv = source.suffix.lower() in (".csv", ".tsv", ".txt") and encoding == "utf-8"
    file = f"{TABLE}.csv" if is_csv else f"{TABLE}.json"
    noun = _noun(
        name, filled[title].label if title and filled[title].type == "text" else "", [filled[slot] for slot in searched]
    )
    draft = {
        "version": 1,
        "name": name,
        "noun": noun,
        "tables": [{"file": file, "describe": row_name(filled, title, searched)}],
        "slots": {slot: _slot_entry(slot, kept, searched, in_goals, noun) for slot in kept},
        "understanding": {"affirm()": []},
        "replies": language()["replies"],
    }
    description = Description.model_validate(draft)
    domain = TableDomain(description, prepared(description, [(TABLE, columns)], folder), folder / USERS_FILE)
    users = _users(description, in_goals, [slot for slot in details if slot not in in_goals])
    files = {
        file: source.read_bytes() if is_csv else _as_json(columns),
        USERS_FILE: (_USERS_NOTE + tomli_w.dumps(users)).encode(),
        DOMAIN_FILE: (_DOMAIN_NOTE + tomli_w.dumps(draft)).encode(),
    }
    _write(folder, files)
    return domain


def _slot_called(called: str, columns: Mapping[str, Column]) -> str:
    """The slot that a header or a label means."""
    labelled = (slot for slot, column in columns.items() if text_key(column.label) == text_key(called))
    return slot_name(called) if slot_name(called) in columns else next(labelled, slot_name(called))


def _in_order(slots: Sequence[str], columns: Mapping[str, Column]) -> list[str]:
    """As in the table; but where a trip starts comes before where it ends, and bounds come last."""

    def place(slot: str) -> tuple[bool, bool, bool]:
        cues = columns[slot].usual.before
        return "from" not in cues, "to" not in cues, bool(columns[slot].bound)

    return sorted((slot for slot in columns if slot in slots), key=place)


def _chosen_table(source: Path, table: str, encoding: str) -> tuple[str, Columns]:
    tables = read_tables(source, encoding)
    if table in tables or (len(tables) == 1 and not table):
        return (name := table or next(iter(tables))), tables[name]
    raise InputError(f"{source}: say which table to use, with --table. {suggest(table, tables)}")


def _as_json(columns: Columns) -> bytes:
    rows = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return b"[\n%s\n]\n" % b",\n".join(map(json.encode, rows))


def _noun(name: str, title: str, searched: Sequence[Column]) -> str:
    """What a row is: a movie, in movies_db or Movies-2024; and a dish, in a menu whose rows are named by Dish."""
    words = re.sub(r"(?:_?(?:db|data|dataset|table|list|final|export|v?\d+))+$", "", slot_name(name)) or slot_name(name)
    head, of, rest = " ".join(words.replace("_", " ").split()).partition(" of ")
    values = {text_key(value) for column in searched if column.size <= FEW_VALUES for value in column.counts}
    *first, last = _without_a_place(head.split(), values)
    if not is_plural(last) and is_word(title.lower()) and title.lower() not in usual()["values"]["titles"]:
        return title.lower()
    return " ".join([*first, singular(last)]) + of + rest


def _without_a_place(words: list[str], values: Set[str]) -> list[str]:
    """Cut a name after its plural if the rest only says which ones: "hotels in Kent", or "hotels Miami" for a value."""
    for at, word in enumerate(words[:-1], start=1):
        if is_plural(word) and (words[at] == "in" or text_key(" ".join(words[at:])) in values):
            return words[:at]
    return words


def _slot_entry(
    slot: str, columns: Mapping[str, Column], searched: Sequence[str], in_goals: Sequence[str], noun: str
) -> dict[str, Any]:
    column = columns[slot]
    taken = {text_key(other.label) for other in columns.values()}
    taken |= {
        text_key(value) for name in searched if columns[name].size <= FEW_VALUES for value in columns[name].counts
    }
    entry: dict[str, Any] = {"label": column.label, "type": column.type}
    if column.unit:
        entry["unit"] = column.unit
    if not column.usual.header:  # "how much" is for a column of money only if the table has no price
        taken |= {text_key(word) for other in columns.values() if other.usual.header for word in other.usual.words}
    words = [word.format(noun=noun) for word in column.usual.words]
    entry |= {"search": slot in searched, "words": [word for word in words if text_key(word) not in taken]}
    if slot not in searched:
        return entry
    if column.bound:
        entry["bound"] = column.bound
    ends = [name for name in searched if columns[name].usual.before]
    if slot in ends and len(ends) > 1:
        entry |= {"required": set(ends) <= set(in_goals), "before": list(column.usual.before)}
    values = column.counts if column.size <= FEW_VALUES and column.type in ("text", "list") else ()
    keys = set(map(text_key, values))
    synonyms = {
        value: [name for name in usual_synonyms(value, keys) if text_key(name) not in taken] for value in values
    }
    synonyms |= usual_month_names(column.label, column.counts.keys())
    return entry | {"synonyms": {value: names for value, names in synonyms.items() if names}}


def _users(description: Description, in_goals: Sequence[str], details: list[str]) -> dict[str, Any]:
    noun = description.noun
    stages: dict[str, Any] = {"find": {"goal": "find", "step": "Find one", "title": f"Ask for this {noun}"}}
    if details:
        about = {"step": "Get details", "title": f"Ask about that {noun}"}
        stages["details"] = {"ask": min(DETAILS, len(details)), "among": details, **about}
    stages["changed goal"] = {"goal": "another", "step": "New plans", "title": "Your plans have changed"}
    always = [slot for slot in in_goals if description.slots[slot].required] or [in_goals[0]]
    optional = {slot: 0.7 for slot in in_goals if slot not in always}
    return {
        "version": 1,
        "task": {"stages": list(stages)},
        "stages": stages,
        "goals": {
            "find": {"chance": 1, "same_row": True, "sampled": always, "optional": optional},
            "another": {"same_row": True, "sampled": in_goals},
        },
        "sources": {slot: f"{TABLE}.{slot}" for slot, entry in description.slots.items() if entry.search},
        "phrasings": {"inform": ["{wording}"], "request": ["{wording}"]},
    }


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """All of the files or none, even after Ctrl-C."""
    try:
        with ExitStack() as undo:
            if not folder.exists():
                folder.mkdir(parents=True)
                undo.callback(folder.rmdir)
            for name, contents in files.items():
                undo.callback((folder / name).unlink, missing_ok=True)
                write_whole(folder / name, contents)
            undo.pop_all()
    except OSError as error:
        raise InputError(f"{folder}: cannot write it ({error.strerror}). Choose another folder.") from error
