"""A whole copy of a log, taken while the server may be writing to it."""

import os
import sqlite3
import tempfile
from pathlib import Path

from analysis.log.database import LOG_NAME, Log
from dm.errors import InputError

STEPS_BETWEEN_SIGNALS = 100_000  # of SQLite's virtual machine


def back_up(source: str | Path, out: str | Path) -> None:
    """`out` appears whole or not at all. Only its owner can read it, and it holds nothing that has been erased."""
    source, out = Path(source), Path(out)
    with Log.for_following(source) as log:
        _require_free(out, source / LOG_NAME if source.is_dir() else source, log)
        try:
            with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
                partial = Path(scratch, out.name)
                partial.touch(mode=0o600)
                _copy(log, partial)
                partial.replace(out)
        except (OSError, sqlite3.DatabaseError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{out}: the backup failed ({cause}). Check the path and the free space.") from error


def _copy(log: Log, path: Path) -> None:
    """It reads one snapshot, and takes no lock that a writer waits for."""
    log.conn.set_progress_handler(lambda: 0, STEPS_BETWEEN_SIGNALS)  # Python sees Ctrl-C only while it runs
    try:
        log.execute("vacuum into ?", [str(path.resolve())])
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        raise
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _require_free(out: Path, original: Path, log: Log) -> None:
    """Only an earlier backup of the same study is ever replaced."""
    is_in_use = out.name.endswith(("-wal", "-shm", "-journal")) or Path(f"{out}-wal").exists()
    if is_in_use or (out.exists() and (out.samefile(original) or not _is_backup_of(log, out))):
        raise InputError(f"--out {out} would overwrite a file that is not a backup of this study. Choose another name.")


def _is_backup_of(log: Log, path: Path) -> bool:
    """A log that has been served has a write-ahead log, and a backup has none."""
    try:
        with Log.for_following(path) as other:
            return bool(other.value("pragma journal_mode") != "wal" and other.setting("salt") == log.setting("salt"))
    except InputError:
        return False
