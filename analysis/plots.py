"""The report's plots, as SVG to set into a page."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.reporting import Json

# Okabe and Ito's colours, and a marker for each series, so that colour is never the only cue.
SERIES = {
    "People": ("#0072B2", "o"),
    "Simulated, same policy": ("#D55E00", "D"),
    "Simulated, handcrafted": ("#009E73", "s"),
    "Simulated, random": ("#777777", "^"),
}
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "crowdstage",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
}


def as_svg(draw: Callable[[Axes, Json], Axes], data: Json, height: float) -> str:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(8.5, height), layout="constrained")
        draw(figure.subplots(), data)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def plot_success(axes: Axes, condition: Json) -> Axes:
    stages = condition["stages"]
    series = [[stage, stage["simulator"], *stage["baselines"].values()] for stage in stages]
    for number, (rates, (label, (colour, marker))) in enumerate(
        zip(zip(*series, strict=True), SERIES.items(), strict=False)
    ):
        if rates[0] and rates[0]["success"] is not None:
            shift = 0.12 * (number - 1.5) if stages[0]["simulator"] else 0
            values = [rate["success"] for rate in rates]
            places = [index + shift for index in range(len(stages))]
            axes.errorbar(places, values, _arms(rates, "success"), fmt=marker, color=colour, label=label, capsize=3)
    axes.set_xticks(range(len(stages)), [stage["name"].capitalize() for stage in stages])
    axes.set(xlim=(-0.5, len(stages) - 0.5), ylim=(-0.04, 1.04), ylabel="Success")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, handletextpad=0.2)
    return axes


def plot_comparisons(axes: Axes, report: Json) -> Axes:
    rows = report["comparisons"]
    colour, marker = SERIES["People"]
    axes.axvline(0, color="#999999", linewidth=1)
    differences = [row["difference"] for row in rows]
    axes.errorbar(differences, range(len(rows)), xerr=_arms(rows, "difference"), fmt=marker, color=colour, capsize=3)
    axes.set_yticks(range(len(rows)), [f"{row['condition']}, stage {row['stage']}" for row in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"Difference in success from {rows[0]['control']}")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
    return axes


def _arms(rows: list[Json] | tuple[Json, ...], centre: str) -> list[list[float]]:
    return [[row[centre] - row["low"] for row in rows], [row["high"] - row[centre] for row in rows]]
