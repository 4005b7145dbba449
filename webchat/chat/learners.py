"""The versions of each learner that live dialogues use."""

from contextlib import suppress

import gevent

from analysis.history import History
from dm.policies.learner import Learner
from webchat.loop.queues import Queues

LESSONS_BETWEEN_SAVES = 100
_IN_USE = """
    select condition, policy_version from batches
    join visits on visits.batch = name and visits.status = 'active' join dialogues on dialogues.id = dialogue"""


class LiveHistory(History):
    """Other chats go on while a learner catches up, so never ask for one inside a transaction."""

    _replays = Queues()
    versions_held = 10_000  # `tidy` keeps it to those in use

    def learner(self, condition: str, version: int) -> Learner:
        if held := self._held(condition, version):
            return held
        with self._replays.turn_in((self, condition)):
            return super().learner(condition, version)

    def prepare(self, condition: str, version: int) -> None:
        """While a worker reads their card. Versions then come in order, so each lesson is worked through once."""

        def learn() -> None:
            with suppress(Exception):  # their first turn will meet it again, and say so
                self.learner(condition, version)

        if version:
            gevent.spawn(learn)

    def tidy(self) -> None:
        """Let go of old versions, and save one now and then, so that a restart has little to replay."""
        newest = dict(sorted(self._cache))
        for key in self._cache.keys() - newest.items() - set(self.log.execute(_IN_USE)):
            del self._cache[key]
        for condition in filter(self.has_learner, self.log.conditions()):
            latest = self.latest_version(condition)
            if latest >= self._last_saved(condition, latest) + LESSONS_BETWEEN_SAVES:
                self._save_unless_unlearnt(condition, latest)

    def _save_unless_unlearnt(self, condition: str, version: int) -> None:
        unlearnings, learner = self.log.setting("unlearnings"), self.learner(condition, version)
        with self.log.transaction():
            if self.log.setting("unlearnings") == unlearnings:
                self.save(condition, version, learner)

    def _after_an_episode(self) -> None:
        gevent.sleep(0)
