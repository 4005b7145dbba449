"""Experiments in the simulator: the papers' own, and a researcher's grid."""

from pathlib import Path

from analysis.experiments.grids import read_grid
from analysis.experiments.papers import NAMED
from analysis.experiments.plans import Plan
from analysis.experiments.points import Point, points_of
from analysis.experiments.running import Store
from analysis.files.folders import make_folder
from analysis.files.spreadsheets import as_csv
from dm.errors import InputError, suggest
from dm.files import write_whole


def plan_of(name: str) -> Plan:
    if name in NAMED:
        return NAMED[name]()
    if not Path(name).is_file():
        raise InputError(f"There is no experiment {name!r}. {suggest(name, [*NAMED, 'FILE.toml'])}")
    return read_grid(Path(name))


def store_for(page: Path) -> Store:
    return Store(make_folder(page.with_suffix(".runs")))


def write_results(plan: Plan, store: Store, page: Path) -> list[Point]:
    """The page, and beside it a CSV of every point."""
    from analysis.experiments.page import as_html  # the processes that do the runs need no plotting library

    points = [point for figure in plan.figures for point in points_of(figure, store)]
    write_whole(page.with_suffix(".csv"), as_csv([Point._fields, *points]).encode())
    write_whole(page, as_html(plan, points).encode())
    return points
