"""How far the judge can be trusted here: its versions, its unsure verdicts, the workers' view of it, and its audit."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from analysis.findings.comparisons import Comparison, Pair, on_primary
from analysis.findings.success import disagreements
from analysis.findings.values import Finding, Maybe, Rate, rate
from analysis.log import outcomes
from analysis.results.model import WHOLE_TASK, Results, stage_column, with_success


class ConditionVerdicts(Finding):
    """One condition's stages: how many the judge was unsure of, and how often its workers thought otherwise."""

    condition: str
    stages: int
    unsure: int
    lowest: Maybe  # its success, if every unsure stage failed
    highest: Maybe
    with_an_opinion: int  # stages that have both the judge's verdict and the worker's
    failed_but_said_found: int
    passed_but_gave_up: int


class Audit(Finding):
    """The researcher's blind rulings, beside the judge's verdicts."""

    agreement: Rate  # in the random sample
    kappa: Maybe
    false_successes: int  # the judge passed them, and the researcher did not
    false_failures: int
    could_not_tell: int
    unsure_ruled: int
    unsure_as_the_worker: int  # of those, ruled as the worker's opinion had them


class Judging(Finding):
    """All that the report says of its judge."""

    versions: dict[int, int]  # stages, by the version of their judge
    conditions: list[ConditionVerdicts]
    unsure_could_change: list[str] | None  # the conditions whose answer they could; null if it is not about success
    audit: Audit | None


def judging(results: Results, paired: Sequence[Pair], answer: Sequence[Comparison]) -> Judging:
    """Examine the verdicts behind the `answer`, which is the comparison of each pair on the primary outcome."""
    dialogues = results.analysed.dialogues
    versions = results.frame(outcomes.judge_versions, results.dialogues)["version"] if results.logs else pd.Series()
    is_about_success = bool(results.stage_names and answer) and results.primary == results.success_column
    return Judging(
        versions=Counter(sorted(versions)),
        conditions=[
            _verdicts(results, name, own)
            for name, own in results.analysed.by_condition.items()
            if results.stage_names and len(own)
        ],
        unsure_could_change=_changed_by_unsure(results, paired, answer) if is_about_success else None,
        audit=_audit(results, dialogues) if results.logs else None,
    )


def _verdicts(results: Results, name: str, dialogues: pd.DataFrame) -> ConditionVerdicts:
    stages = results.stages_of(dialogues)
    judged = stages[(stages["unknown"] == 0) & stages["opinion"].notna()]
    differ = disagreements(judged)
    lowest, highest = (_with_unsure_as(results, dialogues, value)[results.success_column].mean() for value in (0, 1))
    return ConditionVerdicts(
        condition=name,
        stages=len(stages),
        unsure=stages["unknown"].sum(),
        lowest=lowest,
        highest=highest,
        with_an_opinion=len(judged),
        failed_but_said_found=differ["failed_but_said_found"].sum(),
        passed_but_gave_up=differ["passed_but_gave_up"].sum(),
    )


def _with_unsure_as(results: Results, dialogues: pd.DataFrame, success: int) -> pd.DataFrame:
    """Give these dialogues as they would be if every unsure stage had this verdict."""
    stages, numbers = results.stages, list(results.stage_names)
    if not (is_unsure := stages["unknown"] == 1).any():
        return dialogues
    settled = stages.assign(success=stages["success"].astype(int).mask(is_unsure, success))
    return with_success(dialogues.drop(columns=[WHOLE_TASK, *map(stage_column, numbers)]), settled, numbers)


def _changed_by_unsure(results: Results, paired: Sequence[Pair], answer: Sequence[Comparison]) -> list[str]:
    """Compare again with every unsure stage in the condition's favour, and then in its control's."""
    found, changed = {row.condition: row.verdict for row in answer}, set()
    for own in (0, 1) if results.stages["unknown"].any() else ():
        extreme = [
            pair._replace(
                treated=_with_unsure_as(results, pair.treated, own),
                controls=_with_unsure_as(results, pair.controls, 1 - own),
            )
            for pair in paired
        ]
        changed |= {row.condition for row in on_primary(results, extreme) if row.verdict != found[row.condition]}
    return [name for name in found if name in changed]


def _audit(results: Results, dialogues: pd.DataFrame) -> Audit | None:
    if (ruled := results.frame(outcomes.rulings, dialogues)).empty:
        return None
    clear = ruled.dropna(subset="ruling").join(dialogues["worker"], on="dialogue")
    sampled = clear[(clear["is_sampled"] == 1) & clear["verdict"].notna()]
    unsure = clear[clear["verdict"].isna()]
    verdict, ruling = sampled["verdict"], sampled["ruling"]
    by_chance = verdict.mean() * ruling.mean() + (1 - verdict.mean()) * (1 - ruling.mean())
    return Audit(
        agreement=rate(sampled.assign(agrees=verdict == ruling), "agrees"),
        kappa=((verdict == ruling).mean() - by_chance) / (1 - by_chance) if by_chance < 1 else None,
        false_successes=(verdict > ruling).sum(),
        false_failures=(verdict < ruling).sum(),
        could_not_tell=len(ruled) - len(clear),
        unsure_ruled=len(unsure),
        unsure_as_the_worker=(unsure["ruling"] == unsure["opinion"]).sum(),
    )
