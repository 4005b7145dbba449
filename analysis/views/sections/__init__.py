"""The report's sections. To add one, write a module with a `SECTION`, and list it here."""

from dataclasses import replace

from analysis.findings.summary import Findings
from analysis.views.sections import (
    accounting,
    bots,
    comparisons,
    costs,
    design,
    do_nothing,
    failures,
    judging,
    learning,
    outcomes,
    policy_change,
    questions,
    simulated_users,
    simulator,
    subgroups,
    success,
    wrong_results,
)
from analysis.views.style import Plot
from analysis.views.table import ReportTable
from analysis.views.words.answer import cautions, main_answer
from analysis.views.words.labels import simulated_notice
from analysis.views.words.methods import main_methods
from analysis.views.words.trust import user_sentences

SECTIONS = [
    comparisons.PRIMARY,
    subgroups.SECTION,
    outcomes.SECTION,
    questions.SECTION,
    design.SECTION,
    success.SECTION,
    judging.SECTION,
    do_nothing.SECTION,
    comparisons.SECTION,
    failures.SECTION,
    wrong_results.SECTION,
    simulated_users.SECTION,
    simulator.SECTION,
    bots.SECTION,
    learning.SECTION,
    policy_change.SECTION,
    costs.SECTION,
    accounting.SECTION,
]


def sections(report: Findings) -> dict[str, list[ReportTable]]:
    """Give the tables that have rows, under their sections' titles."""
    found = {one.title: [_labelled(report, table) for table in one.tables(report) if table.rows] for one in SECTIONS}
    return {title: own for title, own in found.items() if own}


def tables(report: Findings) -> list[ReportTable]:
    """List every table that has rows."""
    return [table for own in sections(report).values() for table in own]


def plots(report: Findings) -> list[Plot]:
    """List every plot. None is drawn yet."""
    return [replace(plot, stamp=simulated_notice(report)) for section in SECTIONS for plot in section.plots(report)]


def answer(report: Findings) -> list[str]:
    """Write the sentences that open the report, the most important first."""
    if not report.dialogues:
        return [*main_answer(report), *(user_sentences(report) if report.simulated else ())]
    return [
        *main_answer(report),
        *cautions(report),
        *(sentence for section in SECTIONS for sentence in section.remarks(report)),
    ]


def methods(report: Findings) -> str:
    """Write a paragraph for a paper, which says only what this report did."""
    if not report.dialogues:
        return ""
    return " ".join([*main_methods(report), *(text for section in SECTIONS for text in section.methods(report))])


def _labelled(report: Findings, table: ReportTable) -> ReportTable:
    """Each form of a table says if it is simulated, and if it pools dialogues that the answer leaves out."""
    if table.pools_all and report.analysed.dialogues < report.dialogues:
        pooled = f"This pools all {report.dialogues:,} dialogues, not only the {report.analysed.dialogues:,} analysed."
        table = replace(table, caption=f"{table.caption} {pooled}")
    return replace(table, stamp=simulated_notice(report))
