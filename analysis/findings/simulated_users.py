"""Each simulated user beside people: its gap, its winner, its sense of which tasks are hard, and its behaviour."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.findings.comparisons import Comparison, Pair, on_primary, pairs
from analysis.findings.habits import HABITS, habits
from analysis.findings.outcomes import ConditionMean, condition_means
from analysis.findings.values import Finding, Gap, Maybe, Mean, Rate, estimate, gap, rate
from analysis.log.simulated_dialogues import spoiled_dialogues
from analysis.results.analysis_set import LEARNING
from analysis.results.measures import Measure
from analysis.results.model import Results, sample
from analysis.results.runs import Matched, UserRun
from analysis.statistics.agreement import split_halves, task_correlation
from analysis.statistics.differences import Contrast, Difference
from analysis.statistics.samples import Sample
from analysis.statistics.variances import ALPHA
from dm.chance import stream

FEWEST_TO_RANK = 20  # matched dialogues. A smaller run is too often the closest by chance


class UserRate(Rate):
    """A simulated user's success on the tasks that people did too, and people's minus that.

    If there are no such tasks, it is of all that user's analysed dialogues, and has no gap.
    """

    gap: Gap | None


class MeasuredGap(Finding):
    """One measure on the tasks that both did: people's mean, the simulated user's, and the first minus the second."""

    name: str
    label: str
    is_share: bool
    people: Mean
    user: Mean
    gap: Gap


class DifferenceGap(Finding):
    """A condition minus its control on the tasks that both did: with people, with the user, and the gap."""

    condition: str
    control: str
    people: Gap
    user: Gap
    gap: Gap


class Winner(Finding):
    """The condition that leads on the primary outcome with people, and with the user. A tie has none."""

    people: str | None
    user: str | None
    same: bool
    clear: bool  # whether people clearly put theirs above the user's or, if it is the same, above the next


class Difficulty(Finding):
    """Correlations between tasks' success rates: the user's with people's, and two for half of the people."""

    tasks: int
    correlation: Maybe
    low: Maybe
    high: Maybe
    user_with_half: Maybe
    between_halves: Maybe


class BesidePeople(Finding):
    """How far a simulated user can be trusted. Success and behaviour pool the conditions."""

    tasks: int  # that both did
    dialogues: int  # the user's, on those
    success: list[MeasuredGap]  # at each stage, and at the whole task
    distance: float  # the mean size of the conditions' gaps in success
    winner: Winner | None
    differences: list[DifferenceGap]
    difficulty: Difficulty
    behaviour: list[MeasuredGap]


class SimulatedUser(Finding):
    """A simulated user's run: what it says of the conditions on the primary outcome, and how that matches people."""

    name: str
    model: str
    function: str
    tokens: int
    is_finished: bool
    is_reported: bool  # whether the rest of the report is of this run
    dialogues: int  # that are analysed
    spoiled: dict[str, int]  # by condition; they are in no figure
    outdated: list[str]  # the conditions that changed after the run, which are left out
    still_learning: list[str]  # the learners that it met only before they froze
    conditions: list[ConditionMean]
    comparisons: list[Comparison]
    beside_people: BesidePeople | None  # none if they have no task in common


class ClosestUser(Finding):
    """The simulated user with the least `distance` from people, and whether it is clearly less than the next one's."""

    name: str
    next: str
    clear: bool


def user_rates(results: Results, runs: Sequence[UserRun], condition: str) -> dict[str, dict[str, UserRate]]:
    """Give each simulated user's success in a condition, by the column of success and then by its name."""
    found: dict[str, dict[str, UserRate]] = {column: {} for column in results.success_columns}
    for run in runs:
        people, user = run.matched.under(condition)
        own = user if len(user) else run.results.analysed.by_condition[condition]
        for column in found if len(own) else ():
            difference = _difference(people, user, column)
            found[column][run.record.name] = UserRate(**dict(rate(own, column)), gap=difference)
    return found


def simulated_users(results: Results, runs: Sequence[UserRun]) -> list[SimulatedUser]:
    """Describe each run, and set it beside people if they did any of its tasks."""
    shared = results.dialogues.index.isin([key for run in runs for key in run.matched.people.index])
    if not shared.any():
        return [_simulated_user(run, None) for run in runs]
    measured = habits(results, results.dialogues[shared])
    paired = list(pairs(results, results.dialogues))
    return [
        _simulated_user(run, _beside_people(results, run, paired, measured) if len(run.matched.user) else None)
        for run in runs
    ]


def closest_user(results: Results, runs: Sequence[UserRun]) -> ClosestUser | None:
    """Name the simulated user whose success is nearest to people's, if there are several and they do not tie."""
    large = [run for run in runs if len(run.matched.user) >= FEWEST_TO_RANK]
    gaps = {run.record.name: list(_condition_gaps(run.matched, results.success_column)) for run in large}
    ranked = sorted((name for name in gaps if gaps[name]), key=lambda name: _distance(gaps[name]))
    if len(ranked) < 2 or np.isclose(_distance(gaps[ranked[0]]), _distance(gaps[ranked[1]])):
        return None
    samples, weights = list[Sample](), list[float]()
    for name, side in zip(ranked, (1, -1), strict=False):  # one distance minus the other, with the signs as they fell
        for found in gaps[name]:
            weight = side * (-1 if found.value < 0 else 1) / len(gaps[name])
            samples += found.samples
            weights += [weight, -weight]
    return ClosestUser(name=ranked[0], next=ranked[1], clear=Contrast(samples, weights).p < ALPHA)


def _simulated_user(run: UserRun, beside_people: BesidePeople | None) -> SimulatedUser:
    record, results = run.record, run.results
    spoiled = Counter(one.condition for one in spoiled_dialogues(results.logs[0]))
    dialogues = results.analysed.dialogues
    return SimulatedUser(
        name=record.name,
        model=record.model,
        function=record.function,
        tokens=record.prompt_tokens + record.completion_tokens,
        is_finished=record.is_finished,
        is_reported=run.is_reported,
        dialogues=len(dialogues),
        spoiled={name: spoiled[name] for name in results.conditions},
        outdated=run.outdated,
        still_learning=list(dialogues["condition"][dialogues["phase"] == LEARNING].unique()),
        conditions=condition_means(results, results.primary_measure),
        comparisons=on_primary(results, list(pairs(results, results.dialogues))),
        beside_people=beside_people,
    )


def _beside_people(results: Results, run: UserRun, paired: Sequence[Pair], measured: pd.DataFrame) -> BesidePeople:
    people, user = matched = run.matched
    behaved = Matched(people.join(measured), user.join(habits(run.results, user)))
    ratings = [one.measure for one in results.questions if one.is_outcome and not one.is_preference]
    return BesidePeople(
        tasks=people["task"].nunique(),
        dialogues=len(user),
        success=list(_gaps(matched, list(map(Measure.of_success, results.success_columns)))),
        distance=_distance(list(_condition_gaps(matched, results.success_column))),
        winner=_winner(results, run.results),
        differences=list(_difference_gaps(matched, paired, results.primary)),
        difficulty=_difficulty(matched, results.success_column),
        behaviour=list(_gaps(behaved, [*HABITS, *ratings])),
    )


def _difference(one: pd.DataFrame, other: pd.DataFrame, column: str) -> Gap | None:
    sides = sample(one, column), sample(other, column)
    return gap(Difference(*sides).interval()) if all(side.n for side in sides) else None


def _gaps(matched: Matched, measures: Sequence[Measure]) -> Iterator[MeasuredGap]:
    for measure in measures:
        if difference := _difference(*matched, measure.column):
            people, user = (estimate(side, measure) for side in matched)
            name = measure.name
            label = measure.label
            is_share = measure.bounds == (0, 1)
            yield MeasuredGap(name=name, label=label, is_share=is_share, people=people, user=user, gap=difference)


def _condition_gaps(matched: Matched, column: str) -> Iterator[Difference]:
    for condition in matched.user["condition"].unique():
        people, user = (sample(side, column) for side in matched.under(condition))
        if people.n and user.n:
            yield Difference(people, user)


def _distance(gaps: Sequence[Difference]) -> float:
    return sum(abs(found.value) for found in gaps) / max(len(gaps), 1)


def _winner(people: Results, user: Results) -> Winner | None:
    """Each side's own pick, from all its analysed dialogues, among the conditions that both met."""
    sides = (condition_means(side, side.primary_measure) for side in (people, user))
    means = pd.DataFrame([{one.name: one.mean for one in side} for side in sides], dtype=float)
    means = means.dropna(axis=1) * (people.primary_measure.good_direction or 1)
    if len(means.columns) < 2:
        return None
    theirs, its = (str(row.idxmax()) if np.isclose(row, row.max()).sum() == 1 else None for _, row in means.iterrows())
    first, second, *_ = map(str, means.iloc[0].sort_values(ascending=False).index)
    rivals = first, its if its and its != first else second
    lead = Difference(*(sample(people.analysed.by_condition[name], people.primary) for name in rivals))
    return Winner(people=theirs, user=its, same=theirs == its, clear=lead.p < ALPHA)


def _difference_gaps(matched: Matched, paired: Sequence[Pair], column: str) -> Iterator[DifferenceGap]:
    for pair in paired:
        sides = [matched.restricted_to(dialogues.index) for dialogues in (pair.treated, pair.controls)]
        people, user = ([sample(side, column) for side in own] for own in zip(*sides, strict=True))
        if all(one.n for one in [*people, *user]):
            yield DifferenceGap(
                condition=pair.condition,
                control=pair.control,
                people=gap(Difference(*people).interval()),
                user=gap(Difference(*user).interval()),
                gap=gap(Contrast([*people, *user], [1, -1, -1, 1]).interval()),
            )


def _difficulty(matched: Matched, column: str) -> Difficulty:
    """A task is hard if it fails more often than its conditions do."""
    people, user = (
        sample(side.assign(ease=own - own.groupby(side["condition"]).transform("mean")), "ease")
        for side in matched
        for own in [side[column].astype(float)]
    )
    correlation, low, high = task_correlation(people, user)
    return Difficulty(
        tasks=matched.people["task"][matched.people[column].notna()].nunique(),
        correlation=correlation,
        low=low,
        high=high,
        **split_halves(people, user, stream(0, "halves"))._asdict(),
    )
