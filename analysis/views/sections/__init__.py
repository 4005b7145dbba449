"""The report's sections. To add one, write a module with a `SECTION`, and list it here."""

from dataclasses import dataclass, field, replace

from analysis.findings.summary import Findings
from analysis.views.section import Section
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
)
from analysis.views.style import Plot
from analysis.views.table import ReportTable
from analysis.views.words.answer import cautions as main_cautions
from analysis.views.words.answer import claims
from analysis.views.words.labels import simulated_notice
from analysis.views.words.methods import main_methods
from analysis.views.words.trust import reported_user, user_sentences

SECTIONS = [
    comparisons.PRIMARY,
    subgroups.SECTION,
    outcomes.SECTION,
    questions.SECTION,
    design.SECTION,
    success.SECTION,
    do_nothing.SECTION,
    failures.SECTION,
    judging.SECTION,
    simulated_users.SECTION,
    simulator.SECTION,
    bots.SECTION,
    learning.SECTION,
    policy_change.SECTION,
    costs.SECTION,
    comparisons.SECTION,
    accounting.SECTION,
]


@dataclass
class ShownSection:
    """What a reader sees under one title: its sentences, and the tables that have something to add."""

    remarks: list[str] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)


def shown_sections(report: Findings) -> dict[str, ShownSection]:
    """Give the sections that have something to show, by their titles."""
    shown = {section.title: ShownSection() for section in SECTIONS}
    for section in SECTIONS:
        shown[section.title].remarks += section.remarks(report) if report.dialogues else ()
        shown[section.title].tables += [table for table in _tables(report, section) if not table.is_repeat]
    return {title: one for title, one in shown.items() if one.remarks or one.tables}


def tables(report: Findings) -> list[ReportTable]:
    """List every table that has rows."""
    return [table for section in SECTIONS for table in _tables(report, section)]


def plots(report: Findings) -> list[Plot]:
    """List every plot. None is drawn yet."""
    return [replace(plot, stamp=simulated_notice(report)) for section in SECTIONS for plot in section.plots(report)]


def cautions(report: Findings) -> list[str]:
    """Give every reason to doubt the answer. With no dialogues, say what became of the simulated users' runs."""
    if not report.dialogues:
        return [*reported_user(report), *user_sentences(report)] if report.simulated else []
    return [*main_cautions(report), *(sentence for section in SECTIONS for sentence in section.cautions(report))]


def answer(report: Findings) -> list[str]:
    """Give all of the report's sentences, the most important first: its claims, its cautions, and its remarks."""
    remarks = [sentence for section in SECTIONS for sentence in section.remarks(report)] if report.dialogues else []
    return [*map(str, claims(report)), *cautions(report), *remarks]


def methods(report: Findings) -> str:
    """Write a paragraph for a paper, which says only what this report did."""
    if not report.dialogues:
        return ""
    return " ".join([*main_methods(report), *(text for section in SECTIONS for text in section.methods(report))])


def _tables(report: Findings, section: Section) -> list[ReportTable]:
    return [_labelled(report, table) for table in section.tables(report) if table.rows]


def _labelled(report: Findings, table: ReportTable) -> ReportTable:
    """Each form of a table says if it is simulated, and if it pools dialogues that the answer leaves out."""
    if table.pools_all and report.analysed.dialogues < report.dialogues:
        pooled = f"This pools all {report.dialogues:,} dialogues, not only the {report.analysed.dialogues:,} analysed."
        table = replace(table, caption=f"{table.caption} {pooled}")
    return replace(table, stamp=simulated_notice(report))
