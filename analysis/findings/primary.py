"""The comparisons on the primary outcome, which the answer rests on, and the checks on them."""

from analysis.findings.accounting import SensitivityCheck, sensitivity
from analysis.findings.comparisons import PrimaryComparison, on_primary
from analysis.findings.values import Finding
from analysis.results.model import Results


class PrimaryOutcome(Finding):
    """The primary outcome, whether it was `registered` before the data came in, and the comparisons on it."""

    outcome: str
    name: str
    registered: bool
    comparisons: list[PrimaryComparison]
    first_task: list[PrimaryComparison]
    sensitivity: list[SensitivityCheck]


def primary_outcome(results: Results) -> PrimaryOutcome:
    """Compare the conditions on the primary outcome; then on first tasks alone, and with the missing put back."""
    dialogues = results.dialogues
    comparisons, first_tasks = on_primary(results, dialogues), dialogues[dialogues["position"] == 1]
    return PrimaryOutcome(
        outcome=results.primary,
        name=results.primary_name,
        registered=results.registered,
        comparisons=comparisons,
        first_task=on_primary(results, first_tasks) if len(first_tasks) < len(dialogues) else [],
        sensitivity=sensitivity(results, comparisons) if results.logs else [],
    )
