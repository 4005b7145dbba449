"""What was done, as far as a reviewer needs to know it and the log shows it."""

import json

from analysis.findings.values import Finding, Maybe
from analysis.log.learners import LearnerHistory
from analysis.results.model import Results


class LearnerRecord(Finding):
    """A policy that can learn: its family, and what it learnt from before and during the study."""

    family: str
    fitted_prior: bool  # whether it began from a prior that was fitted in the simulator
    pretraining_episodes: int
    dialogues_learnt: int


class Procedure(Finding):
    """How workers were recruited, paid and assigned. Sums are in whole units of the `currency`."""

    first_day: str
    last_day: str
    pilot_only: bool
    tasks_for_each: list[int]  # in the different batches
    counterbalanced: bool  # whether any batch had several conditions
    could_stop_early: bool  # whether any batch was set to close once it was decided
    stopped_early: bool
    on_prolific: int  # batches
    by_link: int
    prolific_filters: list[str]
    screened_on: list[str]  # the names of the questions that screen
    screened_out: int
    asked_for_no_ai: bool
    blocked_pasting: bool
    currency: str | None
    pay_per_task: list[float]
    paid_in_all: Maybe  # with top-ups, bonuses and fees
    median_minutes: Maybe
    learners: dict[str, LearnerRecord]


def procedure(results: Results) -> Procedure | None:
    """Read the procedure from the logs, if there are any, and they have dialogues."""
    if not results.simulations or results.dialogues.empty:
        return None
    batches, days = results.batches, results.dialogues["started_at"].str[:10]
    settings = batches["settings"].map(json.loads)
    on_prolific = batches["on_prolific"].astype(bool)
    filters = [rule for study in settings[on_prolific] for rule in study["prolific"]["filters"]]
    paid = batches[batches["reward"] > 0]
    return Procedure(
        first_day=days.min(),
        last_day=days.max(),
        pilot_only=bool(results.dialogues["pilot"].all()),
        tasks_for_each=sorted(set(batches["tasks"])),
        counterbalanced=any(len(study["conditions"]) > 1 for study in settings),
        could_stop_early=bool(batches["stop_early"].any()),
        stopped_early=bool(batches["decided_at"].notna().any()),
        on_prolific=on_prolific.sum(),
        by_link=(~on_prolific).sum(),
        prolific_filters=sorted({str(rule.get("filter_id", "another")) for rule in filters}),
        screened_on=sorted({one["name"] for study in settings for one in study["questions"] if one.get("require")}),
        screened_out=batches["screened_out"].sum(),
        asked_for_no_ai=not any(study.get("allow_ai", True) for study in settings),
        blocked_pasting=not any(study.get("allow_pasting", True) for study in settings),
        currency=results.currency,
        pay_per_task=sorted(set(paid["reward"] / paid["tasks"] / 100)),
        paid_in_all=results.everyone["cost"].sum() if results.currency else None,
        median_minutes=results.dialogues["minutes"].median(),
        learners=_learners(results),
    )


def _learners(results: Results) -> dict[str, LearnerRecord]:
    histories, records = [LearnerHistory(log) for log in results.logs], {}
    for name in results.conditions:
        if holding := [history for history in histories if history.has_learner(name)]:
            first = holding[0].learner(name, 0)
            learnt = max(history.latest_version(name) for history in holding)
            records[name] = LearnerRecord(
                family=first.FAMILY,
                fitted_prior=first.has_fitted_prior,
                pretraining_episodes=first.episodes,
                dialogues_learnt=learnt,
            )
    return records
