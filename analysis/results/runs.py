"""Simulated users' runs as results, each matched with people's dialogues on the same tasks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.log.database import Log
from analysis.log.outcomes import fingerprint
from analysis.log.runs import Run, all_runs, task_keys
from analysis.results.from_logs import read_logs
from analysis.results.measures import EFFORT
from analysis.results.measuring import with_measures
from analysis.results.model import KEYS_FOR_A_LOG, Results
from analysis.results.selection import Selection
from analysis.statistics.samples import matching_weights
from simulator.conditions import Condition


class Matched(NamedTuple):
    """People's and a simulated user's analysed dialogues, on the tasks that both did in the same condition.

    A task has one number on both sides, and no worker has. The user's have a `weight`, to give them people's mix.
    """

    people: pd.DataFrame
    user: pd.DataFrame

    @classmethod
    def on_shared_cells(cls, people: pd.DataFrame, user: pd.DataFrame) -> "Matched":
        """Match dialogues by their `cell`, which numbers a task in a condition."""
        people, user = people[people["cell"].isin(user["cell"])], user[user["cell"].isin(people["cell"])]
        weights = matching_weights(user["cell"].to_numpy(int), people["cell"].to_numpy(int))
        return cls(people, user.assign(weight=weights))

    def restricted_to(self, keys: "pd.Index[int]") -> "Matched":
        """Keep these of people's dialogues, and the user's that match them."""
        return self.on_shared_cells(self.people[self.people.index.isin(keys)], self.user)

    def under(self, condition: str) -> "Matched":
        """Keep one condition's dialogues."""
        return Matched(*(side[side["condition"] == condition] for side in self))


class UserRun(NamedTuple):
    """A simulated user's run, with the conditions, controls and outcomes of the report that it is part of."""

    record: Run
    results: Results
    matched: Matched  # empty if the report has no people
    outdated: list[str]  # the conditions that have changed since the run, which are left out of it
    is_reported: bool  # whether the report is of this very run


@contextmanager
def open_runs(paths: Sequence[Path], reported: Results) -> Iterator[list[UserRun]]:
    """Read the runs of the studies that a report is of. Of several with one name, the latest is taken."""
    with ExitStack() as stack:
        studies = reported.logs
        if reported.simulated and reported.logs:  # those are runs themselves, and hold none
            studies = [stack.enter_context(Log.for_reading(path, rehearsal=False)) for path in paths]
        stored = [(run, study) for study in studies for run in all_runs(study)]
        latest = {run.name: (run, study) for run, study in stored}
        latest |= {run.name: (run, study) for run, study in sorted(stored, key=lambda one: one[0].stored_at or "")}
        people = reported.analysed.dialogues
        people = _with_task_keys(reported, people) if stored and not reported.simulated else people.iloc[:0]
        runs, workers = [], reported.everyone["worker"].to_numpy(int).max(initial=0) + 1
        for record, study in latest.values():
            log = stack.enter_context(study.open_run(record.name))
            whole = read_logs([log], [record.name])
            outdated = _outdated(whole, reported)
            own = _as_in_report(whole, reported, outdated)
            own = replace(own, everyone=own.everyone.assign(worker=own.everyone["worker"] + workers))
            workers += whole.everyone["worker"].nunique()
            is_reported = fingerprint(log) in map(fingerprint, reported.logs)
            runs.append(UserRun(record, own, _match(people, own), outdated, is_reported))
        yield runs


def _outdated(run: Results, reported: Results) -> list[str]:
    """The run's conditions that are not the report's, although they have the same names."""

    def system(condition: Condition | None) -> object:  # a run's copy of a learner has fewer lessons to go
        return condition and condition.without_access().model_dump(exclude={"learn", "control"})

    shared = [name for name in reported.conditions if name in run.conditions]
    then, now = (results.logs[0].setting("design") or {} for results in (run, reported))
    if run.stage_names != reported.stage_names or any(then.get(part, digest) != digest for part, digest in now.items()):
        return shared
    return [name for name in shared if system(run.conditions[name]) != system(reported.conditions[name])]


def _as_in_report(run: Results, reported: Results, outdated: Sequence[str]) -> Results:
    """Give a run the report's conditions and outcomes. It has a rating only if its user was asked the same."""
    asked = {
        (one.name, one.label, one.choices): one.batches for one in run.questions if one.measure not in run.meaningless
    }
    everyone = run.everyone[run.everyone["condition"].isin(reported.conditions.keys() - outdated)]
    run = replace(
        run,
        conditions=reported.conditions,
        stage_names=reported.stage_names,
        everyone=everyone.reindex(columns=everyone.columns.union(reported.success_columns, sort=False)),
        simulations=reported.simulations[:1],
        measures=[*EFFORT, *(question.measure for question in reported.questions if question.is_outcome)],
        questions=[
            one._replace(batches=asked.get((one.name, one.label, one.choices), [])) for one in reported.questions
        ],
    )
    run = with_measures(Selection(contrasts=reported.controls).narrow(run))
    return replace(run, primary=reported.primary, everyone=run.everyone.assign(minutes=math.nan))


def _with_task_keys(results: Results, dialogues: pd.DataFrame) -> pd.DataFrame:
    keys = {n * KEYS_FOR_A_LOG + id_: key for n, log in enumerate(results.logs) for id_, key in task_keys(log).items()}
    return dialogues.assign(task_key=dialogues.index.map(keys))


def _match(people: pd.DataFrame, run: Results) -> Matched:
    user = run.analysed.dialogues
    if people.empty or user.empty:
        return Matched(people.iloc[:0], user.iloc[:0])
    user, tasks = _with_task_keys(run, user), pd.Index(people["task_key"].unique())
    conditions = pd.Index(list(run.conditions))
    people, user = (side.assign(task=tasks.get_indexer(pd.Index(side["task_key"]))) for side in (people, user))
    people, user = (
        side.assign(cell=side["task"] * len(conditions) + conditions.get_indexer(pd.Index(side["condition"])))
        for side in (people, user)
    )
    return Matched.on_shared_cells(people, user)
