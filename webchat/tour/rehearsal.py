"""The rehearsal that the tour's button starts, and its report.

It is of the study that `init` writes, in a folder of its own. So it shares nothing with the demo's people, and cannot
spend money or replace a run, whatever the demo's folder already holds.
"""

import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

import gevent

from analysis.log.database import LOG_NAME, Log
from analysis.log.runs import all_runs
from analysis.log.simulated_dialogues import count_surveyed
from dm.errors import InputError
from webchat.monitor import large_pages
from webchat.monitor.live import Monitor
from webchat.rehearsal.live_copy import LiveCopy
from webchat.rehearsal.run import rehearse
from webchat.study.starting import init_study
from webchat.study.study_file import STUDY_FILE

WORKERS, TASKS, AT_ONCE = 24, 3, 5
SECONDS_BEFORE_WARMING_UP = 2  # the first page, and the browser, come first

logger = logging.getLogger(__name__)


class TourRehearsal:
    """Plays one rehearsal at a time, in the monitor's process for reports, and keeps the latest one's report."""

    def __init__(self, folder: Path, live_copy: LiveCopy, monitor: Monitor) -> None:
        self.folder, self.live_copy, self.monitor = folder, live_copy, monitor
        self.workers, self.tasks, self.runs = WORKERS, TASKS, 0
        self.status: Literal["not begun", "playing", "reporting", "done", "failed"] = "not begun"
        self.report: large_pages.ReportPage | None = None
        self.error = ""
        self._job, self._earlier_copy = gevent.Greenlet(), live_copy.version()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Take up the run that an earlier demo stored, if any. A run that the block's end cuts short is not stored."""
        if (self.folder / LOG_NAME).exists():
            self._job = gevent.spawn(self._attempt, self._restore)
        warming_up = gevent.spawn_later(SECONDS_BEFORE_WARMING_UP, self.monitor.pages.run, large_pages.warm_up)
        try:
            yield
        finally:
            gevent.killall([self._job, warming_up])

    @property
    def is_busy(self) -> bool:
        """Whether the workers, or their report, are under way."""
        return self.status in ("playing", "reporting")

    @property
    def has_begun(self) -> bool:
        """Whether the monitor has the latest run to show."""
        return self.live_copy.version() != self._earlier_copy

    def dialogues_done(self) -> int:
        """Count the dialogues that the latest run has ended."""
        if not self.has_begun:
            return 0
        with large_pages.snapshot(self.live_copy.folder) as batches:
            return count_surveyed(batches.log)

    def start(self) -> None:
        """Begin a run, unless one is under way. After the first, each has other workers."""
        if not self.is_busy:
            seed = secrets.randbits(31) if self.has_begun else 1
            self.status = "playing"
            self.report = None
            self.runs = self.runs + 1
            self._earlier_copy = self.live_copy.version()
            self._job = gevent.spawn(self._attempt, partial(self._play, seed))

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            logger.error("The simulated workers stopped: %s", error, exc_info=not isinstance(error, InputError))
            self.status, self.error = "failed", str(error)

    def _play(self, seed: int) -> None:
        if not (self.folder / STUDY_FILE).exists():
            init_study(self.folder)
        play = partial(rehearse, at_once=AT_ONCE, live_copy=self.live_copy)
        self.monitor.reports.run(play, self.folder, self.workers, self.tasks, seed)
        self._write_report()

    def _restore(self) -> None:
        with Log.for_reading(self.folder, rehearsal=False) as study:
            if not (runs := all_runs(study)):
                return
            with study.open_run(runs[0].name) as log:
                self.live_copy.update(log)
        self._write_report()

    def _write_report(self) -> None:
        self.status = "reporting"
        self.report = self.monitor.reports.run(large_pages.report, self.live_copy.folder)
        self.status = "done"
