"""Closing a batch once its comparisons are decided, so that nobody has to watch the monitor."""

from collections.abc import Sequence
from pathlib import Path
from time import monotonic

import analysis
from analysis.log.batches import all_batches
from analysis.log.database import Log, timestamp
from analysis.log.monitoring import count_results
from webchat.loop.processes import ProcessPool
from webchat.loop.threads import off_the_loop
from webchat.platforms.status import change_status
from webchat.study.batches import Batches
from webchat.study.settings import settings_of

SECONDS_BETWEEN_LOOKS = 5


class EarlyStopping:
    """Looks at the monitor's standings as dialogues end, and closes the `stop_early` batches that they decide."""

    def __init__(self, batches: Batches, pool: ProcessPool) -> None:
        self.batches, self.pool = batches, pool
        self._next_look, self._seen = monotonic(), (0, list[str]())

    def look(self) -> None:
        """Look once, if it is time and anything has changed. A batch that was opened again after closing stays open."""
        if monotonic() < self._next_look:
            return
        self._next_look, log = monotonic() + SECONDS_BETWEEN_LOOKS, self.batches.log
        watched = {
            batch["name"]: [condition.name for condition in settings_of(batch).conditions]
            for batch in all_batches(log)
            if batch["stop_early"] and batch["status"] == "open" and not batch["decided_at"]
        }
        if not watched or (state := (count_results(log), list(watched))) == self._seen:
            return
        for name, conditions in watched.items():
            if self.pool.run(is_decided, self.batches.folder, conditions):
                change_status(self.batches, name, "closed", off_the_loop)
                self.batches.update(name, decided_at=timestamp())
        self._seen = state  # only now, so that a platform that could not be reached is tried again


def is_decided(folder: Path, conditions: Sequence[str]) -> bool:
    """Say whether the always-valid intervals have decided every planned comparison among these conditions."""
    with Log.for_reading(folder, rehearsal=False) as log:
        standings = analysis.standings(log)
    planned = {name for name, control in standings["controls"].items() if name in conditions and control in conditions}
    decided = {row["condition"] for row in standings["comparisons"] if row["always_valid"]["decided"]}
    return bool(planned) and planned <= decided and not standings["is_pilot"]
