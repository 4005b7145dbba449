"""Each condition against the control."""

from collections.abc import Iterator

from analysis.findings.values import Json
from analysis.views.numbers import difference, p_value
from analysis.views.table import Cell, Table
from analysis.views.words.labels import VERDICTS, compared_name

_TEST = ["Difference", "p", "p (Holm)", "Verdict"]


def tables(report: Json) -> Iterator[Table]:
    primary = report["primary"]
    if not primary["comparisons"]:
        return
    less = f"Each condition less the control, “{primary['comparisons'][0]['control']}”, in percentage points."

    def on_primary(name: str, title: str, caption: str, rows: list[Json]) -> Table:
        cells = [[compared_name(row), row["n"], row["control_n"], *_test(row)] for row in rows]
        return Table(name, title, caption, ["Condition", "n", "Control's n", *_TEST], cells)

    yield on_primary("primary", f"Primary outcome: success at {primary['name']}", less, primary["comparisons"])
    by_stage = [[compared_name(row), row["stage"], *_test(row)] for row in report["comparisons"]]
    yield Table("comparisons", "Stage by stage", less, ["Condition", "Stage", *_TEST], by_stage)
    caption = "Nothing can have carried over into a first task. Expect a like difference, with a wider interval."
    yield on_primary("first-task", "First tasks only", caption, primary["first_task"])
    yield Table(
        "always-valid",
        "If you looked before the end",
        "These wider intervals hold however often you looked, so use them if the results decided when you stopped.",
        ["Condition", "Difference", "Decided"],
        [
            [
                compared_name(row),
                difference(row | row["always_valid"]),
                "yes" if row["always_valid"]["decided"] else "not yet",
            ]
            for row in primary["comparisons"]
        ],
    )


def _test(row: Json) -> list[Cell]:
    return [difference(row), p_value(row["p"]), p_value(row["p_holm"]), VERDICTS[row["verdict"]]]
