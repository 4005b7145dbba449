"""A condition's policy at any point in its history.

The log is the learner: version N is what the first N *lessons* (dialogues learnt from) make of version 0.
Saved policies and the cache only shorten the replay, so nothing can be learnt twice or lost in a crash.
"""

import json
from collections import Counter, OrderedDict
from collections.abc import Collection

from analysis.log.counting import ANALYSED
from analysis.log.database import Log, timestamp
from analysis.progress import tracked
from dm.errors import InputError
from dm.pipeline.policies import NAMED, load_learner, make_policy
from dm.pipeline.policies.base import Policy
from dm.pipeline.policies.learner import Episode, Learner
from dm.pipeline.policies.tuned import Tuned
from simulator.conditions import Condition


class LearnerHistory:
    """Gives any version of a condition's policy, and records the lessons that make new versions."""

    versions_held = 64

    def __init__(self, log: Log) -> None:
        self.log = log
        self._cache: OrderedDict[tuple[str, int], Learner] = OrderedDict()
        self._fixed: dict[str, Policy] = {}
        self._revision = 0

    def latest_version(self, condition: str) -> int:
        """How many dialogues the condition has learnt from."""
        return self.log.value("select max(version) from lessons where condition = ?", condition) or 0

    def has_learner(self, condition: str) -> bool:
        """Whether the log holds a policy for the condition that can learn."""
        return bool(self.log.value("select 1 from policies where condition = ?", condition))

    def policy(self, condition: Condition, version: int) -> Policy:
        """The condition's policy at that version, whether or not it learns."""
        if (key := condition.model_dump_json()) not in self._fixed:
            if self.has_learner(condition.name):
                return self.learner(condition.name, version)
            if condition.policy not in NAMED:
                raise InputError(f"The log does not hold the policy of {condition.name!r}, {condition.policy}.")
            settings = self.log.setting(f"thresholds of {condition.name}") or condition.settings
            self._fixed[key] = make_policy(condition.policy, **settings)
        return self._fixed[key]

    def learner(self, condition: str, version: int) -> Learner:
        """The learner at that version, which must be committed: what is cached here outlives a rollback."""
        while not (learner := self._held(condition, version)):
            revision, saved = self._revision, self._last_saved(condition, version)
            held = (other for name, other in self._cache if name == condition and saved <= other <= version)
            start = max(held, default=saved)
            if not (earlier := self._cache.get((condition, start))):
                start, earlier = self._saved(condition, start)
            taught = self._taught(earlier, condition, start, version, ())
            if self._revision == revision:
                self._cache[condition, version] = taught
            if len(self._cache) > self.versions_held:
                self._cache.popitem(last=False)
        return learner

    def replay(self, condition: str, version: int, without: Collection[str] = ()) -> Learner:
        """The learner, rebuilt from its first version, with no lessons from the workers in `without`."""
        return self._taught(self._saved(condition, 0)[1], condition, 0, version, without)

    def teach(self, condition: Condition, dialogue: int) -> None:
        """Make a closed dialogue the condition's next lesson, if it is learning and there is anything to learn."""
        version = self.latest_version(condition.name)
        episodes = self.log.value("select count(episode) from stages where dialogue = ?", dialogue)
        if episodes and condition.learns_after(version):
            lesson = {"condition": condition.name, "version": version + 1, "dialogue": dialogue, "episodes": episodes}
            self.log.insert("lessons", lesson)

    def unlearn(self, worker: str) -> None:
        """Empty a worker's lessons, in every version. Call it in a transaction. Versions keep their numbers."""
        theirs = "dialogue in (select id from dialogues where worker = ?)"
        for condition, first in self.log.execute(
            f"select condition, min(version) from lessons where {theirs} and episodes group by condition", [worker]
        ).fetchall():
            self.log.execute("delete from policies where condition = ? and version >= ?", [condition, first])
            self.log.insert("unlearnings", {"condition": condition, "version": first, "at": timestamp()})
            self._revise()
        self.log.execute(f"update lessons set episodes = 0 where {theirs}", [worker])

    def discard(self, condition: str) -> None:
        """Drop the policy of a condition that nobody has met. Call it in a transaction."""
        self.log.execute("delete from study where key = ?", [f"thresholds of {condition}"])
        if self.log.execute("delete from policies where condition = ?", [condition]).rowcount:
            self._revise()

    def revision(self) -> int:
        """A count that rises whenever a version changes its meaning, so that every process drops its cache."""
        return self.log.setting("learners' revision") or 0

    def begin(self, condition: str, policy: Policy | None) -> None:
        """Store the policy that a condition starts from, so that no later release's defaults can change it."""
        if isinstance(policy, Learner):
            self.save(condition, 0, policy)
        elif isinstance(policy, Tuned):
            self.log.set_setting(f"thresholds of {condition}", policy.settings.model_dump(mode="json"))

    def current_policy(self, condition: Condition) -> Policy | None:
        """The condition's policy as it stands now, unless it is outside code."""
        return self.policy(condition, self.latest_version(condition.name)) if condition.is_built_in else None

    def has_run(self, condition: str) -> bool:
        """Whether any worker has met the condition."""
        return bool(self.log.value("select 1 from dialogues where condition = ?", condition))

    def save(self, condition: str, version: int, learner: Learner) -> None:
        """Store a version of the learner, from which later ones are replayed."""
        self.log.insert("policies", {"condition": condition, "version": version, "npz": learner.to_bytes()})

    def _revise(self) -> None:
        self.log.set_setting("learners' revision", self.revision() + 1)

    def _held(self, condition: str, version: int) -> Learner | None:
        if (revision := self.revision()) != self._revision:
            self._cache.clear()
            self._revision = revision
        if learner := self._cache.get((condition, version)):
            self._cache.move_to_end((condition, version))
        return learner

    def _last_saved(self, condition: str, until: int) -> int:
        sql = "select max(version) from policies where condition = ? and version <= ?"
        return self.log.value(sql, condition, until) or 0

    def _saved(self, condition: str, until: int) -> tuple[int, Learner]:
        """The last up to that version, since another process may have just deleted some."""
        sql = "select version, npz from policies where condition = ? and version <= ? order by version desc limit 1"
        version, data = self.log.execute(sql, [condition, until]).fetchone() or (0, b"")
        return version, load_learner(data, f"the log's policy for {condition!r}")

    def _taught(self, learner: Learner, condition: str, since: int, until: int, without: Collection[str]) -> Learner:
        episodes = self.log.execute(
            "select worker, episode from lessons join stages using (dialogue) join dialogues on id = dialogue"
            " where lessons.condition = ? and version > ? and version <= ? and episodes and episode is not null"
            " order by version, stage",
            [condition, since, until],
        ).fetchall()
        for worker, episode in tracked(episodes, len(episodes), "Replaying"):
            if worker not in without:
                learner = learner.after(Episode(**json.loads(episode)))
                self._after_an_episode()
        return learner

    def _after_an_episode(self) -> None:
        """Where a server lets other work go on."""


def teachers(log: Log, condition: str, version: int) -> list[str]:
    """The worker of each dialogue that this version of a learner has learnt from."""
    sql = (
        "select worker from lessons join dialogues on id = dialogue"
        " where lessons.condition = ? and version <= ? and episodes"
    )
    return [worker for (worker,) in log.execute(sql, [condition, version])]


def met_a_changed_policy(log: Log) -> list[int]:
    """The dialogues of frozen learners that did not meet the policy which most of their condition's did.

    Unlearning a worker changes a frozen policy, so dialogues before and after it cannot be pooled. The largest
    group stands, whatever its results; of equal ones, the latest. A dialogue that met two policies is in neither.
    """
    unlearnt = "select count(*) from unlearnings u where u.condition = d.condition and u.version <= d.policy_version"
    met = log.execute(
        f"select id, condition, ({unlearnt} and u.at <= first), ({unlearnt} and u.at <= last), counts from ("
        f" select id, condition, dialogues.policy_version, min(at) as first, max(at) as last, {ANALYSED} as counts"
        " from dialogues join turns on dialogue = id"
        " where not explores and condition in (select condition from unlearnings) group by id) d"
    ).fetchall()
    sizes = Counter((condition, first) for _, condition, first, last, counts in met if counts and first == last)
    kept = dict(sorted(sizes, key=lambda group: (sizes[group], group[1])))
    return [dialogue for dialogue, condition, first, last, _ in met if not first == last == kept.get(condition, first)]
