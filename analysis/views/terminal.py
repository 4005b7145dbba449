"""The report in a terminal."""

from textwrap import fill

from analysis.reporting import Report
from analysis.views.sections import tables
from analysis.views.text import printable
from analysis.views.words.labels import simulated_notice

BRIEF = ("primary", "by", "by_differences", "preferences", "success", "simulator", "calibration")
WIDTH = 110


def as_text(report: Report, everything: bool = False) -> str:
    """Write a report for a terminal, as `crowdstage report` prints it.

    Args:
        report: What `analysis.report` gave.
        everything: Whether to give every table, and the methods.

    Returns:
        The text.

    Example:
        >>> print(analysis.as_text(analysis.report("my-study")))
    """
    findings = report.findings
    lines = [findings.title, *filter(None, [simulated_notice(findings)]), "", *report["answer"], *findings.notes]
    blocks = ["\n".join(fill(printable(line), WIDTH) for line in lines)]
    blocks += [table.as_text() for table in tables(findings) if everything or table.name in BRIEF]
    if everything:
        blocks.append(fill(printable(report["methods"]), WIDTH))
    elif findings.dialogues:
        blocks.append("For the rest, add --all; or --out report.html for a page with plots.")
    return "\n\n".join(blocks)
