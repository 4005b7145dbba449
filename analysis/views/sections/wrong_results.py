"""How often workers accepted a wrong result."""

from collections.abc import Iterator

from analysis.findings.summary import Findings
from analysis.views.numbers import counted, percent, rate
from analysis.views.section import Section
from analysis.views.table import ReportTable

WORTH_A_SENTENCE = 0.05  # of the stages with a goal


def _tables(report: Findings) -> Iterator[ReportTable]:
    yield ReportTable(
        "wrong_results",
        "Wrong results that workers accepted",
        "The worker said that they had it, and the judge found that the result did not meet the card. Stages that "
        "only ask for details are left out.",
        ["Condition", "Accepted though wrong", "Of stages with a goal", "Of results accepted"],
        [
            [condition.name, found.accepted, rate(found.of_stages), rate(found.of_found)]
            for condition in report.conditions
            if (found := condition.wrong_results) and found.of_stages.n
        ],
    )


def _remarks(report: Findings) -> Iterator[str]:
    found = [condition.wrong_results for condition in report.conditions if condition.wrong_results]
    accepted, stages = sum(one.accepted for one in found), sum(one.of_stages.n for one in found)
    if accepted > WORTH_A_SENTENCE * stages:
        who = "Simulated workers" if report.simulated else "Workers"
        yield (
            f"{who} accepted a wrong result in {accepted:,} of {counted(stages, 'stage')} with a goal "
            f"({percent(accepted / stages)})."
        )


SECTION = Section("Wrong results", _tables, remarks=_remarks)
