"""The versions of each learner that live dialogues use."""

from itertools import groupby
from operator import itemgetter
from time import monotonic

from gevent.event import Event

from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from analysis.log.records import versions_in_use
from dm.pipeline.policies.learner import Learner
from webchat.loop.threads import give_way

LESSONS_BETWEEN_SAVES = 100
SECONDS_BETWEEN_PAUSES = 0.005


class LiveHistory(LearnerHistory):
    """Learners' versions for a server. Others go on while one catches up, so never ask inside a transaction."""

    versions_held = 10_000  # in a server, `tidy` keeps it to those in use

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._replays: dict[str, Event] = {}  # by condition: set when the one under way ends
        self._next_pause = 0.0

    def learner(self, condition: str, version: int) -> Learner:
        """Give the learner at that version. A condition has one replay at a time, which the rest wait for."""
        if held := self._held(condition, version):
            return held
        while replay := self._replays.get(condition):
            replay.wait()
        self._replays[condition], self._next_pause = Event(), monotonic() + SECONDS_BETWEEN_PAUSES
        try:
            if not any(name == condition for name, _ in self._cache):  # from the oldest, one replay serves them all
                in_use = [old for name, old in versions_in_use(self.log) if name == condition]
                super().learner(condition, min([version, *in_use]))
            return super().learner(condition, version)
        finally:
            self._replays.pop(condition).set()

    def tidy(self) -> None:
        """Let go of old versions, and save those that are due, so that a restart has little to replay."""
        newest = {max(versions) for _, versions in groupby(sorted(self._cache), itemgetter(0))}
        for key in self._cache.keys() - (newest | versions_in_use(self.log)):
            del self._cache[key]
        for condition in filter(self.has_learner, self.log.conditions()):
            latest, revision = self.latest_version(condition), self.revision()
            if latest >= self._last_saved(condition, latest) + LESSONS_BETWEEN_SAVES:
                learner = self.learner(condition, latest)
                with self.log.transaction():
                    if self.revision() == revision:  # or a worker was unlearnt meanwhile
                        self.save(condition, latest, learner)

    def _after_an_episode(self) -> None:
        if monotonic() > self._next_pause:
            give_way()
            self._next_pause = monotonic() + SECONDS_BETWEEN_PAUSES
