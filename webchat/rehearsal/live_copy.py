"""A copy of a rehearsal's log that a monitor can read, while the run goes on and after it."""

from contextlib import suppress
from pathlib import Path
from time import monotonic

from analysis.log.database import LOG_NAME, Log

SECONDS_BETWEEN_COPIES = 0.5
REST = 4  # times as long as a copy took, so that a large run is not spent on copying


class LiveCopy:
    """A private folder with the latest copy of a run's log. Each replaces the last whole, so readers never wait."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._next_copy = folder, 0.0

    def update(self, log: Log) -> None:
        """Copy the log as it is now."""
        started = monotonic()
        (new := self.folder / "new.db").unlink(missing_ok=True)
        log.copy_to(new)
        with suppress(PermissionError):  # Windows cannot replace a file that is being read
            new.replace(self.folder / LOG_NAME)
        self._next_copy = monotonic() + max(SECONDS_BETWEEN_COPIES, REST * (monotonic() - started))

    def update_if_due(self, log: Log) -> None:
        """Copy the log, unless the last copy is recent."""
        if monotonic() >= self._next_copy:
            self.update(log)

    def version(self) -> int | None:
        """Give a number that differs after each copy, in any process; or None before the first."""
        try:
            return (self.folder / LOG_NAME).stat().st_mtime_ns
        except FileNotFoundError:
            return None
