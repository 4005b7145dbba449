"""Adding to results the outcomes other than success: turns, reward, time, money and ratings."""

from dataclasses import replace

import pandas as pd

from analysis.log import outcomes
from analysis.results.answers import with_answers
from analysis.results.model import Results, stage_column
from analysis.statistics.power import FEWEST_WORKERS


def with_measures(results: Results) -> Results:
    """Add the columns of `outcomes.effort` to each dialogue, `reward`, `cost`, `gave_up` and its ratings."""
    everyone = results.everyone
    effort = results.frame(outcomes.effort, everyone).set_index("dialogue").astype(float)
    costs = dict(results.each(outcomes.costs, everyone)) if results.currency else {}
    given_up = results.stages["dialogue"][results.stages["ending"] == "gave_up"]
    everyone = everyone.join(effort).assign(cost=pd.Series(costs, dtype=float), gave_up=everyone.index.isin(given_up))
    return with_answers(replace(results, everyone=with_reward(results, everyone) if results.simulations else everyone))


def with_rating_scales(results: Results) -> Results:
    """Take a file's column for a rating if it has whole numbers from 0 to 10, and is not one of turns or the like."""
    measures = []
    for measure in results.measures:
        values = results.everyone[measure.column].dropna()
        is_rating = not (measure.bounds or measure.good_direction) and len(values) and values.isin(range(11)).all()
        bounds = (min(float(values.min()), 1), max(float(values.max()), 5)) if is_rating else measure.bounds
        measures.append(replace(measure, bounds=bounds))
    return replace(results, measures=measures)


def with_reward(results: Results, dialogues: pd.DataFrame) -> pd.DataFrame:
    """Add the reward as `simulate` gives it: each goal that was met, less each system turn, greeting included."""
    metadata = results.simulations[0].metadata
    goals = [stage_column(stage) for stage, name in results.stage_names.items() if metadata.stages[name].goal]
    earned = metadata.reward.success * dialogues[goals].sum(axis=1)
    return dialogues.assign(reward=earned + metadata.reward.turn * (1 + dialogues["turns"]))


def without_workers_traits(results: Results) -> Results:
    """Leave out a file's columns that describe the worker, such as an age, since no condition can change them.

    Such a column differs between workers, but never between the conditions that one of them met.
    """
    dialogues = results.dialogues
    crossed = dialogues[dialogues.groupby("worker")["condition"].transform("nunique") > 1]
    traits = []
    for measure in results.measures:
        known = crossed.dropna(subset=measure.column).groupby("worker")
        values = known[measure.column].nunique()[known["condition"].nunique() > 1]
        # Two or three values, as in a rate near its ceiling, can agree in every worker by chance.
        is_fixed = len(values) >= FEWEST_WORKERS and (values == 1).all() and crossed[measure.column].nunique() > 3
        if is_fixed and measure.column != results.primary:
            traits.append(measure)
    notes = [f"{trait.label} is left out, since each worker has one value in every condition." for trait in traits]
    measures = [measure for measure in results.measures if measure not in traits]
    return replace(results, measures=measures, notes=(*results.notes, *notes))
