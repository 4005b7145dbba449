"""A whole copy of a log, taken while the server may be writing to it."""

import glob
import os
import shutil
import signal
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from analysis.log.database import LOG_NAME, Log
from dm.errors import InputError

STEPS_BETWEEN_SIGNALS = 100_000  # of SQLite's virtual machine
SECONDS_UNTIL_ABANDONED = 3600


def back_up(source: str | Path, out: str | Path) -> None:
    """Copy a log as it is at one moment, while its server may go on writing.

    `source` is a study's folder or its log. `out` is a new file, or an earlier backup of the same study. It appears
    whole or not at all, only its owner can read it, and it holds nothing that has been erased::

        back_up("my-study", "backup.db")
    """
    source, out = Path(source), Path(out)
    with Log.as_stored(source) as log, _stopping_tidily():
        _require_free(out, source / LOG_NAME if source.is_dir() else source, log)
        try:
            _remove_abandoned_copies(out)
            with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
                partial = Path(scratch, out.name)
                partial.touch(mode=0o600)
                _copy(log, partial)
                partial.replace(out)
        except (OSError, sqlite3.DatabaseError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{out}: the backup failed ({cause}). Check the path and the free space.") from error


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """Treat a request to stop like Ctrl-C, so that the unfinished copy is removed."""
    with ExitStack() as restore:
        for stop in signal.Signals:
            is_fatal = stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) == signal.SIG_DFL
            if is_fatal and threading.current_thread() is threading.main_thread():
                restore.callback(signal.signal, stop, signal.signal(stop, signal.default_int_handler))
        yield


def _remove_abandoned_copies(out: Path) -> None:
    """A backup that was killed outright could not tidy up."""
    for partial in out.parent.glob(glob.escape(f".{out.name}.") + "????????/" + glob.escape(out.name)):
        if time.time() - partial.stat().st_mtime > SECONDS_UNTIL_ABANDONED:
            shutil.rmtree(partial.parent)


def _copy(log: Log, path: Path) -> None:
    """It reads one snapshot, and takes no lock that a writer waits for."""
    log.conn.set_progress_handler(lambda: 0, STEPS_BETWEEN_SIGNALS)  # Python sees Ctrl-C only while it runs
    try:
        log.copy_to(path)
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
        with path.open("rb") as file:
            has_been_served = file.read(19)[18:] == b"\x02"  # in SQLite's header, the mark of WAL mode
        with Log.as_stored(path) as other:
            return not has_been_served and other.setting("salt") == log.setting("salt")
    except (InputError, OSError):
        return False
