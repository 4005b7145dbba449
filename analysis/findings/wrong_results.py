"""How often workers said that they had what they came for, when the judge found that they had not."""

import pandas as pd

from analysis.findings.values import Finding, Rate, rate
from analysis.log import outcomes
from analysis.results.model import Results


class WrongResults(Finding):
    """Wrong results that were `accepted`: as a share of the stages with a goal, and of those said to be found."""

    accepted: int
    of_stages: Rate
    of_found: Rate


def wrong_results(results: Results, dialogues: pd.DataFrame) -> WrongResults:
    """Count the wrong results that were accepted in these dialogues. A stage with no verdict is left out."""
    stages = results.frame(outcomes.judged_goals, dialogues).join(dialogues["worker"], on="dialogue")
    found = stages["ending"] == "found"
    stages = stages.assign(accepted=found & (stages["success"] == 0))
    return WrongResults(
        accepted=stages["accepted"].sum(), of_stages=rate(stages, "accepted"), of_found=rate(stages[found], "accepted")
    )
