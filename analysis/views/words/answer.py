"""The answer that opens a report."""

from collections.abc import Iterator

from analysis.findings.comparisons import Comparison
from analysis.findings.summary import Findings
from analysis.statistics.power import FEWEST_WORKERS
from analysis.views.numbers import counted, p_value, percent, points
from analysis.views.words.labels import workers


def main_answer(report: Findings) -> list[str]:
    """Say what the study found, and how far that can be trusted."""
    if not report.dialogues:
        preview = " The simulator's rates below are a preview, on sample tasks." * bool(report.simulator)
        return [f"There are no finished dialogues to report on.{preview}"]
    primary = report.primary
    compared = [_compared(row, primary.name) for row in primary.comparisons]
    return [*(compared or _rates(report)), *unjudged(report), *_cautions(report)]


def unjudged(report: Findings) -> Iterator[str]:
    """Say where the judge had no verdict, if anywhere."""
    unknown = {c.name: sum(stage.unknown for stage in c.stages) for c in report.conditions}
    if where := [f"{counted(count, 'stage')} of “{name}”" for name, count in unknown.items() if count]:
        yield (
            f"The judge's verdict is unknown in {' and '.join(where)}, since the bot did not show what it offered. "
            "There, success is the worker's own answer (“I have it”)."
            + " Simulated workers cannot read such a reply, so they give up."
            * report.simulated
        )


def _rates(report: Findings) -> Iterator[str]:
    for condition in report.conditions:
        if (rate := condition.primary).success is not None:
            yield (
                f"With “{condition.name}”, {percent(rate.success)} of {counted(rate.n, 'dialogue')} "
                f"succeeded at {report.primary.name} (95% interval {rate.low:.0%} to {rate.high:.0%})."
            )


def _compared(row: Comparison, outcome: str) -> str:
    name, control = f"“{row.condition}”" + ", once frozen," * row.frozen_only, f"“{row.control}”"
    claim = {
        "better": f"{name} did better than {control}",
        "worse": f"{name} did worse than {control}",
        "unclear": f"There is no clear difference between {name} and {control}",
        "descriptive": f"A learner was not frozen, so this describes {name} and {control} but does not test them",
    }[row.verdict]
    p = f"; p {'' if row.p_holm < 0.001 else '= '}{p_value(row.p_holm)}".replace("<", "< ")
    return (
        f"{claim}: {percent(row.success)} against {percent(row.control_success)} succeeded at {outcome}, "
        f"a difference of {points(row.difference)} points (95% interval {points(row.low)} to "
        f"{points(row.high)}{p * (not row.descriptive)})."
    )


def _cautions(report: Findings) -> Iterator[str]:
    primary = report.primary
    if report.workers < FEWEST_WORKERS:
        yield f"With only {workers(report.simulated, report.workers)}, this is a first impression and no more."
    if not primary.comparisons and any("learning" in condition.phases for condition in report.conditions):
        yield "A learner was not frozen, so its rate describes this run, and not what it may become."
    if any(row.descriptive for row in primary.comparisons):
        yield "For a test, set `learn` to a number of dialogues, and run a batch that goes on after them."
    for row in primary.comparisons:
        if not row.concurrent:
            yield f"“{row.condition}” never ran in a batch with the control, so the crowd may have differed too."
    if changed := dict.fromkeys(f"“{row.condition}”" for row in primary.sensitivity if row.changes_answer):
        yield f"Exclusions or drop-outs could change the answer for {', '.join(changed)}."
    elif primary.sensitivity:
        yield "Exclusions and drop-outs could not change this answer."
    overall = {row.condition: row.difference for row in primary.comparisons}
    for row in primary.first_task:
        if not row.low <= overall[row.condition] <= row.high:
            yield (
                f"On first tasks alone, the difference for “{row.condition}” is {points(row.difference)} points, "
                "so one task may be carrying over into the next."
            )
