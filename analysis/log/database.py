"""A study's SQLite log: opening it, and reading the parts that several packages need."""

import hmac
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from analysis.log.migrations import migrations
from analysis.sqlite import Database
from dm.domains import from_snapshot
from dm.errors import InputError
from simulator.conditions import Condition
from simulator.metadata.schema import Metadata
from simulator.simulation import Simulation

LOG_NAME = "study.db"
SECONDS_FOR_THE_LOCK = 30
# A dialogue counts once it has a typed turn and is closed.
COUNTED = "dialogues.status != 'active' and exists (select 1 from turns where turns.dialogue = dialogues.id)"
PILOT = "dialogues.batch in (select name from batches where pilot)"
EXCLUDED = (
    "exists (select 1 from exclusions where exclusions.worker = dialogues.worker"
    " and exclusions.batch = dialogues.batch and lifted_at is null)"
)
ANALYSED = f"{COUNTED} and not {PILOT} and not {EXCLUDED}"  # unless the researcher asks for others
# Of a stage. Where the judge's verdict is unknown, the worker's stands in, and whatever shows a rate says so.
PASSED = "coalesce(success, opinion, 0)"

JSON_COLUMNS = ("settings", "learn")  # of `conditions`
CONDITION_COLUMNS = (
    *("name", "policy", "error_rate", "confusions", "reward", "url", "model", "prompt", "function"),
    *JSON_COLUMNS,
)

Row = dict[str, Any]


class Log(Database):
    @classmethod
    def for_writing(cls, folder: Path) -> Self:
        """Open a study's log, making it or bringing it up to date."""
        path = folder / LOG_NAME
        with _explained(path):
            log = cls(sqlite3.connect(path, timeout=SECONDS_FOR_THE_LOCK, isolation_level=None), execute_plugins=False)
            log._require_known_format(path)
            log.enable_wal()
            log.execute("pragma synchronous = full")  # a reply promises that its turn is on disk
            log.execute("pragma secure_delete = on")  # what is deleted is also overwritten
            migrations.apply(log)
        return log

    @classmethod
    def in_memory(cls) -> "Log":
        log = cls(sqlite3.connect(":memory:", isolation_level=None), execute_plugins=False)
        migrations.apply(log)
        return log

    @classmethod
    def for_reading(cls, source: Path, rehearsal: bool | None = None) -> "Log":
        """Open a log, or a study's, as it is at this moment. Nothing can be written through it.

        One from an earlier release is brought up to date in a temporary copy, so reading never changes the file.

        By default, a log that no person has typed in gives way to its rehearsal, if it has one.
        """
        log = cls.for_following(source)
        log.begin()  # one snapshot, however much the server writes meanwhile
        if rehearsal or (rehearsal is None and not log.value("select 1 from turns")):
            if image := log.value("select log from rehearsal"):
                log.close()
                log = cls(sqlite3.connect(":memory:", isolation_level=None), execute_plugins=False)
                log.conn.deserialize(image)
            elif rehearsal:
                log.close()
                raise InputError(f"{source} has no rehearsal. Run `crowdstage rehearse` first.")
        if migrations.pending(log):
            with log as old:
                log = cls(sqlite3.connect("", isolation_level=None), execute_plugins=False)
                old.conn.backup(log.conn)
            migrations.apply(log)
        log.execute("pragma query_only = true")
        return log

    @classmethod
    def for_following(cls, source: Path) -> "Log":
        """Open a log for reading, so that each query sees all that has been committed."""
        path = source / LOG_NAME if source.is_dir() else source
        if not path.is_file():
            raise InputError(f"{path}: no such log. A study has one once `crowdstage batch new` has run.")
        with _explained(path):
            uri = f"{path.resolve().as_uri()}?mode=ro"
            log = cls(sqlite3.connect(uri, uri=True, isolation_level=None), execute_plugins=False)
            if not log._require_known_format(path):
                raise InputError(f"{path}: not a crowdstage log. Give a study's folder or its {LOG_NAME}.")
        return log

    @property
    def is_simulated(self) -> bool:
        return bool(self.setting("simulated"))

    def pseudonym(self, worker: str) -> str:
        """The same in every export of this log, and no clue to the worker's ID for anyone without the log."""
        return "w-" + hmac.new(self._salt, worker.encode(), "sha256").hexdigest()[:12]

    def keep_rehearsal(self, image: bytes) -> None:
        """Store a rehearsal's own log, in place of the last one."""
        with self.transaction():
            self.execute("delete from rehearsal")
            self.execute("insert into rehearsal values (?)", [image])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock first, so that what is read inside is still true at the commit."""
        self._lock()
        try:
            yield
            self.commit()
        finally:
            self.rollback()

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        found = self.conn.execute(sql, parameters)
        names = [column[0] for column in found.description]
        return [dict(zip(names, values, strict=True)) for values in found]

    def row(self, sql: str, *parameters: object) -> Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        found = self.conn.execute(sql, parameters).fetchone()
        return found[0] if found else None

    def insert(self, table: str, row: Row, replace: bool = False) -> int:
        """Returns its rowid. A table's own `insert` first looks up the schema, which takes longer than a turn."""
        verb, blanks = "replace" if replace else "insert", ", ".join("?" * len(row))
        sql = f"{verb} into {table} ({', '.join(row)}) values ({blanks})"
        return self.conn.execute(sql, tuple(row.values())).lastrowid or 0

    def setting(self, key: str) -> Any:
        return json.loads(self.value("select value from study where key = ?", key) or "null")

    def set_setting(self, key: str, value: object) -> None:
        self.insert("study", {"key": key, "value": json.dumps(value)}, replace=True)

    def conditions(self) -> dict[str, Condition]:
        """By name, the control first."""
        found = self.execute(f"select other_keys, {', '.join(CONDITION_COLUMNS)} from conditions order by position")
        return {condition.name: condition for condition in map(_condition, found)}

    def simulation(self) -> Simulation:
        """The study's domain and users, at act level."""
        if not (snapshot := self.setting("sketch")):
            raise InputError("This log has no study in it yet. Open a batch with `crowdstage batch new`.")
        return Simulation(from_snapshot(snapshot), Metadata.model_validate(self.setting("metadata")).without_code())

    def transcript(self, dialogue: Row) -> list[dict[str, str]]:
        lines = [{"speaker": "system", "text": dialogue["greeting"]}]
        for text, reply in self.execute(
            "select text, reply from turns where dialogue = ? order by number", [dialogue["id"]]
        ):
            lines += [{"speaker": "user", "text": text}, {"speaker": "system", "text": reply}]
        return lines

    @cached_property
    def _salt(self) -> bytes:
        return bytes.fromhex(self.setting("salt"))

    def _lock(self) -> None:
        self.conn.execute("begin immediate")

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


@lru_cache(maxsize=256)
def _condition(values: tuple[Any, ...]) -> Condition:
    row: Row = dict(zip(CONDITION_COLUMNS, values[1:], strict=True))
    keys = row | {column: json.loads(row[column]) for column in JSON_COLUMNS} | json.loads(values[0])
    return Condition.model_validate_json(json.dumps(keys))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: cannot open it as a log ({error}). Check the path and its permissions.") from error
