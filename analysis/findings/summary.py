"""All the findings of a report. The JSON that `report --json` prints is derived from these types.

To add a finding, write a module with a `Finding` and a function of `Results` that makes it, and give it a field and an
argument here. To show it, see `analysis.views.sections`.
"""

from collections.abc import Callable, Sequence

import pandas as pd

from analysis.findings import failures, gaps
from analysis.findings.comparisons import StageComparison, by_stage, pairs
from analysis.findings.conditions import ConditionFindings, condition_findings, logged_findings
from analysis.findings.do_nothing import DoNothing, do_nothing
from analysis.findings.judging import Judging, judging
from analysis.findings.noise import NoiseCurve, noise_curves
from analysis.findings.outcomes import OutcomeFindings, outcomes
from analysis.findings.predictions import Predicted
from analysis.findings.preferences import Preference, preferences
from analysis.findings.primary import AnalysisSet, PrimaryOutcome, analysis_set, primary_outcome
from analysis.findings.procedure import Procedure, procedure
from analysis.findings.simulated_users import ClosestUser, SimulatedUser, closest_user, simulated_users, user_rates
from analysis.findings.subgroups import Split, split
from analysis.findings.survey import QuestionAnswers, survey
from analysis.findings.values import Finding
from analysis.findings.workers_answers import WorkersAnswers, workers_answers
from analysis.results.measures import success_name
from analysis.results.model import Results
from analysis.results.runs import UserRun


class Findings(Finding):
    """Everything that a report says, before it is put into words, tables and plots."""

    title: str
    simulated: bool
    imported_from: str | None  # the format, if the log was imported without its study
    dialogues: int  # all that count
    workers: int
    analysed: AnalysisSet
    success_at: str  # the stage, or the whole task, that curves, rankings and costs are of
    meaningless: list[str]  # the outcomes that say nothing: simulated users' minutes, and answers given at random
    notes: list[str]
    conditions: list[ConditionFindings]
    comparisons: list[StageComparison]
    primary: PrimaryOutcome
    outcomes: list[OutcomeFindings]  # the primary one first
    judge: Judging
    noise: list[NoiseCurve]
    procedure: Procedure | None
    simulator: gaps.SimulatorFindings | None
    simulated_users: list[SimulatedUser]
    closest_user: ClosestUser | None
    do_nothing: DoNothing | None
    failure_examples: list[failures.FailureExample]
    not_understood: list[failures.NotUnderstood]
    survey: list[QuestionAnswers]
    workers_answers: list[WorkersAnswers]
    preferences: list[Preference]
    by: Split | None


def find(
    results: Results,
    failed: pd.DataFrame,
    predict: Callable[[], Predicted],
    calibration: gaps.CalibrationCheck | None,
    runs: Sequence[UserRun],
) -> Findings:
    """Work out every finding. `failed` has the diagnosed failures, and `predict` waits for the simulations.

    A finding is of `results.analysed`, unless its table says that it pools every dialogue.
    """
    paired = list(pairs(results, results.dialogues))
    compared = outcomes(results, paired)
    # The slow findings that need no simulation come first, while other processes play.
    logged = {name: logged_findings(results, name) for name in results.conditions}
    users, missed = simulated_users(results, runs), failures.not_understood(results)
    predicted = predict()
    simulator = gaps.SimulatorFindings(
        dialogues=predicted.size, ranking=gaps.ranking(results.analysed, predicted.analysed), calibration=calibration
    )
    return Findings(
        title=results.title,
        simulated=results.simulated,
        imported_from=results.imported_from,
        dialogues=len(results.dialogues),
        workers=results.dialogues["worker"].nunique(),
        analysed=analysis_set(results),
        success_at=success_name(results.success_column),
        meaningless=[measure.name for measure in results.meaningless],
        notes=list(results.notes),
        conditions=[
            condition_findings(results, name, failed, predicted, user_rates(results, runs, name), logged[name])
            for name in results.conditions
        ],
        comparisons=by_stage(results, paired),
        primary=primary_outcome(results, compared[0]),
        outcomes=compared,
        judge=judging(results, paired, compared[0].comparisons),
        noise=noise_curves(results.analysed, predicted.analysed),
        procedure=procedure(results),
        simulator=simulator if results.simulations else None,
        simulated_users=users,
        closest_user=closest_user(results, runs),
        do_nothing=do_nothing(results.analysed),
        failure_examples=failures.examples(failed),
        not_understood=missed,
        survey=survey(results.analysed),
        workers_answers=workers_answers(results.analysed),
        preferences=preferences(results.analysed),
        by=split(results),
    )
