"""Estimates as JSON. One with no data behind it is null."""

import math
from typing import Any

import pandas as pd

from analysis.results.model import sample
from analysis.statistics.estimates import Estimate

Json = dict[str, Any]


def rate(rows: pd.DataFrame, column: str) -> Json:
    outcomes = sample(rows, column)
    return {"n": outcomes.n, **interval(outcomes.rate() if outcomes.n else None, "success")}


def mean(rows: pd.DataFrame, column: str) -> Json:
    values = sample(rows, column)
    return {"n": values.n, **interval(values.average(), "mean")}


def interval(estimate: Estimate | None, name: str) -> Json:
    numbers = estimate or (math.nan,) * 3
    return {key: None if math.isnan(x) else x for key, x in zip((name, "low", "high"), numbers, strict=True)}


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
