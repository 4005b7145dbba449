"""The answer that opens a report."""

from collections.abc import Iterator
from typing import NamedTuple

from analysis.findings.comparisons import Comparison
from analysis.findings.outcomes import OutcomeFindings
from analysis.findings.summary import Findings
from analysis.results.measures import MINUTES, WHOLE_TASK
from analysis.statistics.power import FEWEST_WORKERS
from analysis.statistics.variances import ALPHA
from analysis.views.numbers import OutcomeFormat, counted, p_clause
from analysis.views.words.labels import capitalised, listed, quoted, workers


class Claim(NamedTuple):
    """One thing that the study found, in plain words, and the figures behind it."""

    headline: str
    figures: str = ""

    def __str__(self) -> str:
        return f"{self.headline} {self.figures}".strip()


def claims(report: Findings) -> list[Claim]:
    """Say what the study found: a claim for each comparison, or for each condition if there is none."""
    if not report.dialogues:
        has_rates = bool(report.simulator and report.simulator.dialogues)
        preview = "The simulator's rates below are a preview, on sample tasks." if has_rates else ""
        return [Claim("There are no finished dialogues to report on.", preview)]
    outcome = report.outcomes[0]
    found = [_compared(report, outcome, row) for row in outcome.comparisons] or list(_means(outcome))
    return found or [Claim(f"No dialogue has a value for the primary outcome, {outcome.label}.")]


def cautions(report: Findings) -> Iterator[str]:
    """Give the reasons to doubt the answer that lie in the study's size and design."""
    primary, form = report.primary, OutcomeFormat(report.outcomes[0])
    if primary.outcome in report.meaningless:
        why = "type at once" if primary.outcome == MINUTES.name else "answered at random"
        yield f"These simulated workers {why}, so this outcome says nothing of the conditions."
    yield from _too_few(report)
    if any(row.verdict == "unclear" and row.p < ALPHA for row in primary.comparisons):
        yield (
            "An interval can miss zero and the difference still not be clear: only the p-values allow for making "
            f"{len(primary.comparisons)} comparisons."
        )
    yield from _still_learning(report)
    yield from _stopped_early(report)
    if primary.recorded and primary.outcome not in primary.recorded:
        planned = "success at the whole task" if primary.recorded[0] == WHOLE_TASK else primary.recorded[0]
        yield f"This is exploratory: the outcome was chosen at analysis, in place of {planned}."
    if report.analysed.workers is None and not report.simulated:
        yield "The file names no workers, so the intervals are too narrow if anyone had several dialogues."
    settings = {condition.name: condition.settings for condition in report.conditions}
    for row in primary.comparisons:
        if not row.concurrent:
            yield f"“{row.condition}” never ran in a batch with its control, so the crowd may have differed too."
        one, other = settings[row.condition], settings[row.control]
        if one and other and one.policy != other.policy and one.error_rate != other.error_rate and report.noise:
            yield (
                f"“{row.condition}” differs from “{row.control}” in both policy and noise. "
                "Give it a `control` that differs in one, or use --contrast."
            )
    overall = {row.condition: row.difference for row in primary.comparisons}
    for row in primary.first_task:
        if row.low is not None and row.high is not None and not row.low <= overall[row.condition] <= row.high:
            yield (
                f"On first tasks alone, the difference for “{row.condition}” is {form.change(row.difference)}"
                f"{form.unit}, so one task may be carrying over into the next."
            )


def left_out(report: Findings) -> Iterator[str]:
    """Say which dialogues that count are outside the analysis, if any."""
    chosen = report.analysed
    learners = quoted(chosen.frozen) or "a learner"
    reasons = {
        f"began before {learners} stopped learning, whatever their condition": chosen.before_freezing,
        "are from a time when a frozen policy had been changed": chosen.under_another_policy,
        "ran in a batch with nothing to compare them with": chosen.in_other_batches,
    }
    if parts := [f"{count:,} {reason}" for reason, count in reasons.items() if count]:
        yield f"Of {counted(report.dialogues, 'dialogue')}, {chosen.dialogues:,} are analysed: {listed(parts)}."


def unjudged(report: Findings) -> Iterator[str]:
    """Say where the judge had no verdict, if anywhere."""
    unknown = {c.name: sum(stage.unknown for stage in c.analysed.stages) for c in report.conditions}
    if where := [f"{counted(count, 'stage')} of “{name}”" for name, count in unknown.items() if count]:
        yield (
            f"The judge's verdict is unknown in {' and '.join(where)}: it was unsure what the worker was told. "
            "There, success is the worker's own answer (“I have it”)."
            + (" Simulated workers give up on a reply that they cannot read." if report.simulated else "")
        )


def _means(outcome: OutcomeFindings) -> Iterator[Claim]:
    write = OutcomeFormat(outcome).value
    for found in outcome.conditions:
        if found.mean is None:
            continue
        figures = f"That is from {counted(found.n, 'dialogue')}"
        if found.low is not None and found.high is not None:
            figures += f" (95% interval {write(found.low)} to {write(found.high)})"
        yield Claim(f"With “{found.name}”, {_quantity(outcome)} was {write(found.mean)}.", f"{figures}.")


def _compared(report: Findings, outcome: OutcomeFindings, row: Comparison) -> Claim:
    name, control = (
        f"“{side}” (after learning)" if side in report.analysed.frozen else f"“{side}”"
        for side in (row.condition, row.control)
    )
    headline = {
        "better": f"{name} did better than {control}.",
        "worse": f"{name} did worse than {control}.",
        "higher": f"{name} scored higher than {control}.",
        "lower": f"{name} scored lower than {control}.",
        "unclear": f"There is no clear difference between {name} and {control}.",
        "descriptive": f"A policy was still learning, so {name} and {control} are described but not tested.",
    }[row.verdict]
    form = OutcomeFormat(outcome)
    test = "" if row.descriptive else p_clause(row.p_holm, len(outcome.comparisons))
    size = (
        f"{counted(row.n, 'dialogue')} each"
        if row.n == row.control_n
        else f"{row.n:,} and {counted(row.control_n, 'dialogue')}"
    )
    return Claim(
        headline,
        f"{capitalised(_quantity(outcome))} was {form.value(row.mean)} against {form.value(row.control_mean)}, "
        f"over {size}. The difference is {form.in_words(row, test)}.",
    )


def _quantity(outcome: OutcomeFindings) -> str:
    return outcome.label if outcome.is_share else f"the mean of {outcome.label}"


def _too_few(report: Findings) -> Iterator[str]:
    rows, unit = report.primary.comparisons, "dialogues" if report.analysed.workers is None else "workers"
    if (count := report.analysed.workers) is not None and 0 < count < FEWEST_WORKERS:
        size = f"{workers(report.simulated, count)} and {counted(report.analysed.dialogues, 'dialogue')}"
        yield f"With only {size}, there are too few for more than a first impression."
    elif small := [row.condition for row in rows if min(row.workers, row.control_workers) < FEWEST_WORKERS]:
        yield f"For {quoted(small)}, one side has under {FEWEST_WORKERS} {unit}: too few for a conclusion."


def _stopped_early(report: Findings) -> Iterator[str]:
    write = OutcomeFormat(report.outcomes[0]).change
    intervals = [
        f"{write(low)} to {write(high)} for “{row.condition}”"
        for row in report.primary.comparisons
        if (low := row.always_valid.low) is not None and (high := row.always_valid.high) is not None
    ]
    if report.procedure and report.procedure.stopped_early and intervals:
        yield (
            "Recruitment stopped as soon as this was decided, which tends to overstate a difference. "
            f"The interval that allows for that is {listed(intervals)}."
        )


def _still_learning(report: Findings) -> Iterator[str]:
    for condition in report.conditions:
        if "learning" not in condition.phases or condition.name in report.analysed.frozen:
            continue
        name = f"“{condition.name}”"
        learn = condition.settings.learn if condition.settings else None
        learnt = report.procedure and report.procedure.learners.get(condition.name)
        if learn is True:
            yield f"{name} never stops learning. For a test, set `learn` to a number of dialogues, and run past them."
        elif report.procedure and report.procedure.pilot_only:
            yield f"{name} does not learn from a pilot. It freezes, and can be tested, after {learn} other dialogues."
        elif learn and learnt and learnt.dialogues_learnt < learn:
            yield f"{name} has learnt from {learnt.dialogues_learnt:,} of its {learn:,} dialogues. Run more."
        else:
            yield f"{name} has too few dialogues since it froze, so its results are those of its learning. Run more."
