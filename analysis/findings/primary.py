"""The comparisons on the primary outcome, which the answer rests on, and the checks on them."""

from analysis.findings.accounting import SensitivityCheck, sensitivity
from analysis.findings.comparisons import Comparison, on_primary, pairs
from analysis.findings.outcomes import OutcomeFindings
from analysis.findings.values import Finding
from analysis.results.analysis_set import ANOTHER_BATCH, CHANGED, LEARNING
from analysis.results.model import Results
from analysis.statistics.samples import repeat_enough


class AnalysisSet(Finding):
    """How many dialogues are analysed, and how many that count were left out, for each reason."""

    dialogues: int
    workers: int | None  # null if the file does not say who they were
    before_freezing: int
    under_another_policy: int
    in_other_batches: int
    tasks_repeat: bool  # whether any condition's intervals allow for repeated tasks
    frozen: list[str]  # the learners whose learning dialogues were left out


class PrimaryOutcome(Finding):
    """The primary outcome, whether it was `registered` before the data came in, and the comparisons on it."""

    outcome: str
    name: str
    registered: bool
    recorded: list[str]  # the outcomes that the batches named when they opened
    comparisons: list[Comparison]
    first_task: list[Comparison]
    sensitivity: list[SensitivityCheck]


def analysis_set(results: Results) -> AnalysisSet:
    """Count the dialogues that are inside and outside the analysis."""
    analysed, reasons = results.analysed.dialogues, results.dialogues["left_out"]
    return AnalysisSet(
        dialogues=len(analysed),
        workers=analysed["worker"].nunique() if results.has_workers else None,
        before_freezing=(reasons == LEARNING).sum(),
        under_another_policy=(reasons == CHANGED).sum(),
        tasks_repeat=any(
            tasks.min() >= 0 and repeat_enough(tasks.to_numpy()) for _, tasks in analysed.groupby("condition")["task"]
        ),
        in_other_batches=(reasons == ANOTHER_BATCH).sum(),
        frozen=[name for name in results.conditions if name in results.frozen],
    )


def primary_outcome(results: Results, found: OutcomeFindings) -> PrimaryOutcome:
    """Repeat the comparisons that were `found` on first tasks alone, and with the missing put back."""
    dialogues = results.analysed.dialogues
    first_tasks = dialogues[dialogues["position"] == 1]
    if any(question.when == "end" and question.measure.name == found.name for question in results.questions):
        first_tasks = dialogues  # it was answered after every task, so none is free of the others
    return PrimaryOutcome(
        outcome=found.name,
        name=results.primary_name,
        registered=list(results.recorded) == [found.name],
        recorded=list(results.recorded),
        comparisons=found.comparisons,
        first_task=on_primary(results, list(pairs(results, first_tasks))) if len(first_tasks) < len(dialogues) else [],
        sensitivity=sensitivity(results, found.comparisons) if results.logs else [],
    )
