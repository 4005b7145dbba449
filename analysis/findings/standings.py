"""The results so far, for the monitor and for stopping early. They rest on the same dialogues as the report."""

from dataclasses import replace
from typing import Any

from analysis.findings.comparisons import pairs
from analysis.findings.outcomes import OutcomeFindings, analyse
from analysis.findings.primary import AnalysisSet, analysis_set
from analysis.findings.values import Finding
from analysis.log.database import Log
from analysis.results.from_logs import read_logs
from analysis.results.measuring import with_measures
from analysis.results.model import Results, stage_column
from analysis.results.selection import Selection

CURVE_WINDOW = 20  # dialogues
CURVE_POINTS = 80


class ConditionProgress(Finding):
    """A condition's analysed dialogues by stage, and the curve of all its dialogues."""

    dialogues: int
    stages: dict[str, float]  # each one's success rate
    unknown: int  # stages that the judge gave no verdict on
    curve: list[tuple[int, float]]  # dialogues so far, and the share of stages passed in the last CURVE_WINDOW


class Standings(OutcomeFindings):
    """The primary outcome so far."""

    outcome: str
    is_pilot: bool
    controls: dict[str, str]  # of the planned comparisons, some of which may have no dialogues yet
    analysed: AnalysisSet
    window: int = CURVE_WINDOW
    progress: dict[str, ConditionProgress]


def standings(log: Log) -> dict[str, Any]:
    """Compare the conditions on the primary outcome so far, with intervals that survive repeated looks.

    Args:
        log: An open log.

    Returns:
        The primary outcome as in the report's `outcomes`, with the other fields of `Standings`.

    Example:
        >>> with analysis.Log.for_reading(Path("my-study")) as log:
        ...     [row["always_valid"]["decided"] for row in analysis.standings(log)["comparisons"]]
    """
    results = Selection().narrow(read_logs([log], ["The log"]))
    if results.primary != results.success_column:
        results = with_measures(replace(results, simulations=[log.simulation()]))
    (found,) = analyse(results, list(pairs(results, results.dialogues)), [results.primary_measure])
    return Standings(
        **dict(found),
        outcome=results.primary_name,
        is_pilot=bool(results.dialogues["pilot"].any()),
        controls=dict(results.controls),
        analysed=analysis_set(results),
        progress={name: _progress(results, name) for name, own in results.analysed.by_condition.items() if len(own)},
    ).model_dump()


def _progress(results: Results, name: str) -> ConditionProgress:
    analysed = results.analysed.by_condition[name]
    columns = list(map(stage_column, results.stage_names))
    recent = results.by_condition[name][columns].mean(axis=1).rolling(CURVE_WINDOW, min_periods=1).mean().tolist()
    ends = reversed(range(len(recent), 0, -(len(recent) // CURVE_POINTS + 1)))
    return ConditionProgress(
        dialogues=len(analysed),
        stages={
            name: share
            for name, share in zip(results.stage_names.values(), analysed[columns].mean(), strict=True)
            if share >= 0  # some task had the stage
        },
        unknown=results.stages_of(analysed)["unknown"].sum(),
        curve=[(end, recent[end - 1]) for end in ends],
    )
