"""A condition's policy at any point in its history.

The log is the learner: version N is what the first N *lessons* (dialogues learnt from) make of version 0.
Saved policies and the cache only shorten the replay, so nothing can be learnt twice or lost in a crash.
"""

import json
from collections import OrderedDict

from analysis.log import Log
from dm.policies import FIXED
from dm.policies.base import Policy
from dm.policies.learner import Episode, Learner
from simulator.conditions import Condition

CACHED_VERSIONS = 64
LESSONS_BETWEEN_SAVES = 100


class History:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._cache: OrderedDict[tuple[str, int], Learner] = OrderedDict()

    def latest_version(self, condition: str) -> int:
        return self.log.value("select max(version) from lessons where condition = ?", condition) or 0

    def policy(self, condition: Condition, version: int) -> Policy:
        return FIXED[condition.policy]() if condition.policy in FIXED else self.learner(condition.name, version)

    def learner(self, condition: str, version: int) -> Learner:
        """`version` must be committed: what is cached here outlives a rollback."""
        if (condition, version) not in self._cache:
            self._cache[condition, version] = self._replay(condition, version)
            if len(self._cache) > CACHED_VERSIONS:
                self._cache.popitem(last=False)
        self._cache.move_to_end((condition, version))
        return self._cache[condition, version]

    def teach(self, condition: Condition, dialogue: int) -> None:
        """Make a closed dialogue the condition's next lesson, if it is learning and there is anything to learn."""
        version = self.latest_version(condition.name)
        episodes = self.log.value("select count(episode) from stages where dialogue = ?", dialogue)
        if episodes and condition.learns_after(version):
            lesson = {
                "condition": condition.name,
                "version": version + 1,
                "dialogue": dialogue,
                "episodes": episodes,
            }
            self.log.table("lessons").insert(lesson)

    def save(self, condition: str, version: int, learner: Learner) -> None:
        self.log.table("policies").insert({"condition": condition, "version": version, "npz": learner.to_bytes()})

    def save_long_replays(self) -> None:
        for condition, saved in self.log.execute("select condition, max(version) from policies group by 1").fetchall():
            if (latest := self.latest_version(condition)) >= saved + LESSONS_BETWEEN_SAVES:
                self.save(condition, latest, self.learner(condition, latest))

    def _replay(self, condition: str, version: int) -> Learner:
        log = self.log
        saved = log.value("select max(version) from policies where condition = ? and version <= ?", condition, version)
        start = max(
            (held for name, held in self._cache if name == condition and saved <= held <= version),
            default=saved,
        )
        learner = self._cache.get((condition, start)) or Learner.from_bytes(
            log.value("select npz from policies where condition = ? and version = ?", condition, start),
            f"the log's policy for {condition!r}",
        )
        for (episode,) in log.execute(
            "select episode from lessons join stages using (dialogue)"
            " where condition = ? and version > ? and version <= ? and episode is not null order by version, stage",
            [condition, start, version],
        ).fetchall():
            learner = learner.after(Episode(**json.loads(episode)))
        return learner
