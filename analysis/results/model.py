"""The tables that every finding is worked out from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import pandas as pd

from analysis.log.chosen import Ids
from analysis.log.database import Log
from analysis.results.analysis_set import LEARNING
from analysis.results.measures import WHOLE_TASK as WHOLE_TASK
from analysis.results.measures import Measure, success_name
from analysis.results.questions import ScoredQuestion
from analysis.statistics.samples import Sample
from dm.errors import InputError
from simulator.conditions import Condition
from simulator.simulation import Simulation

KEYS_FOR_A_LOG = 10**9  # a dialogue's key is its ID, plus this for each log before its own

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Results:
    """A study's results, as tables.

    `everyone` has a row for each dialogue, counted or not, by its key. Its columns are

    worker, worker_id   a number for the person, and the platform's ID, which no report shows
    batch, condition, status, started_at
    task, position      a number for the task, and its place among the worker's; each -1 if unknown
    task_id             in a log, the ID that the task had when it was first dealt
    length              how many stages its task has
    phase               LEARNING, FROZEN, CHANGED, or empty for a policy that never learns
    counted, excluded, pilot
    left_out            why it is outside the analysis, or empty; `Selection.narrow` adds it
    stage_1, stage_2, ... and whole_task: success, where a stage never reached is a failure
    and a column for each of `measures`, which for a log `with_measures` adds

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
    simulations: Sequence[Simulation] = ()  # one for each log that has a domain, once opened for a report
    primary: str = WHOLE_TASK  # a column of `everyone`
    recorded: Sequence[str] = ()  # the names of the primary outcomes that the batches had when they opened
    controls: Mapping[str, str] = field(default_factory=dict)  # what each condition is compared with
    notes: tuple[str, ...] = ()  # what was left out, and why
    measures: Sequence[Measure] = ()  # the outcomes other than success
    meaningless: Sequence[Measure] = ()  # of those: simulated users' minutes, and ratings that were given at random
    questions: Sequence[ScoredQuestion] = ()
    by: str = ""  # the question whose answers split the results; from a CSV, they are in the column `by`
    has_workers: bool = True  # if not, each dialogue has a worker's number of its own
    imported_from: str | None = None  # the format that a log was made from, if it has no domain and no settings

    @cached_property
    def dialogues(self) -> pd.DataFrame:
        """The dialogues that count: closed, with a typed turn, and not excluded."""
        return self.everyone[self.everyone["counted"] & ~self.everyone["excluded"]]

    @cached_property
    def by_condition(self) -> dict[str, pd.DataFrame]:
        """The dialogues that count, by condition."""
        return {name: self.dialogues[self.dialogues["condition"] == name] for name in self.conditions}

    @cached_property
    def analysed(self) -> "Results":
        """The same results, with only the dialogues that comparisons rest on."""
        inside = self.everyone["left_out"] == ""
        return self if inside.all() else replace(self, everyone=self.everyone[inside])

    @cached_property
    def frozen(self) -> set[str]:
        """The learners that have learning dialogues, none of which is analysed."""
        every, analysed = (
            rows["condition"][rows["phase"] == LEARNING] for rows in (self.everyone, self.analysed.everyone)
        )
        return set(every) - set(analysed)

    @property
    def control(self) -> str:
        """The first condition."""
        return next(iter(self.conditions), "")

    @property
    def success_column(self) -> str:
        """The success that curves, rankings and costs are of: the primary outcome, or else the whole task's."""
        return self.primary if self.primary in map(stage_column, self.stage_names) else WHOLE_TASK

    @property
    def success_columns(self) -> list[str]:
        """The columns of success: each stage's, and then the whole task's."""
        return [*map(stage_column, self.stage_names), WHOLE_TASK]

    @property
    def outcomes(self) -> list[Measure]:
        """Every outcome: success, if the results have it, and then the others that mean something."""
        columns = dict.fromkeys([self.success_column, WHOLE_TASK]) if self.stage_names else {}
        others = [measure for measure in self.measures if measure not in self.meaningless]
        return [*map(Measure.of_success, list(columns)[: len(self.stage_names)]), *others]

    @property
    def primary_measure(self) -> Measure:
        """The primary outcome."""
        return next((one for one in self.measures if one.column == self.primary), Measure.of_success(self.primary))

    @property
    def primary_name(self) -> str:
        """The primary outcome's name: for success, "the whole task" or its stage."""
        return success_name(self.primary) if self.primary == self.success_column else self.primary_measure.name

    @property
    def currency(self) -> str | None:
        """The currency of the pay. None if no batch states its pay, or if they pay in different currencies."""
        units = self.batches["currency"][self.batches["reward"] > 0].unique()
        return str(units[0]) if len(units) == 1 else None

    def changes(self, name: str, control: str) -> dict[str, tuple[object, object]]:
        """Give the settings in which a condition differs from another, each with the other's value and its own."""
        one, other = self.conditions[name], self.conditions[control]
        if not (one and other):
            return {}
        new, old = (condition.without_access().model_dump(exclude={"name", "control"}) for condition in (one, other))
        return {key: (old[key], new[key]) for key in new if old[key] != new[key]}

    def stages_of(self, dialogues: pd.DataFrame) -> pd.DataFrame:
        """Give these dialogues' stages, each with its `worker` and `condition`."""
        return self.stages.join(dialogues[["worker", "condition"]], on="dialogue", how="inner")

    def each(
        self, query: Callable[[Log, Ids], Iterable[tuple[int, T]]], dialogues: pd.DataFrame
    ) -> Iterator[tuple[int, T]]:
        """Ask each log about these dialogues. The query gives pairs of an ID and a value; IDs come back as keys."""
        for log, offset, ids in self._by_log(dialogues):
            for dialogue, value in query(log, ids):
                yield offset + dialogue, value

    def frame(self, query: Callable[[Log, Ids], pd.DataFrame], dialogues: pd.DataFrame) -> pd.DataFrame:
        """Ask each log about these dialogues. The IDs in the query's column `dialogue` come back as keys."""
        return stacked([(query(log, ids), offset) for log, offset, ids in self._by_log(dialogues)])

    def log_of(self, key: int) -> Log:
        """Find the log that a dialogue is in."""
        return self.logs[key // KEYS_FOR_A_LOG]

    def _by_log(self, dialogues: pd.DataFrame) -> Iterator[tuple[Log, int, Ids]]:
        numbers, ids = divmod(dialogues.index.to_numpy(int), KEYS_FOR_A_LOG)
        for number, log in enumerate(self.logs):
            yield log, number * KEYS_FOR_A_LOG, ids[numbers == number].tolist()


def stacked(frames: Sequence[tuple[pd.DataFrame, int]]) -> pd.DataFrame:
    """Join several logs' frames, each with the offset that turns its IDs of dialogues into keys."""
    keyed = [frame.assign(dialogue=frame["dialogue"].astype(int) + offset) for frame, offset in frames]
    return pd.concat([frame for frame in keyed if len(frame)] or keyed[:1], ignore_index=True)


def stage_column(stage: int) -> str:
    """Name the column that holds a stage's success."""
    return f"stage_{stage}"


def with_success(dialogues: pd.DataFrame, stages: pd.DataFrame, numbers: Sequence[int]) -> pd.DataFrame:
    """Add a column of success for each of these stages, and one for the whole task.

    A stage beyond a dialogue's `length`, which is the number of stages in its task, is neither passed nor failed.
    """
    passed = stages[stages["success"].astype(bool)]
    success = pd.DataFrame(
        {stage_column(n): dialogues.index.isin(passed["dialogue"][passed["stage"] == n]) for n in numbers},
        index=dialogues.index,
    )
    for n in numbers:
        if (is_absent := dialogues["length"] < n).any():
            success[stage_column(n)] = success[stage_column(n)].astype(float).mask(is_absent)
    return dialogues.join(success.assign(**{WHOLE_TASK: success.all(axis=1) & bool(numbers)}))


def sample(rows: pd.DataFrame, column: str) -> Sample:
    """Take a column's known values, each with its worker and task, and its `weight` if the rows have one."""
    values = rows[column].to_numpy(float)
    known = ~pd.isna(values)
    tasks = rows["task"].to_numpy()[known] if "task" in rows else None
    weights = rows["weight"].to_numpy()[known] if "weight" in rows else None
    workers = rows["worker"].to_numpy()[known]
    return Sample(values[known], workers, None if tasks is None or -1 in tasks else tasks, weights)


def spread_over(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Take at most this many rows, evenly spaced."""
    return rows if len(rows) <= most else rows.iloc[[at * len(rows) // most for at in range(most)]]


def require_one_kind(simulated: Mapping[str, bool]) -> bool:
    """Say whether the sources, by name, are simulated. Simulated and human results are never blended."""
    kinds = {is_simulated: name for name, is_simulated in simulated.items()}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} holds simulated results, and {kinds[False]} does not. Report on them one at a time."
        )
    return True in kinds
