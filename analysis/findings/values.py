"""The base of every finding, and the estimates that findings are made of. One with no data behind it is null."""

import math
from typing import Annotated

import pandas as pd
from pydantic import AfterValidator, BaseModel, ConfigDict

from analysis.results.measures import Measure
from analysis.results.model import sample
from analysis.statistics.estimates import Interval, mean_interval, rate_interval

Maybe = Annotated[float | None, AfterValidator(lambda number: None if number is None or math.isnan(number) else number)]


class Finding(BaseModel):
    """A part of the report. Its fields are the keys of its JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Rate(Finding):
    """The share of `n` dialogues that succeeded, with its 95% interval."""

    n: int
    success: Maybe
    low: Maybe
    high: Maybe

    @property
    def value(self) -> float | None:
        """The middle of the estimate, whichever kind it is."""
        return self.success


class Mean(Finding):
    """The mean over `n` dialogues, with its 95% interval."""

    n: int
    mean: Maybe
    low: Maybe
    high: Maybe

    @property
    def value(self) -> float | None:
        """The middle of the estimate, whichever kind it is."""
        return self.mean


class Gap(Finding):
    """A difference, with its 95% interval."""

    difference: float
    low: Maybe
    high: Maybe

    @property
    def value(self) -> float:
        """The middle of the estimate, whichever kind it is."""
        return self.difference


def rate(rows: pd.DataFrame, column: str) -> Rate:
    """Estimate the success rate in a column of ones and zeros."""
    outcomes = sample(rows, column)
    success, low, high = rate_interval(outcomes) if outcomes.n else (None, None, None)
    return Rate(n=outcomes.n, success=success, low=low, high=high)


def mean(rows: pd.DataFrame, column: str) -> Mean:
    """Estimate the mean of a column."""
    values = sample(rows, column)
    value, low, high = mean_interval(values)
    return Mean(n=values.n, mean=value, low=low, high=high)


def estimate(rows: pd.DataFrame, measure: Measure) -> Mean:
    """Estimate an outcome's mean, with the interval that suits its kind."""
    values = sample(rows, measure.column)
    value, low, high = rate_interval(values) if measure.is_rate and values.n else mean_interval(values, measure.bounds)
    return Mean(n=values.n, mean=value, low=low, high=high)


def gap(interval: Interval) -> Gap:
    """Give a difference's interval as a finding."""
    return Gap(difference=interval.value, low=interval.low, high=interval.high)


def ratio(part: float, whole: float) -> float | None:
    """Divide, or give None if the whole is zero."""
    return float(part / whole) if whole else None
