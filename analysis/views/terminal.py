"""The report in a terminal."""

from collections.abc import Iterable

from analysis.reporting import Report
from analysis.views.sections import cautions, shown_sections
from analysis.views.text import wrapped
from analysis.views.words.answer import claims
from analysis.views.words.labels import simulated_notice, study_size

BRIEF = ("primary", "by", "by_differences", "preferences", "success", "simulator", "calibration")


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
    sections = shown_sections(findings).values()
    tables = [table for section in sections for table in section.tables if everything or table.name in BRIEF]
    heading = [findings.title, " ".join([study_size(findings), *findings.notes]), simulated_notice(findings)]
    blocks = [
        _lines(heading),
        *map(_lines, claims(findings)),
        _bullets("Keep in mind", cautions(findings)),
        *(table.as_text() for table in tables if table.name == "primary"),
        _bullets("Other findings", [sentence for section in sections for sentence in section.remarks]),
        *(table.as_text() for table in tables if table.name != "primary"),
    ]
    if everything:
        blocks.append(wrapped(report["methods"]))
    elif findings.dialogues:
        blocks.append("For the rest, add --all; or --out report.html for a page with plots.")
    return "\n\n".join(filter(None, blocks))


def _lines(sentences: Iterable[str]) -> str:
    return "\n".join(wrapped(sentence) for sentence in sentences if sentence)


def _bullets(title: str, sentences: list[str]) -> str:
    return "\n".join([title, *(wrapped(sentence, "- ") for sentence in sentences)]) if sentences else ""
