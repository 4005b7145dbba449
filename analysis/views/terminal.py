"""The report in a terminal."""

from textwrap import fill

from analysis.findings.values import Json
from analysis.views.sections import tables
from analysis.views.text import printable
from analysis.views.words.labels import SIMULATED

BRIEF = ("primary", "comparisons", "success", "simulator", "calibration", "causes", "phases", "accounting")
WIDTH = 110


def as_text(report: Json, everything: bool = False) -> str:
    lines = [report["title"], *[SIMULATED] * report["simulated"], "", *report["answer"], *report["notes"]]
    blocks = ["\n".join(fill(printable(line), WIDTH) for line in lines)]
    blocks += [table.as_text() for table in tables(report) if everything or table.name in BRIEF]
    if everything:
        blocks.append(fill(printable(report["methods"]), WIDTH))
    elif report["dialogues"]:
        blocks.append("For the rest, add --all; or --out report.html for a page with plots.")
    return "\n\n".join(blocks)
