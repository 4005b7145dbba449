"""A study's SQLite log: opening it, and reading the parts that several packages need."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from analysis.migrations import migrations
from dm.errors import InputError
from simulator.conditions import Condition

LOG_NAME = "study.db"
# A dialogue counts once it has a typed turn and is closed.
COUNTED = "dialogues.status != 'active' and exists (select 1 from turns where turns.dialogue = dialogues.id)"

Row = dict[str, Any]


class Log(Database):
    @classmethod
    def for_writing(cls, folder: Path) -> "Log":
        """Open a study's log, making it or bringing it up to date."""
        path = folder / LOG_NAME
        with _explained(path):
            log = cls(sqlite3.connect(path, timeout=2, isolation_level=None), execute_plugins=False)
            log._require_known_format(path)
            log.enable_wal()
            log.execute("pragma synchronous = full")  # a reply promises that its turn is on disk
            migrations.apply(log)
        return log

    @classmethod
    def for_reading(cls, source: Path) -> "Log":
        """Open a log, or a study's, as it is at this moment. Nothing can be written through it."""
        path = source / LOG_NAME if source.is_dir() else source
        if not path.is_file():
            raise InputError(f"{path}: no such log. A study has one once `crowdstage batch new` has run.")
        with _explained(path):
            uri = f"{path.resolve().as_uri()}?mode=ro"
            log = cls(sqlite3.connect(uri, uri=True, isolation_level=None), execute_plugins=False)
            log.begin()  # one snapshot, however much the server writes meanwhile
            if not log._require_known_format(path):
                raise InputError(f"{path}: not a crowdstage log. Give a study's folder or its {LOG_NAME}.")
        return log

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock first, so that what is read inside is still true at the commit."""
        self.conn.execute("begin immediate")
        try:
            yield
            self.commit()
        finally:
            self.rollback()

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        return list(self.query(sql, parameters))

    def row(self, sql: str, *parameters: object) -> Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        found = self.execute(sql, parameters).fetchone()
        return found[0] if found else None

    def setting(self, key: str) -> Any:
        return json.loads(self.value("select value from study where key = ?", key) or "null")

    def set_setting(self, key: str, value: object) -> None:
        self.table("study").insert({"key": key, "value": json.dumps(value)}, replace=True)

    def conditions(self) -> dict[str, Condition]:
        """By name, the control first."""
        rows = self.rows("select name, policy, error_rate, learn, reward from conditions order by position")
        return {row["name"]: Condition(**row | {"learn": json.loads(row["learn"])}) for row in rows}

    def transcript(self, dialogue: Row) -> list[dict[str, str]]:
        lines = [{"speaker": "system", "text": dialogue["greeting"]}]
        for text, reply in self.execute(
            "select text, reply from turns where dialogue = ? order by number", [dialogue["id"]]
        ):
            lines += [{"speaker": "user", "text": text}, {"speaker": "system", "text": reply}]
        return lines

    def _require_known_format(self, path: Path) -> bool:
        """Whether this is a log at all. One from a later release is refused."""
        applied = {step.name for step in migrations.applied(self)}
        with Database(memory=True) as blank:
            known = {step.name for step in migrations.pending(blank)}
        if applied - known:
            raise InputError(f"{path} was written by a newer crowdstage (format {max(applied)}). Upgrade to open it.")
        return bool(applied)


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: cannot open it as a log ({error}). Check the path and its permissions.") from error
