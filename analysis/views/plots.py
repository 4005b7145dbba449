"""The report's plots. Each draws findings that are already worked out."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.findings.diagnosis import CAUSES
from analysis.findings.predictions import REFERENCES
from analysis.findings.values import Json
from analysis.statistics.estimates import Floats
from analysis.views.style import GREY, Plot, series
from analysis.views.text import printable
from analysis.views.words.labels import SIMULATED, from_logs, outcomes, stage_label, who

LONGEST_LABEL = 36
SMALLEST_LABELLED = 0.04  # of the longest bar


def plots(report: Json) -> Iterator[Plot]:
    conditions, logged = report["conditions"], from_logs(report)
    stages = len(conditions[0]["stages"]) if conditions else 0
    curves = [c for c in logged if c["curve"] and len(c["curve"]["points"]) > 1]
    for name, draw, is_wanted, height in (
        (
            "primary",
            _differences,
            report["comparisons"],
            0.9 + 0.24 * len(report["comparisons"]) * (1 + 1 / max(stages, 1)),
        ),
        ("success", _success, report["dialogues"], 2.9),
        ("funnel", _funnel, report["dialogues"] and stages > 1, 2.6),
        ("simulator", _simulator, report["simulator"], 1 + 0.3 * len(conditions) * (stages + 1)),
        ("causes", _causes, report["failure_examples"], 1.2 + 0.4 * len(logged)),
        ("phases", partial(_learning, conditions=curves), any(c["learn"] for c in curves), 3),
        ("survey", _survey, report["survey"], sum(0.75 + 0.26 * len(q["conditions"]) for q in report["survey"])),
    ):
        if is_wanted:
            yield Plot(name, partial(draw, report=report), height, SIMULATED * report["simulated"])


def _differences(figure: Figure, report: Json) -> None:
    axes, primary = figure.subplots(), report["primary"]
    labels: list[str] = []
    for main in primary["comparisons"]:
        stages = [row for row in report["comparisons"] if row["condition"] == main["condition"]]
        stages = [row for row in stages if f"stage {row['stage']}" != primary["name"] and len(stages) > 1]
        colour, marker = series([condition["name"] for condition in report["conditions"]].index(main["condition"]))
        for rows, style in (([main], {"markersize": 7, "linewidth": 2.2}), (stages, {"mfc": "white", "linewidth": 1})):
            places = len(labels) + np.arange(len(rows))
            values, arms = _bars(rows, "difference")
            axes.errorbar(100 * values, places, xerr=100 * arms, fmt=marker, color=colour, **style)
            labels += [
                f"stage {row['stage']}" if "stage" in row else f"{_short(row['condition'])}: {primary['name']}"
                for row in rows
            ]
    axes.axvline(0, color=GREY, linewidth=1)
    _rows(axes, labels)
    axes.set_xlabel(f"Difference in success from “{_short(main['control'])}”, in points, with 95% intervals")


def _success(figure: Figure, report: Json) -> None:
    axes, count = figure.subplots(), len(report["conditions"])
    labels = [_short(label) for label, _ in outcomes(report["conditions"][0])]
    for number, condition in enumerate(report["conditions"]):
        colour, marker = series(number)
        places = np.arange(len(labels)) + (number - (count - 1) / 2) * min(0.13, 0.7 / count)
        values, arms = _bars([found for _, found in outcomes(condition)], "success")
        axes.errorbar(places, values, arms, fmt=marker, color=colour, capsize=2, label=_short(condition["name"]))
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    _percentages(axes, "Success")
    _legend(figure, axes)


def _funnel(figure: Figure, report: Json) -> None:
    axes = figure.subplots()
    for number, condition in enumerate(report["conditions"]):
        if condition["dialogues"]:
            colour, marker = series(number)
            shares = [1, *(stage["passed_so_far"] / condition["dialogues"] for stage in condition["stages"])]
            axes.plot(shares, marker=marker, color=colour, label=_short(condition["name"]))
    labels = ["began", *(_short(stage_label(stage)) for stage in condition["stages"])]
    axes.set_xticks(range(len(labels)), labels)
    _percentages(axes, "Passed every stage so far")
    _legend(figure, axes)


def _simulator(figure: Figure, report: Json) -> None:
    axes = figure.subplots()
    rows = [(f"{_short(c['name'])}: {_short(label)}", s) for c in report["conditions"] for label, s in outcomes(c)]
    places = np.arange(len(rows))
    for number, (label, rates, shift) in enumerate(
        [
            (who(report), [s for _, s in rows], -0.17),
            ("Simulator, same policy", [s["simulator"] for _, s in rows], 0.17),
        ]
    ):
        colour, marker = series(number)
        values, arms = _bars(rates, "success")
        axes.errorbar(values, places + shift, xerr=arms, fmt=marker, color=colour, markersize=5, label=label)
    for number, policy in enumerate(REFERENCES, start=2):
        colour, marker = series(number)
        values, _ = _bars([s["baselines"][policy] for _, s in rows], "success")
        axes.plot(values, places + 0.17, marker, color=colour, mfc="none", markersize=5, label=f"Simulator, {policy}")
    for place in places[:: len(rows) // len(report["conditions"])][1:]:
        axes.axhline(place - 0.5, color=GREY, linewidth=0.5)
    _rows(axes, [label for label, _ in rows])
    axes.set(xlim=(-0.02, 1.02), xlabel="Success")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _legend(figure, axes)


def _causes(figure: Figure, report: Json) -> None:
    axes, conditions = figure.subplots(), from_logs(report)
    parts = []
    for number, (cause, label) in enumerate(CAUSES.items()):
        shares = [sum(s["causes"][cause] for s in c["stages"]) / sum(s["n"] for s in c["stages"]) for c in conditions]
        parts += [(label, series(number)[0], shares)] * any(shares)
    _stacked(axes, [condition["name"] for condition in conditions], parts)
    axes.set_xlabel("Share of all stages that failed, by likely cause")
    _legend(figure, axes)


def _learning(figure: Figure, report: Json, conditions: Sequence[Json]) -> None:
    panels = {"success": f"Success at {report['primary']['name']}", "reward": "Reward", "turns": "User turns"}
    for axes, (key, title) in zip(figure.subplots(1, 3, squeeze=False)[0], panels.items(), strict=True):
        for condition in conditions:
            colour, marker = series(report["conditions"].index(condition))
            points, label = condition["curve"]["points"], _short(condition["name"])
            places = [point["dialogue"] for point in points]
            values, (below, above) = _bars([point[key] for point in points], key if key == "success" else "mean")
            label += f" (the last {condition['curve']['window']:,})"
            axes.plot(places, values, color=colour, marker=marker, markevery=0.25, markersize=4, label=label)
            axes.fill_between(places, values - below, values + above, color=colour, alpha=0.13, linewidth=0)
            if len(phases := condition["phases"]) > 1:
                axes.axvline(phases["learning"]["dialogues"], color=colour, linestyle=":", label="frozen from here")
        axes.set(title=title, xlabel="Dialogues so far")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.locator_params("y", nbins=5)
        axes.grid(axis="y")
    _percentages(figure.axes[0], "")
    _legend(figure, figure.axes[0])


def _survey(figure: Figure, report: Json) -> None:
    """Questions with the same choices share a panel."""
    heading: Json = {"condition": "", "n": 0}  # an empty row, to write the question in
    scales: dict[tuple[str, ...], list[Json]] = {}
    for question in report["survey"]:
        scales.setdefault(tuple(question["choices"]), []).append(question)
    panels = figure.subplots(len(scales), squeeze=False, height_ratios=[len(own) + 0.5 for own in scales.values()])
    for axes, (choices, questions) in zip(panels[:, 0], scales.items(), strict=True):
        rows = [row for question in questions for row in [heading, *question["conditions"]]]
        shades = colormaps["PuOr"](np.linspace(0.2, 0.85, len(choices)))
        parts = [
            (_short(choice), to_hex(shades[at]), [row["n"] and row["counts"][at] / row["n"] for row in rows])
            for at, choice in enumerate(choices)
        ]
        _stacked(axes, [row["condition"] for row in rows], parts)
        for at, question in enumerate(questions):
            axes.text(0, at * len(rows) / len(questions) + 0.35, _short(question["label"], 110), weight="bold")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(len(choices), 5))
        axes.grid(False)
        axes.spines["left"].set_visible(False)


def _stacked(axes: Axes, rows: Sequence[str], parts: Sequence[tuple[str, str, Sequence[float]]]) -> None:
    """Each part is a label, a colour, and its share of each row."""
    left, longest = np.zeros(len(rows)), np.sum([shares for *_, shares in parts], axis=0).max()
    for label, colour, shares in parts:
        axes.barh(range(len(rows)), shares, 0.78, left, color=colour, edgecolor="white", label=label)
        ink = "black" if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.52 else "white"
        for row, share in enumerate(shares):
            if share > SMALLEST_LABELLED * longest:
                text = f"{share:.{int(longest < 0.1)}%}"
                axes.text(
                    left[row] + share / 2, row, text, color=ink, ha="center", va="center", size=8, in_layout=False
                )
        left = left + shares
    _rows(axes, list(map(_short, rows)))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _bars(rows: Sequence[Json | None], centre: str) -> tuple[Floats, Floats]:
    """The values (n,), and how far their intervals reach below and above (2, n). What is missing is not drawn."""
    value, low, high = (np.array([row and row[key] for row in rows], float) for key in (centre, "low", "high"))
    return value, np.array([value - low, high - value])


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _percentages(axes: Axes, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(True, axis="y")


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=max(min(115 // max(map(len, labels)), 5), 1))


def _short(label: str, most: int = LONGEST_LABEL) -> str:
    """Matplotlib leaves out of a legend any label that begins with an underscore."""
    label = printable(label if len(label) <= most else f"{label[: most - 1]}…")
    return f" {label}" if label.startswith("_") else label
