"""All the findings of a report. The JSON that `report --json` prints is derived from these types.

To add a finding, write a module with a `Finding` and a function of `Results` that makes it, and give it a field and an
argument here. To show it, see `analysis.views.sections`.
"""

import pandas as pd

from analysis.findings import failures, gaps
from analysis.findings.comparisons import StageComparison, by_stage
from analysis.findings.conditions import ConditionFindings, condition_findings
from analysis.findings.predictions import Predictions
from analysis.findings.primary import PrimaryOutcome, primary_outcome
from analysis.findings.survey import QuestionAnswers, survey
from analysis.findings.values import Finding
from analysis.results.model import Results


class Findings(Finding):
    """Everything that a report says, before it is put into words, tables and plots."""

    title: str
    simulated: bool
    dialogues: int
    workers: int
    notes: list[str]
    conditions: list[ConditionFindings]
    comparisons: list[StageComparison]
    primary: PrimaryOutcome
    simulator: gaps.SimulatorFindings | None
    failure_examples: list[failures.FailureExample]
    not_understood: list[failures.NotUnderstood]
    survey: list[QuestionAnswers]


def find(
    results: Results, failed: pd.DataFrame, predictions: Predictions, calibration: gaps.CalibrationCheck | None
) -> Findings:
    """Work out every finding. `failed` has the diagnosed failures."""
    runs = predictions.collect()
    simulator = gaps.SimulatorFindings(
        dialogues=predictions.size, ranking=gaps.ranking(results, runs), calibration=calibration
    )
    return Findings(
        title=results.title,
        simulated=results.simulated,
        dialogues=len(results.dialogues),
        workers=results.dialogues["worker"].nunique(),
        notes=list(results.notes),
        conditions=[condition_findings(results, name, failed, runs.get(name, {})) for name in results.conditions],
        comparisons=by_stage(results),
        primary=primary_outcome(results),
        simulator=simulator if results.simulations else None,
        failure_examples=failures.examples(failed),
        not_understood=failures.not_understood(results),
        survey=survey(results),
    )
