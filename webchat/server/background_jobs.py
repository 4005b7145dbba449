"""What the server does by the clock."""

import logging
import sqlite3
from collections.abc import Callable
from time import monotonic

import gevent

from webchat.chat.idleness import Idleness
from webchat.chat.sockets import Sockets
from webchat.loop.log import LiveLog
from webchat.review.forgetting import UNSCRUBBED, scrub

SECONDS_BETWEEN_ROUNDS = 1
SECONDS_BETWEEN_SCRUBS = 30

logger = logging.getLogger(__name__)


class BackgroundJobs:
    def __init__(self, sockets: Sockets, log: LiveLog) -> None:
        self.sockets, self.live, self.log = sockets, sockets.contexts.live, log
        self.idleness = Idleness(self.live.handler)
        self._next_scrub = monotonic()

    def start(self) -> None:
        """Each has its own greenlet, so one that is slow or keeps failing holds up no other."""
        self.idleness.start_again()
        for job in (self._see_to_the_idle, self.live.dialogues.tidy, self._scrub, self.log.checkpoint):
            gevent.spawn(self._repeat, job)

    def _repeat(self, job: Callable[[], None]) -> None:
        while True:
            gevent.sleep(SECONDS_BETWEEN_ROUNDS)
            try:
                job()
            except Exception as error:
                logger.exception("Housekeeping failed, and will be tried again")
                if isinstance(error, sqlite3.OperationalError):  # workers' messages will have failed too
                    self.idleness.start_again()

    def _see_to_the_idle(self) -> None:
        for visit, seconds_left in self.idleness.round().items():
            if seconds_left:
                self.sockets.warn(visit, seconds_left)
            else:
                self.sockets.push_state(self.live, visit)

    def _scrub(self) -> None:
        """It would hold up every chat, so it waits until there are none."""
        is_due = self.log.setting(UNSCRUBBED) and monotonic() >= self._next_scrub
        if is_due and not self.log.value("select 1 from visits where status = 'active'"):
            self._next_scrub = monotonic() + SECONDS_BETWEEN_SCRUBS
            scrub(self.log)
