"""What the simulator predicts for a condition, on the log's own tasks and with its noise."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from analysis.history import History
from analysis.intervals import Estimate, wilson
from analysis.log import COUNTED, Log
from dm.chance import stream
from dm.policies import make_policy
from dm.policies.base import Policy
from simulator.conditions import Condition
from simulator.runs import play_tasks
from simulator.storage import task_from_json, to_json

SAMPLE = 300  # dialogues for each prediction, however large the log
SNAPSHOTS = 5  # of a policy that was learning
REFERENCES = ("handcrafted", "random")

Prediction = dict[int, Estimate]  # by stage


class Baselines:
    def __init__(self, log: Log) -> None:
        self.log, self.history, self.simulation = log, History(log), log.simulation()
        self.seed: int = log.setting("seed")

    def predict(self, condition: Condition) -> dict[str, Prediction]:
        """Under "simulator", the condition's own policy, if the log holds it; then each of the references."""
        sample = self._sample(condition)
        specs = sorted(spec for _, spec in sample)
        predictions = {name: self._run([(make_policy(name), specs)], condition) for name in REFERENCES}
        if not self.history.can_rebuild(condition):
            return predictions
        # A learner is simulated as it stood at the time: each share of the sample meets its middle version.
        runs, size = [], SAMPLE // SNAPSHOTS
        for start in range(0, SAMPLE, size):
            versions, share = zip(*sample[start : start + size], strict=True)
            runs.append((self.history.policy(condition, versions[len(versions) // 2]), share))
        return {"simulator": self._run(runs, condition), **predictions}

    def _sample(self, condition: Condition) -> list[tuple[int, str]]:
        """The policy version and task of dialogues spread evenly over the condition's, repeated if few."""
        rows = self.log.execute(
            "select policy_version, spec from dialogues join tasks on tasks.id = task"
            f" where condition = ? and {COUNTED} order by policy_version, task",
            [condition.name],
        ).fetchall()
        if not rows:  # nobody has finished yet, so preview on tasks of the same kind
            rng = stream(self.seed, "preview")
            rows = [(0, to_json(self.simulation.draw_task(rng))) for _ in range(SAMPLE)]
        return [rows[index * len(rows) // SAMPLE] for index in range(SAMPLE)]

    def _run(self, runs: Iterable[tuple[Policy, Iterable[str]]], condition: Condition) -> Prediction:
        simulation = replace(self.simulation, confusions=condition.confusions)
        successes: Counter[int] = Counter()
        for number, (policy, specs) in enumerate(runs):
            tally = play_tasks(policy, simulation, map(task_from_json, specs), condition.error_rate, self.seed, number)
            successes.update(tally.stage_successes)
        return {stage: wilson(count / SAMPLE, SAMPLE) for stage, count in successes.items()}
