"""The report, for Python: one call, and what it gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import analysis
from analysis.findings.failures import failures
from analysis.findings.gaps import calibration
from analysis.findings.predictions import start_predicting
from analysis.findings.summary import Findings, find
from analysis.findings.transcripts import transcripts
from analysis.log.database import Row
from analysis.parallel import shared_among
from analysis.results.measuring import with_measures
from analysis.results.opening import open_results
from analysis.results.runs import open_runs
from analysis.results.selection import Selection
from analysis.views.sections import answer, methods, plots, tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Source = str | Path


class Report(dict[str, Any]):
    """The result of `report`: the dictionary that `report --json` prints. A notebook shows it as its page.

    Attributes:
        findings: The same, as typed objects.
        outcomes: A data frame with a row for each dialogue that counts. `left_out` is empty if it is analysed.
        failures: A data frame with a row for each failed stage, its likely cause and the evidence.

    Example:
        >>> report = analysis.report("my-study")
        >>> report["answer"][0], report.findings.conditions[0].whole_task.success
    """

    def __init__(self, findings: Findings, outcomes: pd.DataFrame, failed: pd.DataFrame, shown: list[Row]) -> None:
        super().__init__(findings.model_dump(mode="json"), answer=answer(findings), methods=methods(findings))
        self.findings = findings
        self.outcomes = outcomes
        self.failures = failed
        self.transcripts = shown

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give each table as a data frame, by its name."""
        return {table.name: table.as_frame() for table in tables(self.findings)}

    def figures(self) -> dict[str, "Figure"]:
        """Draw each plot as a Matplotlib figure, by its name."""
        return {plot.name: plot.figure() for plot in plots(self.findings)}

    def _repr_html_(self) -> str:
        return analysis.as_iframe(self)


def report(
    source: Source | Sequence[Source],
    rehearsal: bool | str | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    simulations: int | None = None,
    calibrate: bool = False,
    processes: int = 1,
    **selection: Any,
) -> Report:
    """Analyse a study's folder, a log or a CSV of outcomes; or several, pooled.

    Args:
        source: A path, or several.
        rehearsal: Whether to read the study's rehearsal, or the name of the simulated user whose run to read. By
            default a rehearsal is read only if nobody has taken part.
        columns: A CSV's headers by what they hold, such as `{"condition": "model"}`.
        simulations: The number of dialogues in each of the simulator's predictions.
        calibrate: Whether to fit the simulated user to half of the workers, and show the gap before and after.
        processes: How many processes share the simulations.
        selection: The fields of `Selection`: batches, conditions, since, until, pilots, control, contrasts,
            primary and by.

    Returns:
        The `Report`.

    Example:
        >>> analysis.report("my-study", batches=["main"]).tables()["success"]
    """
    paths = [Path(source)] if isinstance(source, str | Path) else list(map(Path, source))
    with (
        open_results(paths, Selection(**selection), rehearsal, columns=columns) as results,
        shared_among(processes if results.logs else 1) as mapper,
    ):
        predicted = start_predicting(results, simulations, mapper)  # first, so that a pool has the longest to play
        results = with_measures(results) if results.logs else results
        failed = failures(results)
        fit = calibration(results, simulations, mapper) if calibrate else None
        shown = transcripts(results, failed) if results.logs else []
        outcomes = results.dialogues.drop(columns="worker_id", errors="ignore")
        with open_runs(paths, results) as runs:
            return Report(find(results, failed, predicted, fit, runs), outcomes, failed, shown)
