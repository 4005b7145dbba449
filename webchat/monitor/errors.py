"""The server's latest errors. They are kept in memory, since the log may be the thing that is failing."""

import logging
from collections import deque
from datetime import UTC, datetime

from analysis.log.database import timestamp

KEPT = 20


class RecentErrors(logging.Handler):
    """A logging handler that counts warnings and errors, and keeps the latest for the monitor."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.latest: deque[dict[str, str]] = deque(maxlen=KEPT)
        self.count = 0

    def emit(self, record: logging.LogRecord) -> None:
        """Keep one record."""
        cause = f": {record.exc_info[1]!r:.300}" if record.exc_info else ""
        at = timestamp(datetime.fromtimestamp(record.created, UTC))
        self.latest.appendleft({"at": at, "text": f"{record.getMessage()}{cause}"})
        self.count += 1
