"""Drafting a domain's folder from a table, in files that are ready to edit."""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import tomli_w
from msgspec import json

from dm.domains.table.columns import Column, searchable, title_of
from dm.domains.table.description import DOMAIN_FILE, Description, language
from dm.domains.table.domain import USERS_FILE, TableDomain
from dm.domains.table.keys import by_slot, key_of, slot_name, words_of
from dm.errors import InputError, suggest
from dm.files import write_whole
from dm.files.tables import read_tables
from dm.provider import Columns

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
    source: Path | str, folder: Path | str, table: str = "", search: Iterable[str] = (), encoding: str = "utf-8"
) -> TableDomain:
    source, folder = Path(source), Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is not empty. Choose another folder.")
    name, columns = _chosen_table(source, table, encoding)
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{source} has {len(columns):,} columns, and the limit is {MAX_COLUMNS}. Remove some.")
    if len(next(iter(columns.values()))) < 2:
        raise InputError(f"{source} must have at least two rows below its header.")
    labels = dict(zip(by_slot(columns), columns, strict=True))
    filled = {slot: Column.of(columns[label]) for slot, label in labels.items()}
    filled = {slot: column for slot, column in filled.items() if column.values}
    title = title_of(filled) if filled else ""
    searched = list(dict.fromkeys(map(slot_name, search))) or searchable(filled, title)
    for slot in searched:
        if slot not in filled:
            raise InputError(f"{source} has no column {slot!r} with values in it. {suggest(slot, filled)}")
    if not any(filled[slot].size > 1 for slot in searched):
        raise InputError(f"{source}: the rows do not differ in {', '.join(searched)}. Choose columns with --search.")

    is_csv = source.suffix.lower() in (".csv", ".tsv", ".txt") and encoding == "utf-8"
    file = f"{TABLE}.csv" if is_csv else f"{TABLE}.json"
    informative = [slot for slot, column in filled.items() if column.size > 1 and not _ID.fullmatch(slot)]
    slots = list(dict.fromkeys([*searched, *informative]))
    description = {
        "version": 1,
        "name": name,
        "noun": _noun(name),
        "tables": [{"file": file, "describe": f"{'number ' * filled[title].values[-1].isdigit()}{{{title}}}"}],
        "slots": {slot: _slot_entry(filled, slot, labels[slot], slot in searched) for slot in slots},
        "understanding": {"affirm()": []},
        "replies": language()["replies"],
    }
    details = [slot for slot in slots if slot not in (title, *searched) and filled[slot].suits_a_card]
    catalogue = TableDomain.build(Description.model_validate(description), [(TABLE, columns)], folder)
    files = {
        file: source.read_bytes() if is_csv else _as_json(columns),
        USERS_FILE: (_USERS_NOTE + tomli_w.dumps(_users(_noun(name), searched, details))).encode(),
        DOMAIN_FILE: (_DOMAIN_NOTE + tomli_w.dumps(description)).encode(),
    }
    _write(folder, files)
    return catalogue


def _chosen_table(source: Path, table: str, encoding: str) -> tuple[str, Columns]:
    tables = read_tables(source, encoding)
    if table in tables or (len(tables) == 1 and not table):
        return (name := table or next(iter(tables))), tables[name]
    raise InputError(f"{source}: say which table to use, with --table. {suggest(table, tables)}")


def _as_json(columns: Columns) -> bytes:
    rows = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return b"[\n%s\n]\n" % b",\n".join(map(json.encode, rows))


def _noun(name: str) -> str:
    words = slot_name(re.sub(r"(?i)[_ -]?(db|data|table|list)$", "", name) or name).replace("_", " ").strip()
    return re.sub(r"(?<=[^su])s$", "", re.sub(r"ies$", "y", words))


def _slot_entry(columns: Mapping[str, Column], slot: str, column: str, is_searched: bool) -> dict[str, Any]:
    usual, others = language()["usual"], {key_of(words_of(other)) for other in columns if other != slot}
    names = _alike(column, usual["words"])
    label = next((name for name in names if key_of(words_of(name)) == key_of(words_of(column))), column)
    label = slot.replace("_", " ").strip() if "_" in column or re.search("[a-z][A-Z][a-z]{2}", column) else label
    words = [name for name in names if name != label.lower() and key_of(words_of(name)) not in others]
    entry: dict[str, Any] = {"label": label[:1].upper() + label[1:], "search": is_searched, "words": words}
    if is_searched:
        values = dict.fromkeys(columns[slot].values)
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
