"""SQLite connections to a log's files, which are private, and which reading leaves as they were."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

SECONDS_FOR_THE_LOCK = 30


def connect_to_write(path: Path) -> sqlite3.Connection:
    """Open or make a log. Files that everyone could read become their owner's alone; a group's access is kept."""
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)  # SQLite gives its other files the same mode
    for file in (path, _beside(path, "-wal"), _beside(path, "-shm")):
        with suppress(FileNotFoundError, PermissionError):
            if (mode := file.stat().st_mode) & 0o007:
                file.chmod(mode & 0o700)
    return sqlite3.connect(path, timeout=SECONDS_FOR_THE_LOCK, isolation_level=None)


def connect_to_read(path: Path) -> sqlite3.Connection:
    """Open a log so that no file is changed or left behind, even in a folder that cannot be written to.

    See "Read-Only Databases" in https://sqlite.org/wal.html.
    """
    path = path.resolve()
    if not _beside(path, "-wal").exists():
        # Only a connection that may write removes the two files that SQLite makes for it.
        can_write = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
        options = "mode=rw" if can_write else "mode=ro&immutable=1"
    elif _beside(path, "-shm").exists():
        options = "mode=ro"
    else:
        return _recovered(path)
    return sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, isolation_level=None)


def temporary_copy(connection: sqlite3.Connection) -> sqlite3.Connection:
    """A copy of a database, in a private file that SQLite deletes."""
    copy = sqlite3.connect("", isolation_level=None)
    connection.backup(copy)
    return copy


def identity_of(path: Path) -> tuple[int, ...]:
    """Numbers that change if the log at this path, or its write-ahead log, is moved, deleted or replaced."""
    try:
        return path.stat().st_ino, _beside(path, "-wal").stat().st_ino
    except OSError:
        return ()


def _recovered(path: Path) -> sqlite3.Connection:
    """A write-ahead log with no index beside it can be read only where SQLite may make one."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "log.db")
        for suffix in ("", "-wal"):
            shutil.copyfile(_beside(path, suffix), _beside(copy, suffix))
        with closing(sqlite3.connect(copy)) as connection:
            return temporary_copy(connection)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)
