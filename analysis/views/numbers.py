"""Numbers as they are written in tables and sentences."""

import math
from collections.abc import Callable

from analysis.findings.outcomes import OutcomeFindings
from analysis.findings.values import Gap, Mean, Rate
from analysis.views.table import Number

NOTHING = "-"


class OutcomeFormat:
    """Writes one outcome's numbers: a share as percentages and points, and a mean to about three figures."""

    def __init__(self, outcome: OutcomeFindings) -> None:
        self.is_share = outcome.is_share
        self.unit, self.in_units = (" points", ", in points") if outcome.is_share else ("", "")
        largest = max((abs(condition.mean or 0) for condition in outcome.conditions), default=0) or 1
        self._decimals = min(max(2 - math.floor(math.log10(largest)), 0), 12)

    def value(self, number: float) -> str:
        """Write a mean or a rate."""
        return percent(number) if self.is_share else f"{number:,.{self._decimals}f}"

    def change(self, number: float) -> str:
        """Write a difference, with its sign."""
        return points(number) if self.is_share or not number else f"{number:+,.{self._decimals}f}"

    def mean(self, found: Mean) -> Number:
        """Write a mean or a rate with its interval, for a table."""
        return rate(found) if self.is_share else _with_interval(found, self.value)

    def difference(self, found: Gap | None) -> Number:
        """Write a difference with its interval, for a table."""
        return _with_interval(found, self.change)

    def in_words(self, found: Gap, test: str) -> str:
        """Write a difference with its interval and the clause on its test, for a sentence."""
        if found.low is None or found.high is None:
            return self.change(found.difference) + self.unit
        ends = f"{self.change(found.low)} to {self.change(found.high)}"
        return f"{self.change(found.difference)}{self.unit} (95% interval {ends}{test})"


def rate(found: Rate | Mean | None) -> Number:
    """Write a rate and its interval as percentages."""
    if not found or found.value is None or found.low is None or found.high is None:
        return Number(NOTHING, None, (None, None))
    value, low, high = found.value, found.low, found.high
    return Number(f"{percent(value)} ({100 * low:.0f}-{100 * high:.0f})", value, (low, high))


def percent(fraction: float) -> str:
    """Write a percentage, with a decimal where rounding would make it all or nothing."""
    return f"{fraction:.{int(0 < min(fraction, 1 - fraction) <= 0.005)}%}"


def difference(found: Gap | None) -> Number:
    """Write a difference of rates and its interval, in percentage points."""
    return _with_interval(found, points)


def points(fraction: float) -> str:
    """Write percentage points, with a decimal where rounding would hide which side of zero it is on."""
    return f"{100 * fraction:+.{int(0 < abs(fraction) < 0.0095)}f}" if fraction else "0"


def mean(found: Mean | None, decimals: int = 1) -> Number:
    """Write a mean and its interval."""
    return _with_interval(found, lambda number: f"{number:.{decimals}f}")


def signed(found: Gap, decimals: int = 1) -> Number:
    """Write a difference of means and its interval."""
    return _with_interval(found, lambda number: f"{number:+.{decimals}f}")


def plain(value: float | None, form: str) -> Number:
    """Write a number that has no interval, in this format."""
    return Number(NOTHING if value is None else format(value, form), value)


def p_value(p: float) -> Number:
    """Write a p-value to three decimals."""
    return Number("<0.001" if p < 0.001 else f"{p:.3f}", p)


def p_clause(p: float, tests: int) -> str:
    """Write a p-value to follow an interval in a sentence. Unlike the interval, it allows for the number of `tests`."""
    clause = "; p < 0.001" if p < 0.001 else f"; p = {p:.3f}"
    return f"{clause} after Holm's correction" if tests > 1 else clause


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, in the plural if need be."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _with_interval(found: Mean | Gap | None, write: Callable[[float], str]) -> Number:
    if not found or found.value is None:
        return Number(NOTHING, None, (None, None))
    low, high = found.low, found.high
    ends = "" if low is None or high is None else f" ({write(low)} to {write(high)})"
    return Number(write(found.value) + ends, found.value, (low, high))
