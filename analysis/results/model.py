"""The tables that every finding is worked out from."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.log.database import Log
from analysis.statistics.estimates import Sample
from dm.errors import InputError
from simulator.conditions import Condition
from simulator.simulation import Simulation

WHOLE_TASK = "whole_task"
LEARNING, FROZEN = "learning", "frozen"
KEYS_FOR_A_LOG = 10**9  # a dialogue's key is its ID, plus this for each log before its own
CHOSEN = "(select value from json_each(:chosen))"  # in SQL, the IDs of the dialogues that are asked about


@dataclass(frozen=True, eq=False)
class Results:
    """`everyone` has a row for each dialogue, counted or not, by its key. Its columns are

    worker, worker_id   a number for the person, and the platform's ID, which no report shows
    batch, condition, status, started_at
    task, position      a number for the task, and its place among the worker's; each -1 if unknown
    phase               LEARNING, FROZEN, or empty for a policy that never learns
    counted, excluded, pilot
    stage_1, stage_2, ... and whole_task: success, where a stage never reached is a failure

    `stages` has a row for each stage that has ended: dialogue, stage, success, ending, answer_right and opinion.
    Where its column `unknown` is set, the judge had no verdict, and `success` is the worker's opinion.
    """

    title: str
    simulated: bool
    conditions: Mapping[str, Condition | None]  # the control first; a CSV has no settings
    stage_names: Mapping[int, str]
    everyone: pd.DataFrame
    stages: pd.DataFrame
    logs: Sequence[Log] = ()
    batches: pd.DataFrame = field(default_factory=pd.DataFrame)  # the logs' own table; from a CSV, only `name`
    simulations: Sequence[Simulation] = ()  # one for each log, if the results were opened for a report
    primary: str = WHOLE_TASK  # a column of `everyone`
    registered: bool = False  # whether every batch named `primary` when it opened
    notes: tuple[str, ...] = ()  # what was left out, and why

    @cached_property
    def dialogues(self) -> pd.DataFrame:
        """Those that the rates are of."""
        return self.everyone[self.everyone["counted"] & ~self.everyone["excluded"]]

    @cached_property
    def by_condition(self) -> dict[str, pd.DataFrame]:
        return {name: self.dialogues[self.dialogues["condition"] == name] for name in self.conditions}

    @property
    def control(self) -> str:
        return next(iter(self.conditions), "")

    @property
    def primary_name(self) -> str:
        return "the whole task" if self.primary == WHOLE_TASK else self.primary.replace("_", " ")

    def stages_of(self, dialogues: pd.DataFrame) -> pd.DataFrame:
        """Their stages, each with its `worker` and `condition`."""
        return self.stages.join(dialogues[["worker", "condition"]], on="dialogue", how="inner")

    def rows(self, sql: str, dialogues: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
        """Ask each log about these dialogues. `sql` uses CHOSEN; its first column is an ID, and comes back as a key."""
        keys = dialogues.index.to_numpy()
        for number, log in enumerate(self.logs):
            chosen = keys[keys // KEYS_FOR_A_LOG == number] % KEYS_FOR_A_LOG
            for row in log.execute(sql, {"chosen": json.dumps(chosen.tolist())}):
                yield number * KEYS_FOR_A_LOG + row[0], *row[1:]

    def log_of(self, key: int) -> Log:
        return self.logs[key // KEYS_FOR_A_LOG]


def stage_column(stage: int) -> str:
    return f"stage_{stage}"


def with_success(dialogues: pd.DataFrame, stages: pd.DataFrame, numbers: Sequence[int]) -> pd.DataFrame:
    passed = stages[stages["success"].astype(bool)]
    success = pd.DataFrame(
        {stage_column(n): dialogues.index.isin(passed["dialogue"][passed["stage"] == n]) for n in numbers},
        index=dialogues.index,
    )
    return dialogues.join(success.assign(**{WHOLE_TASK: success.all(axis=1)}))


def sample(rows: pd.DataFrame, column: str) -> Sample:
    """A column's known values, each with its worker and task."""
    values = rows[column].to_numpy(float)
    known = ~pd.isna(values)
    tasks = rows["task"].to_numpy()[known] if "task" in rows else None
    return Sample(values[known], rows["worker"].to_numpy()[known], None if tasks is None or -1 in tasks else tasks)


def spread_over(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most this many rows, evenly spaced."""
    return rows if len(rows) <= most else rows.iloc[[at * len(rows) // most for at in range(most)]]


def require_one_kind(simulated: Mapping[str, bool]) -> bool:
    """Whether the sources, by name, are simulated. Simulated and human results are never blended."""
    kinds = {is_simulated: name for name, is_simulated in simulated.items()}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} holds simulated results, and {kinds[False]} does not. Report on them one at a time."
        )
    return True in kinds
