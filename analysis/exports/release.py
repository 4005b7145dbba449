"""A whole log as a data release: a file of JSON Lines for each table, a manifest and a data card."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import chain, islice, product
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from analysis.exports.data_card import data_card
from analysis.log import migrations, outcomes
from analysis.log.database import Log, Row
from analysis.log.masking import worker_ids
from analysis.log.released import FORMAT, MANIFEST, RELEASED, RELEASED_KEYS, VERSION
from analysis.log.tables import count_rows, read_rows, schema
from analysis.log.visits import person_of
from analysis.progress import tracked
from analysis.results.privacy import mask_personal_details
from dm.domains.table.description import DOMAIN_FILE
from dm.files.settings import read_toml

_PRIVATE_KEY = re.compile(
    r"(?i)(.*[_-])?(url|uri|endpoint|key|apikey|secret|password|token|authorization|authentication|headers)"
    r"|key_variable|api_base|connection_string|contact|workspace|project"
)
_PATH_KEYS = ("domain", "timetable", "templates", "users", "consent", "instructions", "task_list")


def write_release(log: Log, folder: Path, study: Path) -> None:
    """Write a log that is open for reading into an empty folder. `study` is the folder that the log is in."""
    mask_personal_details(log)
    writer = _ReleaseWriter(log, folder, study)
    tables = {table: writer.write(table, list(columns)) for table, columns in schema(log).items() if table in RELEASED}
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "schema": sorted(migrations.applied(log.conn)),
        "fingerprint": outcomes.fingerprint(log),
        "tables": tables,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    card = data_card(log, {table: about["rows"] for table, about in tables.items()})
    (folder / "README.md").write_text(card, encoding="utf-8")


class _ReleaseWriter:
    def __init__(self, log: Log, folder: Path, study: Path) -> None:
        self.log, self.folder, self.study, self.files = log, folder, study, 0
        self.pseudonyms = {"": ""}  # an erased worker's dialogues stay nameless
        spellings = defaultdict(list)
        for worker in sorted(worker_ids(log)):
            spellings[person_of(worker)].append(worker)
        for own in spellings.values():  # IDs that differ only by case are one person's, and so must their pseudonyms be
            self.pseudonyms |= zip(own, _in_each_case(log.pseudonym(own[0]), len(own)), strict=False)

    def write(self, table: str, in_the_log: list[str]) -> Row:
        """Write a table's file, and give its entry in the manifest."""
        forms = RELEASED[table].forms()
        columns, count = [column for column in in_the_log if column in forms], 0
        changes, encode = list(self._changes(table)), msgspec.json.Encoder().encode
        rows = tracked(read_rows(self.log, table, columns), count_rows(self.log, table), f"Writing {table}")
        with (self.folder / f"{table}.jsonl").open("wb") as file:
            for values in chain(rows, self._missing_settings() if table == "study" else []):
                row = dict(zip(columns, values, strict=True))
                if table == "study" and not any(fnmatchcase(row["key"], pattern) for pattern in RELEASED_KEYS):
                    continue
                for column, change in changes:
                    if row[column] is not None:
                        row[column] = change(row[column])
                if table == "study":
                    row["value"] = _without_folders(row["key"], row["value"])
                file.write(encode(row) + b"\n")
                count += 1
        return {"rows": count, "columns": {column: forms[column] for column in columns}}

    def _missing_settings(self) -> Iterator[tuple[str, str]]:
        """A log from 0.1.0 lacks its table's `domain.toml`, which judging needs."""
        path = self.study / (self.log.setting("domain") or "") / DOMAIN_FILE
        is_table = (self.log.setting("sketch") or {}).get("kind") == "table"
        if is_table and not self.log.setting("domain_file") and path.is_file():
            yield "domain_file", json.dumps(read_toml(path))

    def _changes(self, table: str) -> Iterator[tuple[str, Callable[[Any], object]]]:
        plan = RELEASED[table]
        groups: list[tuple[str, Callable[[Any], object]]] = [
            (plan.json, json.loads if table == "study" else msgspec.Raw),  # only a setting may hold a NaN
            (plan.workers, self._pseudonym),
            (plan.settings, lambda stored: _without_access(json.loads(stored))),
            (plan.summaries, lambda stored: json.loads(stored) | {"flags": {}}),
            (plan.files, lambda data: self._save_file(table, data)),
            (plan.logs, lambda image: self._save_log(table, image)),
        ]
        yield from ((column, change) for columns, change in groups for column in columns.split())

    def _pseudonym(self, worker: str) -> str:
        return self.pseudonyms[worker] if worker in self.pseudonyms else self.log.pseudonym(worker)

    def _save_file(self, table: str, data: bytes) -> str:
        (path := self._next_path(table).with_suffix(".npz")).write_bytes(data)
        return path.relative_to(self.folder).as_posix()

    def _save_log(self, table: str, image: bytes) -> str:
        (folder := self._next_path(table)).mkdir()
        with Log.from_image(image) as inner:
            write_release(inner, folder, self.study)
        return folder.relative_to(self.folder).as_posix()

    def _next_path(self, table: str) -> Path:
        self.files += 1
        (self.folder / table).mkdir(exist_ok=True)
        return self.folder / table / str(self.files)


def _in_each_case(name: str, most: int) -> Iterator[str]:
    return map("".join, islice(product(*(dict.fromkeys([letter, letter.upper()]) for letter in name)), most))


def _without_access(settings: Any) -> Any:
    """Leave out, at any depth, addresses, keys, accounts, and what a filter selects, which may be workers' IDs."""
    if isinstance(settings, list):
        return list(map(_without_access, settings))
    if not isinstance(settings, dict):
        return settings
    if "filter_id" in settings:
        return {"filter_id": settings["filter_id"]}
    return {
        key: part if key == "questions" else _without_access(_without_folders(key, part))
        for key, part in settings.items()
        if not _PRIVATE_KEY.fullmatch(key)
    }


def _without_folders(key: str, value: Any) -> Any:
    """Keep only the name of one of the study's files, since its path can name the researcher."""
    return PureWindowsPath(value).name if key in _PATH_KEYS and isinstance(value, str) else value  # either slash
