"""Experiments in the simulator: the papers' own, ours on adapting to users, and a researcher's grid."""

from pathlib import Path

from analysis.experiments.adaptation import adaptation
from analysis.experiments.grids import read_grid
from analysis.experiments.papers import automata, thesis
from analysis.experiments.plans import Experiment
from analysis.experiments.points import Point, points_of
from analysis.experiments.running import RunStore
from analysis.files.folders import make_folder
from analysis.files.spreadsheets import as_csv
from dm.errors import InputError, suggest
from dm.files import write_whole

NAMED = {"thesis": thesis, "automata": automata, "adaptation": adaptation}


def load_experiment(name: str) -> Experiment:
    """Give a built-in experiment by its name, or read a researcher's grid from its file."""
    if name in NAMED:
        return NAMED[name]()
    if not Path(name).is_file():
        raise InputError(f"There is no experiment {name!r}. {suggest(name, [*NAMED, 'FILE.toml'])}")
    return read_grid(Path(name))


def store_for(page: Path) -> RunStore:
    """Open the folder of finished runs that lies beside an experiment's page."""
    return RunStore(make_folder(page.with_suffix(".runs")))


def write_results(plan: Experiment, store: RunStore, page: Path) -> list[Point]:
    """Write the page, and beside it a CSV of every point."""
    from analysis.experiments.page import as_html  # the processes that do the runs need no plotting library

    points = [point for chart in plan.charts for point in points_of(chart, store)]
    write_whole(page.with_suffix(".csv"), as_csv([Point._fields, *points]).encode())
    write_whole(page, as_html(plan, points).encode())
    return points
