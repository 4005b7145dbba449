"""What the simulator predicts for each condition, on the log's own tasks and with the condition's noise."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.log import evidence, outcomes
from analysis.log.learners import LearnerHistory
from analysis.parallel import Mapper
from analysis.progress import tracked
from analysis.results.model import KEYS_FOR_A_LOG, WHOLE_TASK, Results, stage_column
from dm.chance import stream
from dm.pipeline.policies import make_policy
from dm.pipeline.policies.base import Policy
from simulator.conditions import Condition
from simulator.simulation import Player, Simulation
from simulator.tasks.task import Task

OWN_POLICY = "simulator"  # the condition's own policy, in the simulator
REFERENCES = ("handcrafted", "tuned", "random")
SNAPSHOTS = 5  # of a policy that was learning
LARGEST_JOB = 300  # dialogues, give or take, so that a long simulation shows its progress
BUDGET, FEWEST, MOST = 1000, 100, 300  # dialogues in all, and for each prediction, unless a number is asked for

RunKey = tuple[
    str | None, tuple[str, ...]
]  # a reference policy or None for a condition's own, and whose tasks it plays


class SimulatedRun(NamedTuple):
    """The dialogues that one policy had with the simulated user, and the user's acts in them."""

    dialogues: pd.DataFrame  # with the columns that a log's have
    acts: Counter[str]


Runs = Mapping[str, SimulatedRun]  # a condition's: by OWN_POLICY, or the name of a reference


@dataclass(frozen=True)
class SimulationJob:
    """A share of a prediction: one version of a policy, on some of the tasks."""

    simulation: Simulation
    policy: Policy
    error_rate: float
    explore: bool
    tasks: Sequence[Task]
    seed: tuple[int, ...]


class Predictions:
    """Simulates each condition.

    Playing starts at once if `mapper` has other processes, so other work can go on until `collect`.
    """

    def __init__(
        self, results: Results, size: int | None, mapper: Mapper, references: Sequence[str] = REFERENCES
    ) -> None:
        self.references = references
        self.results, self.histories = results, [LearnerHistory(log) for log in results.logs]
        self.conditions = {name: condition for name, condition in results.conditions.items() if condition}
        can_play = all(simulation.has_users for simulation in results.simulations)
        self.runs = {name: self._runs_for(one) if can_play else {} for name, one in self.conditions.items()}
        distinct = dict.fromkeys(run for runs in self.runs.values() for run in runs.values())
        self.size = (size or min(max(BUDGET // max(len(distinct), 1), FEWEST), MOST)) if can_play else 0
        self._tasks: dict[tuple[str, ...], pd.DataFrame] = {}
        self._jobs = {run: list(self._jobs_of(*run)) for run in distinct}
        self._played = mapper(_play, [job for jobs in self._jobs.values() for job in jobs])

    def collect(self) -> dict[str, Runs]:
        """Wait for the simulations, and give each condition's."""
        done = iter(list(tracked(self._played, sum(map(len, self._jobs.values())), "Simulating")))
        played = {run: _joined(list(islice(done, len(jobs)))) for run, jobs in self._jobs.items()}
        return {name: {source: played[run] for source, run in runs.items()} for name, runs in self.runs.items()}

    def _runs_for(self, condition: Condition) -> dict[str, RunKey]:
        """Conditions with the same noise and batches were dealt the same tasks, so they share their references."""
        peers = tuple(
            name for name, other in self.conditions.items() if self._setting(other) == self._setting(condition)
        )
        runs: dict[str, RunKey] = {policy: (policy, peers) for policy in self.references}
        if condition.is_built_in:
            is_a_reference = condition.policy in runs and not condition.settings and condition.policy != "tuned"
            # `tuned` has the thresholds that its study began with, which may not be today's.
            runs[OWN_POLICY] = runs[condition.policy] if is_a_reference else (None, (condition.name,))
        return runs

    def _setting(self, condition: Condition) -> tuple[object, ...]:
        batches = self.results.by_condition[condition.name]["batch"].unique()
        return condition.error_rate, condition.confusions, set(batches)

    def _jobs_of(self, reference: str | None, names: tuple[str, ...]) -> Iterator[SimulationJob]:
        condition = self.conditions[names[0]]
        if names not in self._tasks:
            self._tasks[names] = self._sample(names)
        for number, (history, simulation) in enumerate(zip(self.histories, self.results.simulations, strict=True)):
            tasks = self._tasks[names][self._tasks[names]["log"] == number]
            simulation = replace(simulation, confusions=condition.confusions)
            saved = outcomes.saved_versions(history.log, condition.name)
            for part, (version, explore, share) in enumerate(_snapshots(tasks, saved)):
                policy = make_policy(reference) if reference else history.policy(condition, version)
                seed = (history.log.setting("seed"), number, part)
                yield SimulationJob(simulation, policy, condition.error_rate, explore and not reference, share, seed)

    def _sample(self, names: tuple[str, ...]) -> pd.DataFrame:
        """Tasks of dialogues spread evenly over the conditions', repeated if few, with the policy that each met."""
        dialogues = self.results.dialogues[self.results.dialogues["condition"].isin(names)]
        if not len(dialogues):  # nobody has finished yet, so preview on tasks of the same kind
            number = next(at for at, log in enumerate(self.results.logs) if names[0] in log.conditions())
            rng = stream(self.results.logs[number].setting("seed"), "preview")
            tasks = [self.results.simulations[number].draw_task(rng) for _ in range(self.size)]
            return pd.DataFrame({"spec": tasks, "log": number, "policy_version": 0, "explores": False})
        chosen = dialogues.iloc[np.arange(self.size) * len(dialogues) // self.size][["policy_version", "explores"]]
        specs = dict(self.results.each(evidence.tasks, chosen))
        return chosen.assign(spec=chosen.index.map(specs), log=chosen.index // KEYS_FOR_A_LOG)


class Predicted(NamedTuple):
    """Each condition's simulations: of all its dialogues, and of those that are analysed."""

    overall: dict[str, Runs]
    analysed: dict[str, Runs]
    size: int  # dialogues in each run


def start_predicting(results: Results, size: int | None, mapper: Mapper) -> Callable[[], Predicted]:
    """Start the simulations, and give the function that waits for them. A frozen learner is simulated again, alone."""
    overall = Predictions(results, size, mapper)
    learners = {name: condition for name, condition in results.conditions.items() if name in results.frozen}
    frozen = Predictions(replace(results.analysed, conditions=learners), overall.size, mapper, ())

    def collect() -> Predicted:
        runs, again = overall.collect(), frozen.collect()
        return Predicted(runs, {name: {**own, **again.get(name, {})} for name, own in runs.items()}, overall.size)

    return collect


def _play(job: SimulationJob) -> SimulatedRun:
    player = Player(job.simulation, *job.seed)
    setup = job.simulation.setup(job.policy, job.error_rate, job.explore)
    setup.explore = False  # the manager still explores, but a user does not stop at the first offer, as in training
    acts: Counter[str] = Counter()
    rows: list[dict[str, Any]] = []
    for task in job.tasks:
        dialogue = player.play(task, setup)
        stages, said = dialogue.outcomes, [item.act for turn in dialogue.turns for item in turn.parse]
        acts.update(said)
        rows.append(
            {
                **{stage_column(outcome.stage): outcome.success for outcome in stages},
                WHOLE_TASK: all(outcome.success for outcome in stages),
                "turns": sum(outcome.turns for outcome in stages),
                "gave_up": any(outcome.ending == "gave_up" for outcome in stages),
                "concepts": len(said),
                "misheard": sum(turn.misheard for turn in dialogue.turns),
            }
        )
    return SimulatedRun(pd.DataFrame(rows), acts)


def _snapshots(tasks: pd.DataFrame, saved: Sequence[int]) -> Iterator[tuple[int, bool, list[Task]]]:
    """A learner is simulated as it stood at the time: each share of a phase's tasks meets its middle version.

    If the log has saved a version from that time, the one nearest the middle stands in, which spares a replay.
    """
    for explores, phase in tasks.sort_values("policy_version", kind="stable").groupby("explores"):
        versions, specs = phase["policy_version"].tolist(), phase["spec"].tolist()
        shares = max(min(SNAPSHOTS, len(set(versions))), len(phase) // LARGEST_JOB)
        for share in np.array_split(np.arange(len(phase)), shares):
            first, middle, last = (versions[share[at]] for at in (0, len(share) // 2, -1))
            near = [(abs(version - middle), version) for version in saved if first < version < last]
            yield min(near)[1] if near else middle, bool(explores), [specs[at] for at in share]


def _joined(jobs: Sequence[SimulatedRun]) -> SimulatedRun:
    dialogues = pd.concat([job.dialogues for job in jobs], ignore_index=True)
    return SimulatedRun(
        dialogues.assign(worker=dialogues.index, status="finished"), sum((job.acts for job in jobs), Counter())
    )
