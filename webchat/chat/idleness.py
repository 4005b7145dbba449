"""Ending the visits of idle workers: a warning first, and then their place is offered again."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import product

from analysis.log.batches import all_batches
from analysis.log.outages import record_outage
from analysis.log.visits import IdleVisit, LastAction, idle_visits, is_still_idle
from webchat.chat.messages import MessageHandler
from webchat.chat.visits import visit_by_id
from webchat.study.settings import settings_of

LONGEST_WARNING = timedelta(minutes=2)
DOWNTIME = timedelta(seconds=20)  # a gap this long between two rounds means that we were not serving
# In idle limits. Signs of life buy time, but only work keeps a place.
PATIENCE: dict[LastAction, int] = {"sign of life": 1, "work": 3}


class Idleness:
    """Watches the clock for idle workers, and for the server's own downtime."""

    def __init__(self, handler: MessageHandler) -> None:
        self.log, self.dialogues, self.queues = handler.log, handler.dialogues, handler.queues
        self._serving_since = self._last_round = datetime.now(UTC)
        self._deadlines: dict[IdleVisit, datetime] = {}  # of those warned
        self._down_since: datetime | None = self._serving_since  # of an outage that the log does not have yet
        self._record_outage()

    def round(self) -> dict[int, int]:
        """Expire those whose time is up. Returns the seconds left to each visit under warning: 0 if it has expired."""
        now = datetime.now(UTC)
        if now - self._last_round > DOWNTIME:
            self.start_again()
        self._last_round = now
        self._record_outage()
        self._deadlines = {idle: self._deadlines.get(idle, now + warning) for idle, warning in self._due_a_warning(now)}
        left: dict[int, int] = {}
        for idle, deadline in list(self._deadlines.items()):
            seconds = max(0, int((deadline - now).total_seconds() + 1))
            left[idle.visit] = min(seconds, left.get(idle.visit, seconds))
            if not seconds:
                self._expire(idle)
        return left

    def start_again(self) -> None:
        """Restart every worker's clock after an outage, which is neither their silence nor their time at work."""
        self._serving_since = datetime.now(UTC)
        self._down_since = self._down_since or self._last_round
        self._deadlines.clear()

    def _record_outage(self) -> None:
        if self._down_since:
            with self.log.transaction():
                record_outage(self.log, self._serving_since, self._down_since)
            self._down_since = None

    def _expire(self, idle: IdleVisit) -> None:
        with self.log.transaction():
            if is_still_idle(self.log, idle) and not self.queues.is_busy(idle.visit):  # or they spoke meanwhile
                self.dialogues.leave(visit_by_id(self.log, idle.visit), "expired")

    def _due_a_warning(self, now: datetime) -> Iterator[tuple[IdleVisit, timedelta]]:
        """Each with how long the warning lasts."""
        for batch, has_typed, action in product(all_batches(self.log), (True, False), PATIENCE):
            study = settings_of(batch)
            limit = timedelta(minutes=study.idle_minutes if has_typed else study.minutes_to_start)
            warning = min(LONGEST_WARNING, limit / 2)
            if (cutoff := now - PATIENCE[action] * limit + warning) >= self._serving_since:
                for idle in idle_visits(self.log, batch["name"], has_typed, action, cutoff):
                    if not self.queues.is_busy(idle.visit):  # or it is a bot that is silent
                        yield idle, warning
