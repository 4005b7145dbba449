"""The versions of each learner that live dialogues use."""

from itertools import groupby
from operator import itemgetter
from time import monotonic
from typing import NamedTuple

from gevent.event import Event

from analysis.log.database import Log
from analysis.log.learners import LearnerHistory
from dm.pipeline.policies.learner import Learner
from webchat.loop.threads import give_way

LESSONS_BETWEEN_SAVES = 100
SECONDS_BETWEEN_PAUSES = 0.005
_IN_USE = """
    select condition, policy_version from batches
    cross join visits on visits.batch = name and visits.status = 'active'
    cross join dialogues on dialogues.id = dialogue"""


class Unsaved(NamedTuple):
    row: dict[str, object]  # of `policies`
    revision: int  # it is out of date after any other


class LiveHistory(LearnerHistory):
    """Other chats go on while a learner catches up, so never ask for one inside a transaction."""

    versions_held = 10_000  # in a server, `tidy` keeps it to those in use

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._replays: dict[str, Event] = {}  # by condition: set when the one under way ends
        self._next_pause = 0.0

    def learner(self, condition: str, version: int) -> Learner:
        if held := self._held(condition, version):
            return held
        while replay := self._replays.get(condition):
            replay.wait()
        self._replays[condition], self._next_pause = Event(), monotonic() + SECONDS_BETWEEN_PAUSES
        try:
            if not any(name == condition for name, _ in self._cache):  # from the oldest, one replay serves them all
                super().learner(condition, min([version, *(old for name, old in self._in_use() if name == condition)]))
            return super().learner(condition, version)
        finally:
            self._replays.pop(condition).set()

    def tidy(self) -> list[Unsaved]:
        """Let go of old versions, and return those that are due to be saved, so that a restart has little to replay."""
        newest = {max(versions) for _, versions in groupby(sorted(self._cache), itemgetter(0))}
        for key in self._cache.keys() - (newest | self._in_use()):
            del self._cache[key]
        due, revision = [], self.revision()
        for condition in filter(self.has_learner, self.log.conditions()):
            latest = self.latest_version(condition)
            if latest >= self._last_saved(condition, latest) + LESSONS_BETWEEN_SAVES:
                npz = self.learner(condition, latest).to_bytes()
                due.append(Unsaved({"condition": condition, "version": latest, "npz": npz}, revision))
        return due

    def keep(self, unsaved: Unsaved) -> None:
        with self.log.transaction():
            if self.revision() == unsaved.revision:
                self.log.insert("policies", unsaved.row)

    def _in_use(self) -> set[tuple[str, int]]:
        return set(self.log.execute(_IN_USE))

    def _after_an_episode(self) -> None:
        if monotonic() > self._next_pause:
            give_way()
            self._next_pause = monotonic() + SECONDS_BETWEEN_PAUSES
