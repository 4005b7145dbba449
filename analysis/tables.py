"""The report's tables and notes in words, shared by the terminal and the HTML page."""

from typing import NamedTuple

from tabulate import tabulate

from analysis.reporting import Json

NOTHING = "-"


class Table(NamedTuple):
    title: str
    subtitle: str
    header: list[str]
    rows: list[list[str]]


def as_text(report: Json) -> str:
    blocks = [
        f"{_printable(table.title)}\n{_printable(table.subtitle)}\n\n"
        + tabulate([list(map(_printable, row)) for row in table.rows], table.header, disable_numparse=True)
        for table in [*success_tables(report), *comparison_tables(report), *verdict_tables(report)]
    ]
    return "\n\n".join([_printable(report["title"]), *blocks, "\n".join(notes(report))])


def success_tables(report: Json) -> list[Table]:
    tables = []
    for condition in report["conditions"]:
        rows = [
            [
                f"{stage['stage']} {stage['name']}" if stage["simulator"] else stage["name"],
                _rate(stage),
                *map(_rate, _predictions(stage).values()),
            ]
            for stage in condition["stages"]
        ]
        predicted = list(_predictions(condition["stages"][0]))
        rows.append(["whole task", _rate(condition["whole_task"]), *[""] * len(predicted)])
        tables.append(Table(condition["name"], _summary(condition), ["Stage", "People", *predicted], rows))
    return tables


def comparison_tables(report: Json) -> list[Table]:
    rows = [
        [
            row["condition"],
            str(row["stage"]),
            f"{100 * row['difference']:+.0f} ({100 * row['low']:+.0f} to {100 * row['high']:+.0f})",
            *("<0.001" if row[key] < 0.001 else f"{row[key]:.3f}" for key in ("p", "p_holm")),
        ]
        for row in report["comparisons"]
    ]
    if not rows:
        return []
    subtitle = f"Each condition less the control, {report['comparisons'][0]['control']}, in percentage points"
    return [Table("Comparisons", subtitle, ["Condition", "Stage", "Difference", "p", "p (Holm)"], rows)]


def verdict_tables(report: Json) -> list[Table]:
    rows = [
        [
            condition["name"],
            str(stage["stage"]),
            *(_share(stage[key]) for key in ("given_previous", "answer_right", "opinion")),
        ]
        for condition in report["conditions"]
        for stage in condition["stages"]
        if condition["dialogues"]
    ]
    header = [
        "Condition",
        "Stage",
        "Success, given the stage before",
        "Typed answers right",
        'Said "I have it"',
    ]
    return [Table("Other views", "Only the judge's verdict counts as success", header, rows)] if rows else []


def notes(report: Json) -> list[str]:
    if not report["conditions"]:
        return ["There are no dialogues in this file."]
    lines = [
        "Ranges are 95% intervals. Those for people allow for workers who did several dialogues.",
        "A dialogue counts once it has a typed turn and is closed. A stage never reached is a failure.",
    ]
    if sample := report["simulated_dialogues"]:
        lines.append(f"Simulated rates come from {sample} act-level dialogues on the same tasks, with the same noise.")
    if not any(condition["dialogues"] for condition in report["conditions"]):
        lines.append("No dialogue has closed yet, so the simulator ran on sample tasks.")
    if any(condition["episodes_learnt"] for condition in report["conditions"]):
        lines.append("A policy that was learning changed as it went, so its rates describe the run, not its end.")
    return lines


def _predictions(stage: Json) -> Json:
    if not stage["simulator"]:
        return {}
    return {"Simulated": stage["simulator"]} | {f"Sim. {name}": rate for name, rate in stage["baselines"].items()}


def _summary(condition: Json) -> str:
    parts = [f"dialogues: {condition['dialogues']}", f"workers: {condition['workers']}"]
    if "policy" in condition:
        parts.insert(0, f"{condition['policy']} at {100 * condition['error_rate']:g}% errors")
    if condition.get("under_way"):
        parts.append(f"under way, not yet counted: {condition['under_way']}")
    if condition.get("learn"):
        parts.append(f"episodes learnt: {condition['episodes_learnt']}, skipped: {condition['episodes_skipped']}")
    return "; ".join(parts)


def _rate(rate: Json) -> str:
    if rate["success"] is None:
        return NOTHING
    return f"{rate['success']:.0%} ({100 * rate['low']:.0f}-{100 * rate['high']:.0f})"


def _share(rate: Json) -> str:
    return f"{rate['success']:.0%} of {rate['n']}" if rate["n"] else NOTHING


def _printable(text: str) -> str:
    """A name from someone's file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
