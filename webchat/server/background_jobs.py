"""What the server does by the clock."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

import gevent

from webchat.chat.idleness import Idleness
from webchat.chat.sockets import Sockets
from webchat.platforms.prolific.budget_watch import BudgetWatch
from webchat.review.forgetting import clear_old_copies
from webchat.study.early_stopping import EarlyStopping

SECONDS_BETWEEN_ROUNDS = 1
SECONDS_BETWEEN_CLEARINGS = 5  # of erased text from the log's files

logger = logging.getLogger(__name__)


class BackgroundJobs:
    """Expires idle workers, saves learners, rewrites the log after an erasure, and stops decided or spent batches."""

    def __init__(self, sockets: Sockets, stopping: EarlyStopping) -> None:
        self.sockets, self.live, self.log = sockets, sockets.contexts.live, sockets.contexts.live.log
        self.idleness, self.stopping = Idleness(self.live.handler), stopping
        self.budgets, self._next_clearing = BudgetWatch(stopping.batches), monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Repeat the jobs until the block ends. Each has a greenlet, so one that is slow or fails holds up no other."""
        self.idleness.start_again()
        jobs = (
            self._expire_idle,
            self.live.dialogues.history.tidy,
            self._clear_old_copies,
            self.stopping.look,
            self.budgets.look,
        )
        greenlets = [gevent.spawn(self._repeat, job) for job in jobs]
        try:
            yield
        finally:
            gevent.killall(greenlets)

    def _repeat(self, job: Callable[[], None]) -> None:
        while True:
            gevent.sleep(SECONDS_BETWEEN_ROUNDS)
            try:
                job()
            except Exception as error:
                logger.exception("A background job failed, and will be tried again")
                if isinstance(error, sqlite3.OperationalError):  # workers' messages will have failed too
                    self.idleness.start_again()

    def _expire_idle(self) -> None:
        for visit, seconds_left in self.idleness.round().items():
            if seconds_left:
                self.sockets.warn(visit, seconds_left)
            else:
                self.sockets.push_state(self.live, visit)

    def _clear_old_copies(self) -> None:
        if monotonic() >= self._next_clearing:
            self._next_clearing = monotonic() + SECONDS_BETWEEN_CLEARINGS
            clear_old_copies(self.log)
