"""The parts that several of the report's plots share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analysis.findings.values import Gap, Mean, Rate
from analysis.statistics.samples import Floats
from analysis.views.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LONGEST_LABEL = 36
SMALLEST_LABELLED = 0.04  # of the longest bar


def percentage(value: float, _position: float) -> str:
    """Write a fraction on an axis as a percentage."""
    return f"{100 * value:.4g}%"


def stacked_bars(axes: "Axes", rows: Sequence[str], parts: Sequence[tuple[str, str, Sequence[float]]]) -> None:
    """Draw a bar for each row. Each part is a label, a colour, and its share of each row."""
    left = np.zeros(len(rows))
    longest = np.sum([shares for *_, shares in parts], axis=0).max()
    for label, colour, shares in parts:
        axes.barh(range(len(rows)), shares, 0.78, left, color=colour, edgecolor="white", label=label)
        ink = "black" if np.dot(list(bytes.fromhex(colour[1:])), (0.3, 0.59, 0.11)) > 0.52 * 255 else "white"
        for row, share in enumerate(shares):
            if share > SMALLEST_LABELLED * longest:
                text = f"{share:.{int(longest < 0.1)}%}"
                axes.text(
                    left[row] + share / 2, row, text, color=ink, ha="center", va="center", size=8, in_layout=False
                )
        left = left + shares
    label_rows(axes, list(map(short, rows)))
    axes.xaxis.set_major_formatter(percentage)


def error_bars(rows: Sequence[Rate | Mean | Gap | None]) -> tuple[Floats, Floats]:
    """Give the values (n,), and how far their intervals reach below and above (2, n). What is missing is not drawn."""
    ends = [(row.value, row.low, row.high) if row else (None, None, None) for row in rows]
    value, low, high = np.array(ends, float).reshape(-1, 3).T
    return value, np.array([value - low, high - value])


def label_rows(axes: "Axes", labels: Sequence[str]) -> None:
    """Label the rows of a horizontal plot, the first at the top."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def percent_axis(axes: "Axes", label: str) -> None:
    """Run the vertical axis from 0 to 100%."""
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(percentage)
    axes.grid(True, axis="y")


def legend(figure: "Figure", axes: "Axes") -> None:
    """Put the legend of these axes above the figure."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=max(min(115 // max(map(len, labels)), 5), 1))


def short(label: str, most: int = LONGEST_LABEL) -> str:
    """Shorten a label for a plot. Matplotlib leaves out of a legend any label that begins with an underscore."""
    label = printable(label if len(label) <= most else f"{label[: most - 1]}…")
    return f" {label}" if label.startswith("_") else label
