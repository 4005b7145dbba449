"""Workers against the simulator."""

from collections.abc import Iterator

from analysis.findings.predictions import REFERENCES
from analysis.findings.values import Json
from analysis.views.numbers import difference, mean, plain, rate
from analysis.views.table import Table
from analysis.views.words.labels import from_logs, outcomes, who

COMMONEST_ACTS = 7


def tables(report: Json) -> Iterator[Table]:
    if not (simulator := report["simulator"]):
        return
    subject = who(report)
    yield Table(
        "simulator",
        f"{subject} against the simulator",
        f"The simulator played {simulator['dialogues']:,} dialogues for each rate, on the same tasks and with the same "
        f"noise. It ran at {simulator['level']} level, so the gap, in points, includes SLU errors. The last three "
        "columns are other policies in the simulator."
        + " A policy that the log does not hold has no rate of its own there."
        * any(not c["whole_task"]["simulator"] for c in report["conditions"]),
        ["Condition", "Stage", subject, "Simulator", "Gap", *REFERENCES],
        [
            [c["name"], label, rate(s), rate(s["simulator"]), difference(s["gap"]), *map(rate, s["baselines"].values())]
            for c in report["conditions"]
            for label, s in outcomes(c)
        ],
    )
    sides = [
        (c["name"], label, side)
        for c in from_logs(report)
        for label, side in ((subject, c["behaviour"]["observed"]), ("Simulator", c["behaviour"]["simulator"]))
        if side
    ]
    yield Table(
        "behaviour",
        "Turns, reward, errors and drop-outs",
        "For each dialogue. The error rate is the share of concepts that the noise really changed.",
        ["Condition", "Who", "User turns", "Reward", "Error rate", "Gave up a stage", "Left"],
        [
            [name, label, mean(side["turns"]), mean(side["reward"])]
            + [plain(side[key], ".0%") for key in ("error_rate", "gave_up", "left")]
            for name, label, side in sides
        ],
    )
    peaks = {act: max(side["acts"].get(act, 0) for *_, side in sides) for *_, own in sides for act in own["acts"]}
    acts = sorted(peaks, key=lambda act: -peaks[act])[:COMMONEST_ACTS]
    yield Table(
        "user-acts",
        "The mix of user acts",
        "The commonest acts, each as a share of all that were said.",
        ["Condition", "Who", *acts],
        [[name, label, *(plain(side["acts"].get(act, 0), ".0%") for act in acts)] for name, label, side in sides],
    )
    ranking = simulator["ranking"] or {"observed": [], "simulator": []}
    yield Table(
        "ranking",
        "The ranking of the conditions",
        f"By success at {report['primary']['name']}. Conditions whose intervals overlap widely could change places.",
        ["Rank", subject, "Their success", "Simulator", "Its success"],
        [
            [rank, seen["condition"], rate(seen), predicted["condition"], rate(predicted)]
            for rank, (seen, predicted) in enumerate(zip(ranking["observed"], ranking["simulator"], strict=True), 1)
        ],
    )
    if fit := simulator["calibration"]:
        yield Table(
            "calibration",
            "The gap before and after calibration",
            f"The simulated user was fitted to {fit['fitted_on']} workers, and is compared with the other "
            f"{fit['held_out']} on success at {report['primary']['name']}.",
            ["Condition", "Held out", "Gap before", "Gap after", "Their turns", "Turns before", "Turns after"],
            [
                [row["condition"], rate(row), difference(row["before"]["gap"]), difference(row["after"]["gap"])]
                + [mean(side["turns"]) for side in (row, row["before"], row["after"])]
                for row in fit["conditions"]
            ],
        )
