"""How a policy that learns has fared, dialogue by dialogue (the thesis's Figures 4.14 to 4.16)."""

import numpy as np
import pandas as pd

from analysis.findings.values import Finding, Mean, Rate, mean, rate
from analysis.log import outcomes
from analysis.results.model import Results

POINTS = 30
SMALLEST_WINDOW, WINDOWS = 10, 8


class CurvePoint(Finding):
    """The results of the window that ends with this `dialogue`."""

    dialogue: int
    success: Rate
    reward: Mean
    turns: Mean


class LearningCurve(Finding):
    """Results over a moving `window` of dialogues, in the order in which they began."""

    window: int
    points: list[CurvePoint]


def curve(results: Results, name: str) -> LearningCurve | None:
    """Work out the curve of a learner, or of the control beside one."""
    learners = [other for other, condition in results.conditions.items() if condition and condition.learn]
    if not learners or name not in (*learners, results.control):
        return None
    ordered = results.by_condition[name][["started_at", "worker", results.success_column, "reward", "turns"]]
    ordered = ordered.sort_values("started_at")
    window = min(len(ordered), max(SMALLEST_WINDOW, len(ordered) // WINDOWS))
    ends = np.unique(np.linspace(window, len(ordered), POINTS, dtype=int)).tolist() if window else []
    return LearningCurve(window=window, points=[_point(results, ordered.iloc[end - window : end], end) for end in ends])


def episodes(results: Results, condition: str) -> tuple[int, int]:
    """Count the episodes that were learnt from and skipped, with those of workers who were later excluded."""
    own = results.everyone[(results.everyone["condition"] == condition) & results.everyone["counted"]]
    counts = results.frame(outcomes.episodes, own)
    return int(counts["learnt"].sum()), int(counts["skipped"].sum())


def _point(results: Results, recent: pd.DataFrame, end: int) -> CurvePoint:
    success = rate(recent, results.success_column)
    return CurvePoint(dialogue=end, success=success, reward=mean(recent, "reward"), turns=mean(recent, "turns"))
