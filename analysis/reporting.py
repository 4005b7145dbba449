"""The report, for Python: one call, and what it gives."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import analysis
from analysis.findings.summary import Summary, of_logs, of_outcomes
from analysis.parallel import shared_among
from analysis.results import open_results
from analysis.results.selection import Selection
from analysis.views.sections import tables
from analysis.views.words.answer import answer
from analysis.views.words.methods import methods
from dm.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Source = str | Path


class Report(dict[str, Any]):
    """The dictionary that `report --json` prints, with the data behind it. A notebook shows it as its page."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(summary.data)
        self.update(answer=answer(self), methods=methods(self))
        self.outcomes = summary.dialogues  # a row for each dialogue that counts
        self.failures = summary.failures  # a row for each failed stage, with its likely cause and the evidence
        self.transcripts = summary.transcripts

    def tables(self) -> dict[str, pd.DataFrame]:
        return {table.name: table.as_frame() for table in tables(self)}

    def figures(self) -> dict[str, "Figure"]:
        from analysis.views.plots import plots

        return {plot.name: plot.figure() for plot in plots(self)}

    def _repr_html_(self) -> str:
        return analysis.as_iframe(self)


def report(
    source: Source | Sequence[Source],
    rehearsal: bool | None = None,
    *,
    simulations: int | None = None,
    calibrate: bool = False,
    processes: int = 1,
    **selection: Any,
) -> Report:
    """Analyse a study's folder, a log or a CSV of outcomes; or several, pooled.

    `selection` takes the fields of `Selection`: batches, conditions, since, until, pilots, control and primary.
    `simulations` is the number of dialogues in each of the simulator's predictions, and `processes` share them.
    """
    paths = [Path(source)] if isinstance(source, str | Path) else list(map(Path, source))
    with open_results(paths, Selection(**selection), rehearsal) as results:
        if not results.logs:
            if calibrate:
                raise InputError("--calibrate needs a log, since a CSV has no turns. Leave it out.")
            return Report(of_outcomes(results))
        with shared_among(processes) as mapper:
            return Report(of_logs(results, simulations, calibrate, mapper))
