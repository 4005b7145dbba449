"""The survey, and what a success cost."""

from collections.abc import Iterator

from analysis.findings.values import Json
from analysis.views.numbers import mean, plain
from analysis.views.table import Table
from analysis.views.words.labels import from_logs


def tables(report: Json) -> Iterator[Table]:
    yield Table(
        "survey",
        "The survey",
        "The choices are scored 1, 2, 3 and so on, in the order in which they were shown."
        + " Simulated workers choose at random." * report["simulated"],
        ["Question", "Condition", "Answers", "Mean score", "Out of"],
        [
            [question["label"], row["condition"], row["n"], mean(row), len(question["choices"])]
            for question in report["survey"]
            for row in question["conditions"]
        ],
    )
    costs = {condition["name"]: condition["costs"] for condition in from_logs(report)}
    unit = next((own["currency"] for own in costs.values()), None)
    money = {"cost": f"Cost ({unit})", "cost_per_success": f"Cost a success ({unit})"} if unit else {}
    yield Table(
        "costs",
        "Time and cost for each success",
        f"At {report['primary']['name']}. A success also bears what went on failed and excluded dialogues. "
        + ("Costs include fees." if unit else "There is no cost, since the batches state no pay in one currency."),
        ["Condition", "Successes", "Minutes a dialogue", "Minutes a success", *money.values()],
        [
            [name, own["successes"], mean(own["minutes"]), plain(own["minutes_per_success"], ".1f")]
            + [plain(own[key], ",.2f") for key in money]
            for name, own in costs.items()
        ],
    )
