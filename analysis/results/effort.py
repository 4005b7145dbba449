"""Adding to a log's results what each dialogue took: turns, reward, time and money."""

from dataclasses import replace

import pandas as pd

from analysis.log import outcomes
from analysis.results.model import Results, stage_column


def with_effort(results: Results) -> Results:
    """Add the columns of `outcomes.effort` to each dialogue, and `reward`, `cost` and `gave_up`."""
    everyone = results.everyone
    effort = results.frame(outcomes.effort, everyone).set_index("dialogue").astype(float)
    costs = dict(results.each(outcomes.costs, everyone)) if results.currency else {}
    given_up = results.stages["dialogue"][results.stages["ending"] == "gave_up"]
    everyone = everyone.join(effort).assign(cost=pd.Series(costs, dtype=float), gave_up=everyone.index.isin(given_up))
    return replace(results, everyone=with_reward(results, everyone))


def with_reward(results: Results, dialogues: pd.DataFrame) -> pd.DataFrame:
    """Add the reward as `simulate` gives it: each goal that was met, less each system turn, greeting included."""
    metadata = results.simulations[0].metadata
    goals = [stage_column(stage) for stage, name in results.stage_names.items() if metadata.stages[name].goal]
    earned = metadata.reward.success * dialogues[goals].sum(axis=1)
    return dialogues.assign(reward=earned + metadata.reward.turn * (1 + dialogues["turns"]))
