"""Why it failed."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from analysis.findings.diagnosis import CAUSES
from analysis.findings.summary import Findings
from analysis.views import drawing
from analysis.views.numbers import counted
from analysis.views.section import Section
from analysis.views.style import Plot, series
from analysis.views.table import ReportTable
from analysis.views.words.labels import stage_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _tables(report: Findings) -> Iterator[ReportTable]:
    stages = [(condition.name, stage) for condition in report.conditions for stage in condition.analysed.stages]
    causes = [cause for cause in CAUSES if any(stage.causes.get(cause) for _, stage in stages)]
    yield ReportTable(
        "causes",
        "Likely causes",
        "Failed stages, by a cause that rules infer from the log. Read some transcripts before you rely on them.",
        ["Condition", "Stage", *(CAUSES[cause] for cause in causes)],
        [[name, stage_label(s), *(s.causes[cause] for cause in causes)] for name, s in stages if causes and s.n],
    )
    yield ReportTable(
        "evidence",
        "An example of each",
        "With the evidence for the cause.",
        ["Likely cause", "Dialogue", "Stage", "Evidence"],
        [[CAUSES[e.cause], e.dialogue, e.stage, e.evidence] for e in report.failure_examples],
        pools_all=True,
    )
    yield ReportTable(
        "not-understood",
        "The commonest turns that were not understood",
        "The SLU found nothing in them, or a name that it does not know.",
        ["Typed", "Turns", "Workers"],
        [[row.text, row.turns, row.workers] for row in report.not_understood],
        pools_all=True,
    )


def _remarks(report: Findings) -> Iterator[str]:
    causes: Counter[str] = Counter()
    for condition in report.conditions:
        for stage in condition.analysed.stages:
            causes.update(stage.causes)
    for cause, count in (+causes).most_common(1):
        label = CAUSES[cause][0].lower() + CAUSES[cause][1:]
        yield f"The commonest likely cause: {label} ({count:,} of {counted(causes.total(), 'failed stage')})."


def _cautions(report: Findings) -> Iterator[str]:
    for condition in report.conditions:
        stages = condition.analysed.stages
        if errors := sum(stage.causes.get("system_error", 0) for stage in stages):
            yield (
                f"“{condition.name}” lost {errors:,} of its {counted(sum(stage.n for stage in stages), 'stage')} to "
                "system errors, such as a crash or a time-out. They count as its failures."
            )


def _plots(report: Findings) -> Iterator[Plot]:
    if any(any(stage.causes.values()) for c in report.conditions for stage in c.analysed.stages):
        yield Plot("causes", partial(_draw_causes, report=report), 1.2 + 0.4 * len(report.conditions))


def _draw_causes(figure: "Figure", report: Findings) -> None:
    axes = figure.subplots()
    conditions = [condition for condition in report.conditions if condition.analysed.dialogues]
    parts = []
    for number, (cause, label) in enumerate(CAUSES.items()):
        shares = [
            sum(s.causes[cause] for s in c.analysed.stages) / sum(s.n for s in c.analysed.stages) for c in conditions
        ]
        if any(shares):
            parts.append((label, series(number)[0], shares))
    drawing.stacked_bars(axes, [condition.name for condition in conditions], parts)
    axes.set_xlabel("Failures by likely cause, as a share of all stages")
    drawing.legend(figure, axes)


def _methods(report: Findings) -> Iterator[str]:
    if report.failure_examples:
        yield "Causes of failure were assigned by rule from the log."


SECTION = Section("Why it failed", _tables, _plots, _remarks, _methods, _cautions)
