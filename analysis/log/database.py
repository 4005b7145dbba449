"""A study's SQLite log: opening it, its transactions, and its settings."""

import hmac
import json
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from analysis.log import migrations
from analysis.log.connections import connect_to_read, connect_to_write, identity_of, temporary_copy
from analysis.log.locks import is_served_elsewhere
from dm.domains import from_snapshot
from dm.errors import InputError, require_choice
from simulator.conditions import Condition
from simulator.metadata.schema import Metadata
from simulator.simulation import Simulation

LOG_NAME = "study.db"
JSON_COLUMNS = ("settings", "learn")  # of `conditions`
CONDITION_COLUMNS = (
    *("name", "policy", "error_rate", "confusions", "reward", "url", "model", "prompt", "function"),
    *JSON_COLUMNS,
)
_PSEUDONYM = re.compile(r"(?i)w-[0-9a-f]{12}")

Row = dict[str, Any]


class Log:
    """A study's log: one SQLite file with its settings, dialogues, learners and pay. docs/log.md has the schema.

    Open one with `for_reading` or `for_writing`, and close it by a `with` block::

        with Log.for_reading(Path("my-study")) as log:
            print(list(log.conditions()))
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.conn = connection
        self._opened: tuple[Path, tuple[int, ...]] | None = None  # a writer's path, and the identity of its files

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def for_writing(cls, source: Path) -> Self:
        """Open a study's log, or a log's own file, making it or bringing it up to date."""
        path, folder = (source, source.parent) if source.is_file() else (source / LOG_NAME, source)
        with _explained(path), ExitStack() as on_failure:
            on_failure.enter_context(log := cls(connect_to_write(path)))
            if log._require_known_format(path) and migrations.pending(log.conn) and is_served_elsewhere(folder):
                raise InputError(
                    f"{folder} is being served by an earlier crowdstage, so its log cannot be upgraded. "
                    "Stop that server, and start it again with this version. Workers carry on where they were."
                )
            log.execute("pragma page_size = 8192")  # of a new log: turns leave a fifth of each 4 kB page empty
            log.execute("pragma journal_mode = wal")
            log.execute("pragma synchronous = full")  # a reply promises that its turn is on disk
            log.execute("pragma secure_delete = on")  # what is deleted is also overwritten
            migrations.apply(log.conn)
            log._opened = path.resolve(), identity_of(path.resolve())
            on_failure.pop_all()
        return log

    @classmethod
    def for_reading(cls, source: Path, rehearsal: bool | str | None = None) -> "Log":
        """Open a log, or a study's, as it is at this moment. Nothing can be written through it.

        One from an earlier release is brought up to date in a temporary copy, so reading never changes the file.

        By default, a log that no person has typed in gives way to its rehearsal, if it has one: the rule-based user's
        run, or else the latest. `rehearsal` may also be the name of a simulated user.
        """
        log = cls.as_stored(source)
        log.execute("begin")  # one snapshot, however much the server writes meanwhile
        log = log._up_to_date()
        if not (not log.value("select 1 from turns") if rehearsal is None else rehearsal):
            return log
        usual = log.value("select name from runs order by name = 'rules' desc, stored_at desc")
        if rehearsal is None and not usual:
            return log
        with log:
            if not usual:
                raise InputError(f"{source} has no rehearsal. Run `crowdstage rehearse` first.")
            return log.open_run(rehearsal if isinstance(rehearsal, str) else usual)

    @classmethod
    def as_stored(cls, source: Path) -> "Log":
        """Open a log for reading in the format that it has, which may be an earlier release's."""
        path = source / LOG_NAME if source.is_dir() else source
        if not path.is_file():
            raise InputError(f"{path}: no such log. A study has one once `rehearse` or `batch new` has run.")
        with _explained(path), ExitStack() as on_failure:
            on_failure.enter_context(log := cls(connect_to_read(path)))
            log.execute("pragma query_only = true")
            if not log._require_known_format(path):
                raise InputError(f"{path}: not a crowdstage log. Give a study's folder or its {LOG_NAME}.")
            on_failure.pop_all()
        return log

    @classmethod
    def from_image(cls, image: bytes) -> "Log":
        """Open the bytes of a log's file, for reading."""
        log = cls(sqlite3.connect(":memory:", isolation_level=None))
        log.conn.deserialize(image)
        return log._up_to_date()

    def open_run(self, user: str) -> "Log":
        """Open the log of a simulated user's run, for reading. It has the same tables as this one."""
        require_choice("The simulated user", user, [name for (name,) in self.execute("select name from runs")])
        return self.from_image(self.value("select log from runs where name = ?", user))

    def require_in_place(self) -> None:
        """Fail if the log's files have been moved or replaced, since what is written now would be in no study."""
        if self._opened and identity_of(self._opened[0]) != self._opened[1]:
            raise sqlite3.OperationalError(
                f"{self._opened[0]} was moved, deleted or replaced while it was open, so nothing more is saved. "
                "Put it back, or restart the server"
            )

    @property
    def is_simulated(self) -> bool:
        """Whether simulated workers made this log, in a rehearsal."""
        return bool(self.setting("simulated"))

    def pseudonym(self, worker: str) -> str:
        """A name for a worker that is the same in every export of this log, and no clue to their ID."""
        if _PSEUDONYM.fullmatch(worker) and self.setting("has pseudonyms"):  # it was imported from an export
            return worker
        return "w-" + hmac.new(self._salt, worker.encode(), "sha256").hexdigest()[:12]

    def changes(self) -> tuple[int, int]:
        """Give numbers that differ after any write, by this connection or another."""
        return self.conn.total_changes, self.value("pragma data_version")

    def empty_copy(self) -> "Log":
        """Make a log in memory that has this one's tables, and none of its rows."""
        copy = Log(sqlite3.connect(":memory:", isolation_level=None))
        for (statement,) in self.execute("select sql from sqlite_master where name not like 'sqlite%' order by rowid"):
            copy.execute(statement)
        return copy

    def copy_to(self, path: Path) -> None:
        """Write one snapshot of the log to a new or empty file, without its free pages."""
        was_query_only = self.value("pragma query_only")
        self.execute("pragma query_only = false")  # which would forbid writing the copy too
        try:
            self.execute("vacuum into ?", [str(path.resolve())])
        finally:
            self.execute(f"pragma query_only = {was_query_only}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit a block whole or not at all. It takes the write lock first, so what it reads stays true."""
        self._lock()
        try:
            yield
            self.require_in_place()
            self.commit()
        finally:
            self.conn.rollback()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction, undo only this block's changes if it raises."""
        self.conn.execute("savepoint part")
        try:
            yield
        except BaseException:
            if self.conn.in_transaction:  # after some errors, SQLite has already rolled back everything
                self.conn.execute("rollback to part")
                self.conn.execute("release part")
            raise
        self.conn.execute("release part")

    def commit(self) -> None:
        """Commit the open transaction. SQLite returns once it is on disk."""
        self.conn.commit()

    def close(self) -> None:
        """Close the connection."""
        self.conn.close()

    def execute(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> sqlite3.Cursor:
        """Run a statement, and give its cursor."""
        return self.conn.execute(sql, parameters)

    def table_names(self) -> list[str]:
        """The names of the log's tables."""
        return [name for (name,) in self.execute("select name from sqlite_master where type = 'table'")]

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        """Run a query, and give each row as a dictionary."""
        found = self.conn.execute(sql, parameters)
        names = [column[0] for column in found.description]
        return [dict(zip(names, values, strict=True)) for values in found]

    def row(self, sql: str, *parameters: object) -> Row | None:
        """Run a query, and give its first row, if it has one."""
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        """Run a query, and give the first column of its first row, or None."""
        found = self.conn.execute(sql, parameters).fetchone()
        return found[0] if found else None

    def insert(self, table: str, row: Row, replace: bool = False) -> int:
        """Add a row to a table, and return its rowid."""
        verb, blanks = "replace" if replace else "insert", ", ".join("?" * len(row))
        sql = f"{verb} into {table} ({', '.join(row)}) values ({blanks})"
        return self.conn.execute(sql, tuple(row.values())).lastrowid or 0

    def setting(self, key: str) -> Any:
        """Read a value of the `study` table, or None."""
        return json.loads(self.value("select value from study where key = ?", key) or "null")

    def set_setting(self, key: str, value: object) -> None:
        """Store any JSON value in the `study` table."""
        self.insert("study", {"key": key, "value": json.dumps(value)}, replace=True)

    def conditions(self) -> dict[str, Condition]:
        """The study's conditions by name, the control first."""
        found = self.execute(f"select other_keys, {', '.join(CONDITION_COLUMNS)} from conditions order by position")
        return {condition.name: condition for condition in map(_condition, found)}

    def simulation(self) -> Simulation:
        """The study's domain and users, at act level."""
        if not (snapshot := self.setting("sketch")):
            if self.setting("imported"):
                raise InputError("This log was imported without its domain, so nothing can be simulated or judged.")
            raise InputError("This log has no study in it yet. Open a batch with `crowdstage batch new`.")
        return Simulation(from_snapshot(snapshot), Metadata.model_validate(self.setting("metadata")).without_code())

    def _up_to_date(self) -> "Log":
        """This log for reading; or, if it is from an earlier release, a migrated copy in its place."""
        log = self
        if migrations.pending(self.conn):
            with self:
                log = Log(temporary_copy(self.conn))
            migrations.apply(log.conn)
        log.execute("pragma query_only = true")
        return log

    @cached_property
    def _salt(self) -> bytes:
        return bytes.fromhex(self.setting("salt"))

    def _lock(self) -> None:
        self.conn.execute("begin immediate")

    def _require_known_format(self, path: Path) -> bool:
        """Whether this is a log at all. One from a later release is refused."""
        applied = migrations.applied(self.conn)
        if applied - migrations.STEPS.keys():
            raise InputError(f"{path} was written by a newer crowdstage (format {max(applied)}). Upgrade to open it.")
        return bool(applied)


def timestamp(moment: datetime | None = None) -> str:
    """A moment, by default now, as the log writes times."""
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
