"""How a policy that learns has fared, dialogue by dialogue (the thesis's Figures 4.14 to 4.16)."""

import numpy as np
import pandas as pd

from analysis.findings.values import Json, mean, rate
from analysis.results.model import CHOSEN, Results

POINTS = 30
SMALLEST_WINDOW, WINDOWS = 10, 8


def curve(results: Results, dialogues: pd.DataFrame) -> Json:
    """Each point is of the `window` dialogues up to it, in the order in which they began."""
    ordered = dialogues[["started_at", "worker", results.primary, "reward", "turns"]].sort_values("started_at")
    window = min(len(ordered), max(SMALLEST_WINDOW, len(ordered) // WINDOWS))
    points = []
    for end in np.unique(np.linspace(window, len(ordered), POINTS, dtype=int)).tolist() if window else ():
        recent = ordered.iloc[end - window : end]
        measures = {"success": rate(recent, results.primary), "reward": mean(recent, "reward")}
        points.append({"dialogue": end, **measures, "turns": mean(recent, "turns")})
    return {"window": window, "points": points}


def episodes(results: Results, condition: str) -> Json:
    """Of all the condition's dialogues, since a learner may have learnt from a worker who was later excluded."""
    own = results.everyone[(results.everyone["condition"] == condition) & results.everyone["counted"]]
    learnt = results.rows(f"select dialogue, episodes from lessons where dialogue in {CHOSEN}", own)
    skipped = results.rows(f"select dialogue from stages where skip_reason not null and dialogue in {CHOSEN}", own)
    return {"episodes_learnt": sum(count for _, count in learnt), "episodes_skipped": len(list(skipped))}
