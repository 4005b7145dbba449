"""Numbers as they are written in tables and sentences."""

from analysis.findings.values import Gap, Mean, Rate
from analysis.views.table import Number

NOTHING = "-"


def rate(found: Rate | None) -> Number:
    """Write a rate and its interval as percentages."""
    if not found or found.success is None or found.low is None or found.high is None:
        return Number(NOTHING, None, (None, None))
    value, low, high = found.success, found.low, found.high
    return Number(f"{percent(value)} ({100 * low:.0f}-{100 * high:.0f})", value, (low, high))


def percent(fraction: float) -> str:
    """Write a percentage, with a decimal where rounding would make it all or nothing."""
    return f"{fraction:.{int(0 < min(fraction, 1 - fraction) <= 0.005)}%}"


def difference(found: Gap | None) -> Number:
    """Write a difference of rates and its interval, in percentage points."""
    if not found:
        return Number(NOTHING, None, (None, None))
    value, low, high = found.difference, found.low, found.high
    return Number(f"{points(value)} ({points(low)} to {points(high)})", value, (low, high))


def points(fraction: float) -> str:
    """Write percentage points, with a decimal where rounding would hide which side of zero it is on."""
    return f"{100 * fraction:+.{int(0 < abs(fraction) < 0.0095)}f}" if fraction else "0"


def mean(found: Mean | None) -> Number:
    """Write a mean and its interval."""
    if not found or found.mean is None:
        return Number(NOTHING, None, (None, None))
    value, low, high = found.mean, found.low, found.high
    return Number(f"{value:.1f}" + ("" if low is None else f" ({low:.1f} to {high:.1f})"), value, (low, high))


def plain(value: float | None, form: str) -> Number:
    """Write a number that has no interval, in this format."""
    return Number(NOTHING if value is None else format(value, form), value)


def p_value(p: float) -> Number:
    """Write a p-value to three decimals."""
    return Number("<0.001" if p < 0.001 else f"{p:.3f}", p)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, in the plural if need be."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
