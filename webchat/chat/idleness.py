"""Workers who have gone quiet: a warning first, and then their place is offered again."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from analysis.log.batches import Batch, all_batches
from analysis.log.database import Row, timestamp
from analysis.log.visits import (
    HAS_TYPED,
)
from webchat.chat.messages import MessageHandler
from webchat.chat.visits import visit_by_id
from webchat.study.settings import settings_of

LONGEST_WARNING = timedelta(minutes=2)
DOWNTIME = timedelta(seconds=20)  # a gap this long between two rounds means that we were not serving


class Idleness:
    def __init__(self, handler: MessageHandler) -> None:
        self.log, self.dialogues, self.queues = handler.log, handler.dialogues, handler.queues
        self._serving_since = self._last_round = datetime.now(UTC)
        self._deadlines: dict[tuple[int, str], datetime] = {}  # of those warned, by visit and its last activity

    def round(self) -> dict[int, int]:
        """The seconds left to each visit that is under warning. One with 0 has just expired."""
        now = datetime.now(UTC)
        if now - self._last_round > DOWNTIME:
            self.start_again()
        self._last_round = now
        self._deadlines = {key: self._deadlines.get(key, now + warning) for key, warning in self._quiet(now)}
        left = {visit: max(0, int((end - now).total_seconds() + 1)) for (visit, _), end in self._deadlines.items()}
        for visit, seen_at in [key for key in self._deadlines if not left[key[0]]]:
            with self.log.transaction():
                row = visit_by_id(self.log, visit)
                if row["seen_at"] == seen_at and not self.queues.is_busy(visit):  # or they spoke while others expired
                    self.dialogues.leave(row, "expired")
        return left

    def start_again(self) -> None:
        """Our own downtime is not their silence."""
        self._serving_since = datetime.now(UTC)
        self._deadlines.clear()

    def _quiet(self, now: datetime) -> Iterator[tuple[tuple[int, str], timedelta]]:
        """Those whose warning is due, and how long it lasts."""
        for batch in all_batches(self.log):
            study = settings_of(batch)
            for has_typed, minutes in ((True, study.idle_minutes), (False, study.minutes_to_start)):
                limit = timedelta(minutes=minutes)
                warning = min(LONGEST_WARNING, limit / 2)
                if (cutoff := now - limit + warning) >= self._serving_since:
                    for visit in self._silent_since(cutoff, batch, has_typed):
                        if not self.queues.is_busy(visit["id"]):  # or it is a bot that is silent
                            yield (visit["id"], visit["seen_at"]), warning

    def _silent_since(self, cutoff: datetime, batch: Batch, has_typed: bool) -> list[Row]:
        return self.log.rows(
            f"select id, seen_at from visits where batch = ? and status = 'active' and seen_at < ? and {HAS_TYPED} = ?",
            batch["name"],
            timestamp(cutoff),
            has_typed,
        )
