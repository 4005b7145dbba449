"""What the simulator predicts for a condition, on the log's own tasks and at its noise."""

from collections import Counter
from collections.abc import Iterable

from analysis.history import History
from analysis.intervals import Estimate, wilson
from analysis.log import COUNTED, Log
from dm.chance import stream
from dm.policies import FIXED
from dm.policies.base import Policy
from simulator.conditions import Condition
from simulator.runs import simulate
from simulator.storage import task_from_json, to_json
from simulator.trips import staged_task
from simulator.world import Sketch

SAMPLE = 300  # dialogues for each prediction, however large the log
SNAPSHOTS = 5  # of a policy that was learning
REFERENCES = ("handcrafted", "random")

Prediction = dict[int, Estimate]  # by stage


class Baselines:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.history = History(log)
        self.seed: int = log.setting("seed")
        places = log.setting("places")
        self.world = (
            Sketch.of({name: tuple(point) for name, point in places.items()}) if places else Sketch.of_new_york()
        )
        self._fixed: dict[tuple[str, float, tuple[str, ...]], Prediction] = {}

    def predict(self, condition: Condition) -> dict[str, Prediction]:
        """Under "simulator", the condition's own policy; then each of the references."""
        sample = self._sample(condition)
        specs = tuple(sorted(spec for _, spec in sample))
        predictions = {name: self._of_fixed(name, condition.error_rate, specs) for name in REFERENCES}
        if condition.policy in FIXED:
            return {"simulator": self._of_fixed(condition.policy, condition.error_rate, specs), **predictions}
        # A learner is simulated as it stood at the time: each share of the sample meets its middle version.
        runs, size = [], SAMPLE // SNAPSHOTS
        for start in range(0, SAMPLE, size):
            versions, share = zip(*sample[start : start + size], strict=True)
            runs.append((self.history.policy(condition, versions[len(versions) // 2]), share))
        return {"simulator": self._run(runs, condition.error_rate), **predictions}

    def _sample(self, condition: Condition) -> list[tuple[int, str]]:
        """The policy version and task of dialogues spread evenly over the condition's, repeated if few."""
        rows = self.log.execute(
            "select policy_version, spec from dialogues join tasks on tasks.id = task"
            f" where condition = ? and {COUNTED} order by policy_version, task",
            [condition.name],
        ).fetchall()
        if not rows:  # nobody has finished yet, so preview on tasks of the same kind
            rng = stream(self.seed, "preview")
            rows = [(0, to_json(staged_task(self.world, rng))) for _ in range(SAMPLE)]
        return [rows[index * len(rows) // SAMPLE] for index in range(SAMPLE)]

    def _of_fixed(self, policy: str, error_rate: float, specs: tuple[str, ...]) -> Prediction:
        if (key := (policy, error_rate, specs)) not in self._fixed:
            self._fixed[key] = self._run([(FIXED[policy](), specs)], error_rate)
        return self._fixed[key]

    def _run(self, runs: Iterable[tuple[Policy, Iterable[str]]], error_rate: float) -> Prediction:
        successes: Counter[int] = Counter()
        for number, (policy, specs) in enumerate(runs):
            tally = simulate(policy, self.world, map(task_from_json, specs), error_rate, self.seed + number)
            successes.update(tally.stage_successes)
        return {stage: wilson(count / SAMPLE, SAMPLE) for stage, count in successes.items()}
