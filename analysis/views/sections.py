"""The report's tables, under the questions that they answer. A table with no rows is left out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from textwrap import shorten

from analysis.findings.accounting import FATES
from analysis.findings.diagnosis import CAUSES
from analysis.findings.predictions import REFERENCES
from analysis.findings.values import Json
from analysis.views.numbers import difference, mean, p_value, plain, rate
from analysis.views.table import Cell, Table
from analysis.views.words import SIMULATED, unjudged, who

COMMONEST_ACTS = 7
LONGEST_QUOTE = 200  # characters
VERDICTS = {"better": "better", "worse": "worse", "unclear": "not clear", "descriptive": "still learning"}
_TEST = ["Difference", "p", "p (Holm)", "Verdict"]


def sections(report: Json) -> dict[str, list[Table]]:
    makers: dict[str, Callable[[Json], Iterator[Table]]] = {
        "Comparisons": _comparisons,
        "Success": _success,
        "Against the simulator": _simulator,
        "Why it failed": _failures,
        "Outside bots": _bots,
        "Learning": _learning,
        "Survey, time and cost": _survey_and_costs,
        "Everyone accounted for": _accounting,
    }
    stamp = SIMULATED * report["simulated"]
    found = {
        title: [replace(table, stamp=stamp) for table in make(report) if table.rows] for title, make in makers.items()
    }
    return {title: own for title, own in found.items() if own}


def tables(report: Json) -> list[Table]:
    return [table for own in sections(report).values() for table in own]


def outcomes(condition: Json) -> list[tuple[str, Json]]:
    """Each stage by its label, and then the whole task if that is something else."""
    stages = [(stage_label(stage), stage) for stage in condition["stages"]]
    return stages + [("whole task", condition["whole_task"])] * (len(stages) > 1)


def stage_label(stage: Json) -> str:
    name = stage["name"].replace("_", " ")
    return str(name if name == f"stage {stage['stage']}" else f"{stage['stage']} {name}")


def from_logs(report: Json) -> list[Json]:
    """The conditions that have dialogues, if the report has more than their outcomes."""
    return [condition for condition in report["conditions"] if condition["dialogues"] and report["simulator"]]


def _test(row: Json) -> list[Cell]:
    return [difference(row), p_value(row["p"]), p_value(row["p_holm"]), VERDICTS[row["verdict"]]]


def _name(row: Json) -> str:
    return str(row["condition"] + " (frozen)" * row["frozen_only"])


def _described(condition: Json) -> str:
    return str(condition["name"] + " (learning: descriptive)" * ("learning" in condition["phases"]))


def _comparisons(report: Json) -> Iterator[Table]:
    primary = report["primary"]
    if not primary["comparisons"]:
        return
    less = f"Each condition less the control, “{primary['comparisons'][0]['control']}”, in percentage points."

    def on_primary(name: str, title: str, caption: str, rows: list[Json]) -> Table:
        cells = [[_name(row), row["n"], row["control_n"], *_test(row)] for row in rows]
        return Table(name, title, caption, ["Condition", "n", "Control's n", *_TEST], cells)

    yield on_primary("primary", f"Primary outcome: success at {primary['name']}", less, primary["comparisons"])
    by_stage = [[_name(row), row["stage"], *_test(row)] for row in report["comparisons"]]
    yield Table("comparisons", "Stage by stage", less, ["Condition", "Stage", *_TEST], by_stage)
    caption = "Nothing can have carried over into a first task. Expect a like difference, with a wider interval."
    yield on_primary("first-task", "First tasks only", caption, primary["first_task"])
    yield Table(
        "always-valid",
        "If you looked before the end",
        "These wider intervals hold however often you looked, so use them if the results decided when you stopped.",
        ["Condition", "Difference", "Decided"],
        [
            [_name(row), difference(row | row["always_valid"]), "yes" if row["always_valid"]["decided"] else "not yet"]
            for row in primary["comparisons"]
        ],
    )


def _success(report: Json) -> Iterator[Table]:
    stages = [
        (condition, stage)
        for condition in report["conditions"]
        if condition["dialogues"]
        for stage in condition["stages"]
    ]
    yield Table(
        "success",
        "Success at each stage",
        "With 95% intervals that allow for workers who did several dialogues. A stage never reached is a failure."
        + "".join(f" {sentence}" for sentence in unjudged(report)),
        ["Condition", "Dialogues", "Workers", *(label for c in report["conditions"][:1] for label, _ in outcomes(c))],
        [
            [_described(c), c["dialogues"], c["workers"], *(rate(found) for _, found in outcomes(c))]
            for c in report["conditions"]
            if report["dialogues"]
        ],
    )
    yield Table(
        "funnel",
        "The stage funnel",
        "Dialogues that reached each stage, and that passed it and every stage before it.",
        ["Condition", "Stage", "Reached", "Passed so far", "Success, given the stage before"],
        [[c["name"], stage_label(s), s["reached"], s["passed_so_far"], rate(s["given_previous"])] for c, s in stages],
    )
    yield Table(
        "thesis-table",
        "As in the thesis's Table 4.12",
        "A policy that learnt and then froze is shown as frozen.",
        ["Condition", "Stage", "Success rate", "Description"],
        [
            [
                c["name"] + " (frozen)" * ("frozen" in c["phases"]),
                s["stage"],
                rate(shown),
                s.get("description") or s["name"],
            ]
            for c in report["conditions"]
            for s, shown in zip(c["stages"], c["phases"].get("frozen", c)["stages"], strict=True)
            if c["dialogues"]
        ],
    )


def _simulator(report: Json) -> Iterator[Table]:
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


def _failures(report: Json) -> Iterator[Table]:
    stages = [(condition["name"], stage) for condition in report["conditions"] for stage in condition["stages"]]
    causes = [cause for cause in CAUSES if any(stage.get("causes", {}).get(cause) for _, stage in stages)]
    yield Table(
        "causes",
        "Likely causes",
        "Failed stages, by a cause that rules infer from the log. Read some transcripts before you rely on them.",
        ["Condition", "Stage", *(CAUSES[cause] for cause in causes)],
        [[name, stage_label(s), *(s["causes"][cause] for cause in causes)] for name, s in stages if causes and s["n"]],
    )
    yield Table(
        "evidence",
        "An example of each",
        "With the evidence for the cause.",
        ["Likely cause", "Dialogue", "Stage", "Evidence"],
        [[CAUSES[e["cause"]], e["dialogue"], e["stage"], e["evidence"]] for e in report["failure_examples"]],
    )
    yield Table(
        "not-understood",
        "The commonest turns that were not understood",
        "The SLU found nothing in them, or a name that it does not know.",
        ["Typed", "Turns", "Workers"],
        [[row["text"], row["turns"], row["workers"]] for row in report["not_understood"]],
    )
    yield Table(
        "verdicts",
        "Where judge, typed answer and opinion disagree",
        "Only the judge's verdict is success. The last four columns count the stages in which another differs from it.",
        [
            *("Condition", "Stage", "Said “I have it”", "Answer right"),
            *("Failed, said “I have it”", "Passed, gave up", "Failed, answer right", "Passed, answer wrong"),
        ],
        [
            [name, stage_label(s), rate(s["opinion"]), rate(s["answer_right"]), *s["disagreements"].values()]
            for name, s in stages
            if s["opinion"]["n"] or s["answer_right"]["n"]
        ],
    )


def _bots(report: Json) -> Iterator[Table]:
    bots = [(c["name"], c["bot"]) for c in from_logs(report) if c["bot"]]
    yield Table(
        "bots",
        "Latency, tokens and faults",
        "Latency is of a whole turn that got a reply, with its retries and tool rounds. Tokens are as the bot counted "
        "them. A turn is flagged for a time or a duration that its look-ups do not have.",
        [
            *("Condition", "Turns", "Failed", "Flagged", "Median ms", "95th percentile ms"),
            *("Tokens in", "Tokens out", "Tokens a dialogue"),
        ],
        [
            [name, bot["turns"], bot["failed_turns"], bot["flagged_turns"]]
            + [plain(ms, ",.0f") for ms in bot["latency_ms"].values()]
            + [plain(bot[key], ",.0f") for key in ("prompt_tokens", "completion_tokens", "tokens_per_dialogue")]
            for name, bot in bots
        ],
    )
    yield Table(
        "flagged",
        "The first flagged replies",
        "A flag does not change the judge's verdict.",
        ["Condition", "Dialogue", "Turn", "In no look-up", "Reply"],
        [
            [name, turn["dialogue"], turn["turn"], ", ".join(turn["figures"]), shorten(turn["reply"], LONGEST_QUOTE)]
            for name, bot in bots
            for turn in bot["flagged"]
        ],
    )


def _learning(report: Json) -> Iterator[Table]:
    phases = [(c, phase, part) for c in report["conditions"] for phase, part in c["phases"].items()]
    yield Table(
        "phases",
        "Learning and frozen phases",
        "A policy that is learning is a moving target, so those rates are descriptive.",
        ["Condition", "Phase", "Dialogues", *(label for *_, part in phases[:1] for label, _ in outcomes(part))],
        [[c["name"], phase, part["dialogues"], *(rate(s) for _, s in outcomes(part))] for c, phase, part in phases],
    )
    yield Table(
        "episodes",
        "Episodes",
        "One is skipped after a fault of ours, or when the worker named none of the card's values.",
        ["Condition", "Learnt", "Skipped"],
        [[c["name"], c["episodes_learnt"], c["episodes_skipped"]] for c in from_logs(report) if c["learn"]],
    )


def _survey_and_costs(report: Json) -> Iterator[Table]:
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


def _accounting(report: Json) -> Iterator[Table]:
    yield Table(
        "accounting",
        "What became of each dialogue",
        "The rates are of those that were finished, abandoned or faulted (a turn failed on our side).",
        ["Condition", *(fate.replace("_", " ").capitalize() for fate in FATES)],
        [[c["name"], *c["accounting"].values()] for c in report["conditions"] if "accounting" in c],
    )
    yield Table(
        "sensitivity",
        "Could exclusions or drop-outs change the answer?",
        "The primary comparison again. A drop-out favours one side by succeeding there and failing on the other.",
        ["Condition", "If", "Difference", "Verdict", "Changed"],
        [
            [
                _name(row),
                row["scenario"],
                difference(row),
                VERDICTS[row["verdict"]],
                "yes" if row["changes_answer"] else "no",
            ]
            for row in report["primary"]["sensitivity"]
        ],
    )
