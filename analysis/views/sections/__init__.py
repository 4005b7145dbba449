"""The report's tables, under the questions that they answer. A table with no rows is left out."""

from dataclasses import replace

from analysis.findings.values import Json
from analysis.views.sections import accounting, bots, comparisons, costs, failures, learning, simulator, success
from analysis.views.table import Table
from analysis.views.words.labels import SIMULATED

_SECTIONS = {
    "Comparisons": comparisons.tables,
    "Success": success.tables,
    "Against the simulator": simulator.tables,
    "Why it failed": failures.tables,
    "Outside bots": bots.tables,
    "Learning": learning.tables,
    "Survey, time and cost": costs.tables,
    "Everyone accounted for": accounting.tables,
}


def sections(report: Json) -> dict[str, list[Table]]:
    stamp = SIMULATED * report["simulated"]
    found = {
        title: [replace(table, stamp=stamp) for table in make(report) if table.rows]
        for title, make in _SECTIONS.items()
    }
    return {title: own for title, own in found.items() if own}


def tables(report: Json) -> list[Table]:
    return [table for own in sections(report).values() for table in own]
