"""What an experiment is: figures, each drawn from repeated runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from simulator.simulation import Scenario

Metric = Literal["success", "reward", "turns"]


@dataclass(frozen=True)
class TrainingRun:
    """A policy is trained for `train` dialogues, then frozen and measured on `test` more."""

    policy: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    scenario: Scenario = field(default_factory=Scenario)
    error_rate: float = 0
    train: int = 0  # a policy that cannot learn just plays them
    test: int = 0
    train_error_rate: float | None = None  # if it differs
    folder: Path = Path()  # where a policy's file is
    seed: int = 1
    paired: bool = False  # each test dialogue has streams of its own, so that all policies start it with the same luck


@dataclass(frozen=True)
class Series:
    """One labelled line or bar: a run, and how often it is repeated."""

    label: str
    run: TrainingRun
    repeats: int

    @property
    def runs(self) -> list[TrainingRun]:
        """The repeats. Each has its own seed, and meets the same goals as that repeat of any other series."""
        return [replace(self.run, seed=1000 * self.run.seed + repeat) for repeat in range(self.repeats)]


@dataclass(frozen=True)
class Chart:
    """A plot of one metric.

    `curves` follow the training dialogues. `bars` are of the test dialogues, by error rate, and `checkpoints` are of
    those too, by the length of training.
    """

    name: str
    title: str
    kind: Literal["curves", "bars", "checkpoints"]
    metric: Metric
    series: list[Series]


@dataclass(frozen=True)
class Experiment:
    """A titled list of charts."""

    title: str
    charts: list[Chart]

    @property
    def runs(self) -> list[TrainingRun]:
        """Every run that the charts need."""
        return [run for chart in self.charts for series in chart.series for run in series.runs]

    def cut(self, repeats: int | None, dialogues: int | None, seed: int | None) -> "Experiment":
        """Copy it with this many repeats, at most this many dialogues in each phase, and this seed, where given."""

        def changed(series: Series) -> Series:
            run = series.run
            lengths: Any = {phase: min(getattr(run, phase), dialogues) for phase in ("train", "test") if dialogues}
            return Series(
                series.label,
                replace(run, seed=run.seed if seed is None else seed, **lengths),
                repeats or series.repeats,
            )

        def distinct(series: list[Series]) -> list[Series]:
            return [one for at, one in enumerate(series) if one not in series[:at]]  # checkpoints may now coincide

        charts = [replace(chart, series=distinct(list(map(changed, chart.series)))) for chart in self.charts]
        return Experiment(self.title, charts)
