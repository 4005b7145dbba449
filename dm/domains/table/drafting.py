"""Drafting a domain's folder from a table: which columns to search by, and files that are ready to edit."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomli_w

from dm.domains.table.catalogue import USERS_FILE, Catalogue
from dm.domains.table.description import DOMAIN_FILE, language
from dm.domains.table.keys import by_slot, key_of, merged, slot_name, words_of
from dm.errors import InputError, suggest
from dm.files.sheets import read_tables
from dm.provider import Columns, Provider, Tables

MAX_SEARCHED = 4  # more would make for long cards
LONGEST_VALUE = 40  # characters, on average, that a worker can be asked to type
MAX_COLUMNS = 200
TABLE = "table"
_ID = re.compile(r"(.*_)?id")

_DOMAIN_NOTE = """\
# Drafted by `crowdstage domain new`. Edit freely: docs/domains.md describes every key.
# A slot is a column. Users find rows by those with search = true, and can ask about any.

"""
_USERS_NOTE = """\
# The goals and stages of this domain's tasks: docs/simulator.md describes every key.
# A goal can use only slots that have search = true in domain.toml.

"""


def new_domain(
    source: Path, folder: Path, table: str = "", search: Iterable[str] = (), encoding: str = "utf-8"
) -> Catalogue:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not empty. Choose another folder.")
    name, columns = _chosen_table(source, table, encoding)
    data = Tables({TABLE: {slot: merged(values) for slot, values in by_slot(columns).items()}})
    if data.row_count(TABLE) < 2 or len(columns) > MAX_COLUMNS:
        raise InputError(f"{source} must have at least two rows below its header, and at most {MAX_COLUMNS} columns.")
    labels = dict(zip(data.fields(TABLE), columns, strict=True))
    title = _title(data)
    searched = list(dict.fromkeys(map(slot_name, search))) or _searchable(data, title)
    for slot in searched:
        if slot not in labels:
            raise InputError(f"{source} has no column {slot!r}. {suggest(slot, labels)}")
    if not any(data.field_size(TABLE, slot) > 1 for slot in searched):
        raise InputError(f"{source}: the rows do not differ in {', '.join(searched)}. Choose columns with --search.")

    is_csv = source.suffix.lower() in (".csv", ".tsv", ".txt") and encoding == "utf-8"
    file = f"{TABLE}.csv" if is_csv else f"{TABLE}.json"
    informative = [slot for slot in labels if data.field_size(TABLE, slot) > 1 and not _ID.fullmatch(slot)]
    slots = list(dict.fromkeys([*searched, *informative]))
    description = {
        "version": 1,
        "name": name,
        "noun": _noun(name),
        "tables": [{"file": file, "describe": f"{'number ' * _filled(data, title)[0].isdigit()}{{{title}}}"}],
        "slots": {slot: _slot_entry(data, slot, labels[slot], slot in searched) for slot in slots},
        "understanding": {"affirm()": []},
        "replies": language()["replies"],
    }
    users = _users(_noun(name), searched, _details(data, [slot for slot in slots if slot not in (title, *searched)]))
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    _write(
        folder,
        {
            file: source.read_bytes() if is_csv else json.dumps(rows, indent=1, ensure_ascii=False).encode(),
            DOMAIN_FILE: (_DOMAIN_NOTE + tomli_w.dumps(description)).encode(),
            USERS_FILE: (_USERS_NOTE + tomli_w.dumps(users)).encode(),
        },
    )
    return Catalogue.load(folder)


def _chosen_table(source: Path, table: str, encoding: str) -> tuple[str, Columns]:
    tables = read_tables(source, encoding)
    if table in tables or (len(tables) == 1 and not table):
        return (name := table or next(iter(tables))), tables[name]
    raise InputError(f"{source}: say which table to use, with --table. {suggest(table, tables)}")


def _filled(data: Provider, slot: str) -> list[str]:
    return [value for row in range(data.row_count(TABLE)) if (value := data.value(TABLE, slot, row))]


def _is_short(values: list[str]) -> bool:
    return sum(map(len, values)) <= LONGEST_VALUE * len(values)


def _title(data: Provider) -> str:
    """The column that names a row: one that is called so, or else a varied one in words, or else the most varied."""

    def fitness(slot: str) -> tuple[bool, bool, bool, int]:
        titles, is_detail = language()["usual"]["titles"], re.fullmatch(language()["usual"]["details"], slot)
        in_words = any(map(str.isalpha, _filled(data, slot)[0])) and not is_detail and _is_short(_filled(data, slot))
        in_words = in_words and 2 * data.field_size(TABLE, slot) > data.row_count(TABLE)
        return slot in titles, slot.rpartition("_")[2] in titles, in_words, data.field_size(TABLE, slot)

    return max(data.fields(TABLE), key=fitness)


def _searchable(data: Provider, title: str) -> list[str]:
    """Columns that sort rows into kinds. A small table may have none, and then the nearest thing will do."""
    ranks: dict[str, int] = {}
    for slot in data.fields(TABLE):
        values, size = _filled(data, slot), data.field_size(TABLE, slot)
        if size > 1 and slot != title and _is_short(values) and 2 * len(values) > data.row_count(TABLE):
            is_measure = size > 12 and not any(map(str.isalpha, values[0]))
            is_detail = is_measure or re.fullmatch(language()["usual"]["details"], slot)
            ranks[slot] = 2 if is_detail else int(size == len(values) or size > max(len(values) / 2, 12))
    best = [slot for slot in ranks if ranks[slot] == min(1, *ranks.values())]
    # Yes-or-no columns come last, since they say the least.
    kept = sorted(best, key=lambda slot: data.field_size(TABLE, slot) == 2)[:MAX_SEARCHED]
    return [slot for slot in best if slot in kept] or [title]


def _details(data: Provider, unstated: list[str]) -> list[str]:
    """What a card can ask for: short, and mostly known."""
    filled = {slot: _filled(data, slot) for slot in unstated}
    return [slot for slot, values in filled.items() if _is_short(values) and len(values) >= 0.8 * data.row_count(TABLE)]


def _noun(name: str) -> str:
    words = slot_name(re.sub(r"(?i)[_ -]?(db|data|table|list)$", "", name) or name).replace("_", " ").strip()
    return re.sub(r"(?<=[^su])s$", "", re.sub(r"ies$", "y", words))


def _slot_entry(data: Tables, slot: str, column: str, is_searched: bool) -> dict[str, Any]:
    usual, others = language()["usual"], {key_of(words_of(other)) for other in data.fields(TABLE) if other != slot}
    names = _alike(column, usual["words"])
    label = next((name for name in names if key_of(words_of(name)) == key_of(words_of(column))), column)
    label = slot.replace("_", " ").strip() if "_" in column or re.search("[a-z][A-Z][a-z]{2}", column) else label
    words = [name for name in names if name != label.lower() and key_of(words_of(name)) not in others]
    entry: dict[str, Any] = {"label": label[:1].upper() + label[1:], "search": is_searched, "words": words}
    if is_searched:
        values = data.index(TABLE, slot)
        taken = {value.lower() for value in values}
        alike = {value: _alike(value, usual["synonyms"]) for value in values if len(values) < 100}
        entry["synonyms"] = {value: [n for n in names if n not in taken] for value, names in alike.items() if names}
    return entry


def _alike(name: str, groups: list[list[str]]) -> list[str]:
    key = key_of(words_of(name))
    return next((group for group in groups if key in (key_of(words_of(other)) for other in group)), [])


def _users(noun: str, searched: list[str], details: list[str]) -> dict[str, Any]:
    stages: dict[str, Any] = {"find": {"goal": "find", "step": "Find one", "title": f"Ask for this {noun}"}}
    if details:
        about = {"step": "Get details", "title": f"Ask about that {noun}"}
        stages["details"] = {"ask": min(2, len(details)), "among": details, **about}
    stages["changed goal"] = {"goal": "another", "step": "New plans", "title": "Your plans have changed"}
    first, *others = searched
    return {
        "version": 1,
        "task": {"stages": list(stages)},
        "stages": stages,
        "goals": {
            "find": {"chance": 1, "same_row": True, "sampled": [first], "optional": dict.fromkeys(others, 0.7)},
            "another": {"same_row": True, "sampled": searched},
        },
        "sources": {slot: f"{TABLE}.{slot}" for slot in searched},
    }


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """All of the files or none."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            for name, contents in files.items():
                (Path(draft) / name).write_bytes(contents)
            folder.mkdir(exist_ok=True)
            for name in files:
                shutil.move(Path(draft) / name, folder / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot write it ({error.strerror}). Choose another folder.") from error
